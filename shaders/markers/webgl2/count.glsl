// Transposing, step 2: counts the marks, one level up the tree.

#import markers/webgl2/tree

out uvec4 node;

void main() {
    int index = own_index(list_width);
    int start = index % n_parents * FAN_IN;
    node = sum_of_children(index / n_parents, start, min(start + FAN_IN, n_children));
}
