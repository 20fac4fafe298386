// Stage 5, the records to read back: the tree's root, plus the zeros, which were never stored.
// They are one run of ties between the negative entries and the positive ones.

#import markers/webgl2/sums

uniform usampler2D part_sums;
uniform usampler2D part_tallies;
// The cells of each row, zeros included.
uniform usampler2D row_sizes;
uniform uint n_baseline;

void main() {
    ivec3 own = own_record();
    int gene = own.x;
    int row = own.z;
    sums = item(part_sums, gene * n_rows + row);
    tallies = item(part_tallies, gene * n_rows + row);
    uint size = item(row_sizes, row).x;
    uint n_zeros = size - tallies.w;
    if (row == 0) {
        add_to_record(uvec4(0u), uvec4(tie_growth(n_zeros, 0u), 0u));
        // The baseline has no rank sum, so that field carries the scale of the gene's totals.
        sums.xy = uvec2(top_exponent(gene), 0u);
        return;
    }
    int baseline_end = item(genes, gene).z;
    uint baseline_zeros = n_baseline - uint(baseline_end);
    uint n_negatives = uint(first_from(uvec2(SIGN, 0u), gene, 0, baseline_end));
    uvec3 placed = wide_product(n_zeros, 2u * n_negatives + baseline_zeros);
    // Against a reference, W = U + n (n + 1) / 2.
    uvec3 among_own = wide_product(size, sides == 1u ? 1u : size + 1u);
    uvec3 ties = sides == 1u ? wide(0u) : tie_growth(n_zeros, baseline_zeros);
    add_to_record(uvec4(wide_add(placed, among_own).xy, 0u, 0u), uvec4(ties, 0u));
}
