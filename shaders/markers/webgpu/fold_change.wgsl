// Stage 5, fold change: the total of each row's values, from which the means follow.
//
// WGSL has no float atomics, and float sums would depend on their order. So `add_values` sums in
// 64-bit fixed point, scaled to the gene's largest value, and `to_doubles` rewrites each total as
// an IEEE double.

#import markers/webgpu/sums

const FLOAT_BIAS = 127u;
const DOUBLE_BIAS = 1023u;
const DOUBLE_EXPONENT_BITS = 11u;

// Subnormals have the scale of the smallest normal exponent.
fn exponent_of(key: u32) -> u32 {
    return max(magnitude_of(key) >> MANTISSA_BITS, 1u);
}

// Segments are sorted, so the largest magnitude is at one of their ends.
fn top_exponent(gene: u32) -> u32 {
    var top = 1u;
    for (var segment = gene * params.sides; segment < (gene + 1u) * params.sides; segment++) {
        let start = starts[segment];
        let end = starts[segment + 1u];
        if start < end {
            top = max(top, max(exponent_of(entries[start].key), exponent_of(entries[end - 1u].key)));
        }
    }
    return top;
}

// For shifts below 64. The word above 64 bits is dropped.
fn shift_left(value: Wide, shift: u32) -> Wide {
    if shift >= 32u {
        return Wide(0u, value.x << (shift - 32u), 0u);
    }
    return Wide(value.x << shift, (value.y << shift) | ((value.x >> 1u) >> (31u - shift)), 0u);
}

fn fixed_point(key: u32, top: u32) -> Wide {
    let exponent = exponent_of(key);
    // Taking away all but one step of the exponent leaves the hidden bit, if there is one.
    let mantissa = magnitude_of(key) - ((exponent - 1u) << MANTISSA_BITS);
    let below_top = top - exponent;
    var size = wide(mantissa >> min(below_top - params.headroom, 31u));
    if below_top <= params.headroom {
        size = shift_left(wide(mantissa), params.headroom - below_top);
    }
    return select(size, wide_negate(size), key < SIGN);
}

@compute @workgroup_size(THREADS)
fn add_values(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tiles[params.first_workgroup + id.x];
    let gene = tile.segment / params.sides;
    let top = top_exponent(gene);
    begin_gathering(thread);
    var own_total = Wide();
    for (var ix = tile.start + thread; ix < tile.end; ix += THREADS) {
        let entry = entries[ix];
        let value = fixed_point(entry.key, top);
        own_total = wide_add(own_total, value);
        if entry.group > 0u {
            gather(entry.group, gene, TOTAL, TIES, value);
        }
    }
    if tile.segment % params.sides == 0u {
        gather(0u, gene, TOTAL, TIES, own_total);
    }
    end_gathering(gene, TOTAL, TIES, thread);
}

// One thread per record.
@compute @workgroup_size(THREADS)
fn to_doubles(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let ix = (params.first_workgroup + id.x) * THREADS + thread;
    if ix >= params.n_rows * params.n_genes {
        return;
    }
    let low = ix * RECORD + TOTAL;
    let total = Wide(atomicLoad(&sums[low]), atomicLoad(&sums[low + 1u]), 0u);
    if total.x == 0u && total.y == 0u {
        return;
    }
    let size = select(total, wide_negate(total), total.y >= SIGN);
    let top_bit = select(firstLeadingBit(size.x), 32u + firstLeadingBit(size.y), size.y != 0u);
    let exponent = DOUBLE_BIAS + top_bit + top_exponent(ix % params.n_genes)
        - FLOAT_BIAS - MANTISSA_BITS - params.headroom;
    let aligned = shift_left(size, 63u - top_bit);
    let kept = 32u - DOUBLE_EXPONENT_BITS;
    let high = (exponent << (kept - 1u)) | ((aligned.y & ~SIGN) >> DOUBLE_EXPONENT_BITS);
    atomicStore(&sums[low], (aligned.y << kept) | (aligned.x >> DOUBLE_EXPONENT_BITS));
    atomicStore(&sums[low + 1u], (total.y & SIGN) | high);
}
