// Stage 1, upload: copies the non-zeros, which arrive gene after gene, into the padded layout.

#import markers/webgl2/layout

// One page of the list of (value's bits, group). Genes and pages start at even places, so the
// entries of a texel are on one page.
uniform usampler2D page;
uniform uint page_start;
uniform uint page_length;
uniform int layer;

out uvec4 pair;

uvec2 entry_from(uint source) {
    uvec2 given = item(page, int(source)).xy;
    return uvec2(given.x >= SIGN ? ~given.x : given.x | SIGN, given.y);
}

void main() {
    ivec2 own = own_texel_in_stack(0) + ivec2(0, layer);
    ivec4 gene = item(genes, own.x);
    int n_left = gene.y - 2 * own.y;
    uint source = uint(gene.x) + uint(2 * own.y) - page_start;
    if (n_left <= 0) {
        pair = uvec4(PADDING, PADDING);
    } else if (source < page_length) {
        pair = uvec4(entry_from(source), n_left > 1 ? entry_from(source + 1u) : PADDING);
    } else {
        discard;
    }
}
