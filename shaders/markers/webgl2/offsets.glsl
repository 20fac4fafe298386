// Transposing, step 3: where each node's first entry goes, one level down the tree.

#import markers/webgl2/tree

uniform usampler2D parent_offsets;

out uint offset;

void main() {
    int index = own_index(list_width);
    int gene = index / n_children;
    int child = index % n_children;
    uvec4 before = sum_of_children(gene, child - child % FAN_IN, child);
    offset = item(parent_offsets, gene * n_parents + child / FAN_IN).x + before.x + before.y;
}
