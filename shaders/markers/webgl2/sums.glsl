// What the stages of the reduction share. Each draws a list of records, gene by gene, then part by
// part, then row by row: row 0 is the baseline and row g is tested group g. The records are
// integers, because floats count exactly only to 2^24.

#import shared/wide
#import markers/webgl2/layout

uniform int n_rows;
// The parts of each gene in the list that is drawn, its length, and its texture's width.
uniform int n_parts;
uniform int n_records;
uniform int list_width;

// The rank sum and the total of the values, in two words each.
layout(location = 0) out uvec4 sums;
// The tie term in three words, and the count of non-zeros.
layout(location = 1) out uvec4 tallies;

// The gene, part and row that this fragment draws. The list's surplus texels repeat its last.
ivec3 own_record() {
    int index = min(own_index(list_width), n_records - 1);
    return ivec3(index / n_rows / n_parts, index / n_rows % n_parts, index % n_rows);
}

uvec2 add_64(uvec2 a, uvec2 b) {
    return wide_add(uvec3(a, 0u), uvec3(b, 0u)).xy;
}

void add_to_record(uvec4 more_sums, uvec4 more_tallies) {
    sums = uvec4(add_64(sums.xy, more_sums.xy), add_64(sums.zw, more_sums.zw));
    tallies = uvec4(wide_add(tallies.xyz, more_tallies.xyz), tallies.w + more_tallies.w);
}

// What `added` more equal values add to t^3 - t, where `present` were there before.
uvec3 tie_growth(uint added, uint present) {
    uvec3 factor = wide_add(wide_product(added, added), wide_product(3u * present, added + present));
    return wide_add(wide_scale(factor, added), wide_negate(wide(added)));
}

uint magnitude_of(uint key) {
    return (key >= SIGN ? key : ~key) & ~SIGN;
}

// Subnormals have the scale of the smallest normal exponent.
uint exponent_of(uint key) {
    return max(magnitude_of(key) >> MANTISSA_BITS, 1u);
}

// The largest magnitude among sorted entries is at one of their ends.
uint top_exponent_between(int gene, int start, int end) {
    if (start == end) {
        return 1u;
    }
    return max(exponent_of(entry_at(gene, start).x), exponent_of(entry_at(gene, end - 1).x));
}

uint top_exponent(int gene) {
    ivec4 sizes = item(genes, gene);
    return max(top_exponent_between(gene, 0, sizes.z), top_exponent_between(gene, sizes.z, sizes.y));
}
