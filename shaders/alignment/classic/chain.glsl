// One pass of chain resolution: every cell learns the best peak that descends from it.
//
// A link is (r: the peak's row, g: its column, b: the cell's own direction, a: the peak's score).
#import alignment/classic/cell

uniform isampler2D cells;
// Links of the tiles to the south and east.
uniform isampler2D borders;
uniform isampler2D previous;

// The higher score, then the smaller column, then the smaller row.
bool outranks(ivec4 one, ivec4 other) {
    bool is_earlier = one.g < other.g || (one.g == other.g && one.r < other.r);
    return one.a > other.a || (one.a == other.a && is_earlier);
}

void main() {
    Place place = own_place();
    ivec4 cell = item(cells, place.cell_ix);
    ivec2 origin = item(borders, place.border_ix + width + height + 1).rg;

    // After pass p, the cells fewer than p steps from the south-east corner are final, whatever
    // `previous` began as. A child is a neighbour whose direction points here.
    ivec4 best = ivec4(origin + ivec2(place.row, place.column), NO_PARENT, cell.a);
    for (int direction = NORTH; direction <= NORTH_WEST; direction++) {
        ivec2 ahead = step_of(direction);
        ivec2 at = ivec2(place.row, place.column) + ahead;
        ivec4 child;
        if (is_inside(at)) {
            child = item(previous, place.cell_ix + ahead.x * width + ahead.y);
        } else {
            child = item(borders, on_border(place, at));
        }
        best = child.b == direction && outranks(child, best) ? child : best;
    }
    result = cell.b == NO_PARENT ? ivec4(0) : ivec4(best.rg, cell.b, best.a);
}
