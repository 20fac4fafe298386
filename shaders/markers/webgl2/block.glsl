// Reads a block of the matrix as it is stored, one entry for each point. Its lists hold four
// numbers to a texel, and values are bits, since GPUs may read a subnormal float as zero.

#import shared/point
#import markers/webgl2/marks
#constants markers/webgpu/layout uint SIGN EXCLUDED

const int LOG_ENTRIES_PER_SIGNPOST = 8;

uniform usampler2D values;
uniform usampler2D indices;
uniform usampler2D pointers;
// For each stretch of entries: the lines of its first entry and of the next stretch's.
uniform usampler2D signposts;
uniform bool is_sparse;
uniform bool by_gene;
uniform int width;

// The tile's first line and place in the block, and how many it has of each.
uniform ivec2 tile_start;
uniform ivec2 tile_size;
uniform int words_per_gene;
uniform usampler2D tile_groups;

struct Entry {
    uint bits;
    uint group;
    int word;
    uint mark;
};

uint number(usampler2D list, int index) {
    uvec4 four = item(list, index >> 2);
    uvec2 two = (index & 2) == 0 ? four.xy : four.zw;
    return (index & 1) == 0 ? two.x : two.y;
}

int line_of(int index) {
    ivec2 bounds = ivec2(item(signposts, index >> LOG_ENTRIES_PER_SIGNPOST).xy);
    // The entry's line is within the bounds, both included.
    while (bounds.x < bounds.y) {
        int middle = (bounds.x + bounds.y + 1) >> 1;
        bool has_started = int(number(pointers, middle)) <= index;
        bounds = has_started ? ivec2(middle, bounds.y) : ivec2(bounds.x, middle - 1);
    }
    return bounds.x;
}

// Returns whether this point's entry is in the tile. A stray index is in none.
bool read_entry(out Entry entry) {
    entry = Entry(0u, 0u, 0, 0u);
    int index = own_point();
    uint place = (is_sparse ? number(indices, index) : uint(index % width)) - uint(tile_start.y);
    if (place >= uint(tile_size.y)) {
        return false;
    }
    int line = (is_sparse ? line_of(index) : index / width) - tile_start.x;
    int gene = by_gene ? line : int(place);
    int cell = by_gene ? int(place) : line;
    entry.bits = number(values, index);
    entry.group = number(tile_groups, cell);
    entry.word = gene * words_per_gene + cell / CELLS_PER_WORD;
    entry.mark = 1u << (cell % CELLS_PER_WORD);
    return true;
}

bool takes_part(Entry entry) {
    return (entry.bits & ~SIGN) != 0u && entry.group != EXCLUDED;
}
