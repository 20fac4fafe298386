// How a batch of genes lies in a texture.
//
// Only non-zero values become entries: (key, group), two to a texel. A key is the value's bits,
// arranged so that keys order as values do. Every gene of a batch is padded to the same power of
// two. It has one row if that fits the texture's width, and otherwise a tile of whole rows.
//
// The entries are in a stack of four layers, each a quarter as wide. Two neighbouring bits of a
// texel's index choose its layer, and the others its place there.

#import shared/list
#constants markers/webgpu/layout uint SIGN MANTISSA_BITS

const int LOG_LAYERS = 2;
// It sorts after every entry.
const uvec2 PADDING = uvec2(0xffffffffu);

uniform int log_texels_per_gene;
uniform int log_width;
// 2 with a named reference, whose entries (group 0) are then the baseline and sort first.
// 1 where all cells are the baseline.
uniform uint sides;
// For each gene: its first uploaded entry, how many it has, and how many are in the baseline.
uniform isampler2D genes;
uniform usampler2DArray entries;
// The lower of the bits that choose a layer of `entries`.
uniform int layer_bit;

ivec2 gene_and_texel(int index) {
    return ivec2(index >> log_texels_per_gene, index & ((1 << log_texels_per_gene) - 1));
}

// The gene that this fragment draws, and its texel in that gene.
ivec2 own_texel() {
    return gene_and_texel(own_index(1 << log_width));
}

// The same in the first layer of a stack with that `layer_bit`.
ivec2 own_texel_in_stack(int bit) {
    int index = own_index(1 << (log_width - LOG_LAYERS));
    return gene_and_texel(index >> bit << (bit + LOG_LAYERS) | index & ((1 << bit) - 1));
}

ivec2 place_in_rows(int index, int log_row) {
    return ivec2(index & ((1 << log_row) - 1), index >> log_row);
}

ivec2 place_in_batch(int gene, int texel) {
    return place_in_rows((gene << log_texels_per_gene) + texel, log_width);
}

uvec4 pair_at(int gene, int texel) {
    int index = (gene << log_texels_per_gene) + texel;
    int layer = index >> layer_bit & ((1 << LOG_LAYERS) - 1);
    int rest = index >> (layer_bit + LOG_LAYERS) << layer_bit | index & ((1 << layer_bit) - 1);
    return texelFetch(entries, ivec3(place_in_rows(rest, log_width - LOG_LAYERS), layer), 0);
}

uvec2 entry_at(int gene, int index) {
    uvec4 pair = pair_at(gene, index >> 1);
    return (index & 1) == 0 ? pair.xy : pair.zw;
}

bool precedes(uvec2 a, uvec2 b) {
    return a.x == b.x ? a.y < b.y : a.x < b.x;
}

// The first of a gene's sorted entries from `low` to `high` that does not precede `probe`.
int first_from(uvec2 probe, int gene, int low, int high) {
    // Entries before `low` precede the probe, and those from `high` on do not.
    while (low < high) {
        int middle = (low + high) >> 1;
        if (precedes(entry_at(gene, middle), probe)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
