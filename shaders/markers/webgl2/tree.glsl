// A tree over each gene's marks, whose levels are lists of nodes, gene after gene. A node counts
// the marks below it: of each side, then of entries that take no part, then it has fault flags.

#import shared/list
#import markers/webgl2/marks

const uint NOT_FINITE = 1u;
const uint DUPLICATE = 2u;
// Whether the children are the words themselves.
const int AT_LEAVES = 0;

#if AT_LEAVES
uniform sampler2D children;
#else
uniform usampler2D children;
#end
// For each gene.
uniform int n_children;
uniform int n_parents;
uniform int list_width;

uvec4 child_at(int gene, int child) {
    #if AT_LEAVES
    uvec4 bytes = bytes_of(item(children, gene * n_children + child));
    uint spare = (bytes.x | bytes.y | bytes.z) >> CELLS_PER_WORD;
    return uvec4(bits_in(bytes).xyz, min(bytes.w, 1u) * NOT_FINITE | spare * DUPLICATE);
    #else
    return item(children, gene * n_children + child);
    #end
}

uvec4 sum_of_children(int gene, int start, int end) {
    uvec4 sum = uvec4(0u);
    // The sum holds the children before `child`.
    for (int child = start; child < end; child++) {
        uvec4 more = child_at(gene, child);
        sum = uvec4(sum.xyz + more.xyz, sum.w | more.w);
    }
    return sum;
}
