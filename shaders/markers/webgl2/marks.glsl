// A tile is a range of genes by a range of cells. Its marks have a bit for each stored entry, in a
// list of words, gene after gene. A word's four bytes are for the same cells: non-zeros of the
// first side, non-zeros of the second, entries that take no part, and values that are not finite.

// Adding a bit twice either carries, which loses a mark, or sets the spare eighth bit. So
// duplicates always show, even where a byte saturates.
const int CELLS_PER_WORD = 7;
// The children of a node in the tree over each gene's words.
const int FAN_IN = 8;

uvec4 bytes_of(vec4 word) {
    return uvec4(word * 255.0 + 0.5);
}

uvec4 bits_in(uvec4 bytes) {
    bytes -= bytes >> 1 & 0x55u;
    bytes = (bytes & 0x33u) + (bytes >> 2 & 0x33u);
    return (bytes + (bytes >> 4)) & 0x0fu;
}
