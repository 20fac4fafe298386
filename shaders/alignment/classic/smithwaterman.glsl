// One pass of the classic automaton: every cell picks the best of four complete candidates.
#import alignment/classic/cell

uniform isampler2D seeds;
uniform isampler2D previous;

void main() {
    Place place = own_place();
    // After pass p, the cells with row + column < p are final. That holds because `here` is always
    // the seed, never the cell's own last value. A parent outside the tile counts as null, which
    // cannot beat the seed that the real parent left.
    ivec4 best = item(seeds, place.cell_ix);
    for (int direction = NORTH; direction <= NORTH_WEST; direction++) {
        ivec2 back = step_of(direction);
        ivec4 parent = ivec4(0);
        if (is_inside(ivec2(place.row, place.column) - back)) {
            parent = item(previous, place.cell_ix - back.x * width - back.y);
        }
        best = better(best, candidate(parent, direction, best.r));
    }
    bool is_null = best.a <= 0 || best.g >= terminus;
    result = is_null ? ivec4(best.r, 0, NO_PARENT, 0) : best;
}
