// Stage 4, masked reduction, the tree's leaves: each fragment adds up those entries in one part of
// a gene that belong to its row, so one pass serves all groups.

#import markers/webgl2/sums

uniform usampler2D placements;
uniform usampler2D runs;
uniform int texels_per_part;
// How far a gene's largest mantissa can move left without a total passing 63 bits.
uniform uint headroom;

// Float sums would depend on their order, so values are scaled to the gene's largest and summed
// as 64-bit integers.
uvec2 fixed_point(uint key, uint top) {
    uint exponent = exponent_of(key);
    // Taking away all but one step of the exponent leaves the hidden bit, if there is one.
    uint mantissa = magnitude_of(key) - ((exponent - 1u) << MANTISSA_BITS);
    int shift = int(headroom) - int(top - exponent);
    uvec3 size;
    if (shift < 0) {
        size = wide(mantissa >> min(-shift, 31));
    } else if (shift < 32) {
        size = uvec3(mantissa << shift, mantissa >> 1 >> (31 - shift), 0u);
    } else {
        size = uvec3(0u, mantissa << (shift - 32), 0u);
    }
    return (key < SIGN ? wide_negate(size) : size).xy;
}

void add_entry(uint key, uint placement, uvec2 run, uint top) {
    uvec3 ties = run.x + run.y > 1u ? tie_growth(run.x, run.y) : wide(0u);
    add_to_record(uvec4(placement, 0u, fixed_point(key, top)), uvec4(ties, 1u));
}

void main() {
    ivec3 own = own_record();
    int gene = own.x;
    uint row = uint(own.z);
    int n_entries = item(genes, gene).y;
    uint top = top_exponent(gene);
    // Where all cells are the baseline, its row takes every entry, and all the ties.
    bool takes_all = sides == 1u && row == 0u;
    bool takes_ties = sides == 2u || row == 0u;
    sums = tallies = uvec4(0u);
    int end = min((own.y + 1) * texels_per_part, (n_entries + 1) / 2);
    // The record holds the row's entries in this part's texels before `texel`.
    for (int texel = own.y * texels_per_part; texel < end; texel++) {
        uvec4 pair = pair_at(gene, texel);
        bvec2 mask = takes_all ? notEqual(pair.yw, PADDING) : equal(pair.yw, uvec2(row));
        if (any(mask)) {
            ivec2 place = place_in_batch(gene, texel);
            uvec4 placed = texelFetch(placements, place, 0);
            uvec4 run = takes_ties ? texelFetch(runs, place, 0) : uvec4(0u);
            if (mask.x) {
                add_entry(pair.x, placed.x, run.xy, top);
            }
            if (mask.y) {
                add_entry(pair.z, placed.y, run.zw, top);
            }
        }
    }
}
