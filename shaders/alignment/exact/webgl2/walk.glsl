// Traceback, as in walk.wgsl: a fragment follows one window's direction bits until the path stops
// or leaves the window. A draw makes as many moves as three texels hold, and the next goes on.

#import alignment/exact/webgl2/strips

const int MOVES_PER_WORD = 32 / MOVE_BITS;

uniform int n_windows;
// The rows and columns that each path has not consumed, and the move that led there, or STOP.
uniform isampler2D cursors;
uniform isampler2D directions;
// For each anti-diagonal, how far its strips' directions are moved, in blocks.
uniform isampler2D shifts;

layout(location = 0) out ivec4 cursor;
// Padded with STOP.
layout(location = 1) out ivec4 moves0;
layout(location = 2) out ivec4 moves1;
layout(location = 3) out ivec4 moves2;

int cell_at(Window window, int row, int column) {
    int diagonal = row / HEIGHT + column / WIDTH;
    int block = window.first_strip + row / HEIGHT + texel(shifts, diagonal >> 2)[diagonal & 3];
    int place = column % WIDTH * HEIGHT + row % HEIGHT;
    ivec4 words = texel(directions, block * DIRECTION_TEXELS + place / CELLS_PER_TEXEL);
    return words[place / CELLS_PER_WORD % 4] >> (place % CELLS_PER_WORD * CELL_BITS);
}

// A gap that the path is in goes on through every cell that did not open it.
ivec4 walk(Window window, inout ivec3 at) {
    ivec4 moves = ivec4(0);
    for (int n = 0; n < 4 * MOVES_PER_WORD && min(min(at.x, at.y), at.z) > 0; n++) {
        int cell = cell_at(window, at.x - 1, at.y - 1);
        int opens = at.z == DELETION ? OPENS_DELETION : OPENS_INSERTION;
        if (at.z == DIAGONAL || (cell & opens) != 0) at.z = cell & ((1 << MOVE_BITS) - 1);
        if (at.z == STOP) break;
        moves[n / MOVES_PER_WORD] |= at.z << (n % MOVES_PER_WORD * MOVE_BITS);
        at.xy -= ivec2(at.z != DELETION, at.z != INSERTION);
    }
    return moves;
}

void main() {
    if (own_index() >= n_windows) discard;
    Window window = window_at(own_index());
    ivec3 at = texel(cursors, own_index()).xyz;
    moves0 = walk(window, at);
    moves1 = walk(window, at);
    moves2 = walk(window, at);
    cursor = ivec4(at, 0);
}
