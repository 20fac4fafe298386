// Stage 1, transpose and init: from a block as it is stored (dense, CSR or CSC) to gene segments.
// `count` sizes the segments and checks the block; `scatter` then fills them, in any order.
//
// A sparse block may name one place twice. That is rare, and looking for it on the CPU would delay
// every upload. So `count` sets a bit for each place, and reports a bit that was set already.

#import markers/webgpu/layout

struct Params {
    first_workgroup: u32,
    n_values: u32,
    n_lines: u32,
    width: u32,
    is_sparse: u32,
    // Indices take 16 bits each.
    is_narrow: u32,
    by_gene: u32,
    // Where the block lies in the matrix.
    first_cell: u32,
    first_gene: u32,
    // The genes that `counters` covers.
    wanted_start: u32,
    wanted_end: u32,
    sides: u32,
    // An earlier `count` found no fault in this block.
    is_checked: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// Floats are handled as bits, since GPUs may flush subnormals and ignore NaN.
@group(0) @binding(1) var<storage, read> values: array<u32>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(0) @binding(3) var<storage, read> pointers: array<u32>;
@group(0) @binding(4) var<storage, read> cell_groups: array<u32>;
// One per segment: its size so far for `count`, its next free entry for `scatter`.
@group(0) @binding(5) var<storage, read_write> counters: array<atomic<u32>>;
// A bit for each place in the block.
@group(0) @binding(6) var<storage, read_write> seen: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> faults: atomic<u32>;
@group(0) @binding(8) var<storage, read_write> entries: array<Entry>;

const NOT_FINITE = 1u;
// A place that is stored twice, or that lies outside the matrix.
const IRREGULAR = 2u;

const INFINITY = 0x7f800000u;

fn line_of(ix: u32) -> u32 {
    if params.is_sparse == 0u {
        return ix / params.width;
    }
    // pointers[low] <= ix < pointers[high]
    var low = 0u;
    var high = params.n_lines;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if pointers[middle] <= ix { low = middle; } else { high = middle; }
    }
    return low;
}

fn place_of(ix: u32) -> u32 {
    if params.is_sparse == 0u {
        return ix % params.width;
    }
    if params.is_narrow == 1u {
        return extractBits(indices[ix / 2u], ix % 2u * 16u, 16u);
    }
    return indices[ix];
}

fn gene_of(ix: u32) -> u32 {
    if params.by_gene == 1u {
        return params.first_gene + line_of(ix);
    }
    return params.first_gene + place_of(ix);
}

fn group_of(ix: u32) -> u32 {
    if params.by_gene == 1u {
        return cell_groups[params.first_cell + place_of(ix)];
    }
    return cell_groups[params.first_cell + line_of(ix)];
}

// Takes the next slot of the value's segment. Returns (slot, group), the group being EXCLUDED for
// a value that takes no part.
fn claim(ix: u32) -> vec2<u32> {
    let gene = gene_of(ix);
    if gene < params.wanted_start || gene >= params.wanted_end || (values[ix] & ~SIGN) == 0u {
        return vec2(0u, EXCLUDED);
    }
    let group = group_of(ix);
    if group == EXCLUDED {
        return vec2(0u, EXCLUDED);
    }
    let segment = (gene - params.wanted_start) * params.sides + min(group, params.sides - 1u);
    return vec2(atomicAdd(&counters[segment], 1u), group);
}

fn is_irregular(ix: u32) -> bool {
    if params.is_sparse == 0u || params.is_checked == 1u {
        return false;
    }
    if place_of(ix) >= params.width {
        return true;
    }
    let place = line_of(ix) * params.width + place_of(ix);
    let bit = 1u << (place % 32u);
    return (atomicOr(&seen[place / 32u], bit) & bit) != 0u;
}

@compute @workgroup_size(THREADS)
fn count(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let start = (params.first_workgroup + id.x) * TILE;
    for (var ix = start + thread; ix < min(start + TILE, params.n_values); ix += THREADS) {
        if is_irregular(ix) {
            atomicOr(&faults, IRREGULAR);
        } else if (values[ix] & ~SIGN) >= INFINITY {
            atomicOr(&faults, NOT_FINITE);
        } else {
            _ = claim(ix);
        }
    }
}

@compute @workgroup_size(THREADS)
fn scatter(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let start = (params.first_workgroup + id.x) * TILE;
    for (var ix = start + thread; ix < min(start + TILE, params.n_values); ix += THREADS) {
        let claimed = claim(ix);
        if claimed.y != EXCLUDED {
            entries[claimed.x] = Entry(claimed.y, key_of(values[ix]));
        }
    }
}
