// Gives each cell its match score, and each cell on a tile's north or west edge its `here` seed.
#import alignment/classic/cell

// Cells of the tiles to the north and west, with the token of their row or column in red.
uniform isampler2D borders;

void main() {
    Place place = own_place();
    int first = item(borders, on_border(place, ivec2(place.row, -1))).r;
    int second = item(borders, on_border(place, ivec2(-1, place.column))).r;
    int own_score = first == second && first >= 0 ? match_score : mismatch_score;

    // `here` is the best candidate of the chains that arrive from other tiles. The terminus must
    // not null it yet: it has to beat the tile's own candidates first, as in the whole grid.
    ivec4 here = ivec4(own_score, 0, NO_PARENT, 0);
    for (int direction = NORTH; direction <= NORTH_WEST; direction++) {
        ivec2 at = ivec2(place.row, place.column) - step_of(direction);
        if (!is_inside(at)) {
            ivec4 parent = item(borders, on_border(place, at));
            if (parent.b != NO_PARENT) {
                here = better(here, candidate(parent, direction, own_score));
            }
        }
    }
    result = here;
}
