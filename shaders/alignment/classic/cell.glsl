// What the classic kernels share. cell.wgsl describes the RGBA cell and a batch's layout.
#import shared/list
#constants alignment/classic/cell int NO_PARENT NORTH WEST NORTH_WEST

uniform int result_width;
uniform int n_cells;
uniform int height;
uniform int width;
uniform int match_score;
uniform int mismatch_score;
uniform int skip;
uniform int terminus;

layout(location = 0) out ivec4 result;

struct Place {
    int cell_ix;
    int border_ix;
    int row;
    int column;
};

// The texels after the last cell repeat it.
Place own_place() {
    int cell_ix = min(own_index(result_width), n_cells - 1);
    int line = cell_ix / width;
    return Place(cell_ix, line / height * (width + height + 2), line % height, cell_ix % width);
}

// The rows and columns between a cell and its parent.
ivec2 step_of(int direction) {
    return ivec2(direction != WEST, direction != NORTH);
}

bool is_inside(ivec2 at) {
    return all(greaterThanEqual(at, ivec2(0))) && all(lessThan(at, ivec2(height, width)));
}

// Where the border holds the cell at a row and column just outside the tile.
int on_border(Place place, ivec2 at) {
    int off_row = (at.x >= 0 && at.x < height ? at.x : height) + width;
    return place.border_ix + (at.y >= 0 && at.y < width ? at.y : off_row);
}

// The complete cell that following this parent would give. The terminus counts the points lost
// since the chain's peak.
ivec4 candidate(ivec4 parent, int direction, int own_score) {
    int gain = own_score - (direction == NORTH_WEST ? 0 : skip);
    return ivec4(own_score, max(0, parent.g - gain), direction, parent.a + gain);
}

ivec4 better(ivec4 one, ivec4 other) {
    return other.a > one.a || (other.a == one.a && other.b > one.b) ? other : one;
}
