// What the classic kernels share: the RGBA cell, the direction codes and a batch's layout.
//
// A cell is (r: match score, g: terminus, b: direction, a: chain score). A null cell is 0 in all
// but red. A batch is tiles of one shape, end to end, each row by row. A tile's border is a strip
// of its own: the neighbouring row, the neighbouring column, the corner, and the tile's origin.

// The higher code wins a tie.
const NO_PARENT = 0;
const NORTH = 1;
const WEST = 2;
const NORTH_WEST = 3;

const WORKGROUP_SIZE = 64u;

struct Params {
    first_workgroup: u32,
    n_cells: i32,
    height: i32,
    width: i32,
    match_score: i32,
    mismatch_score: i32,
    skip: i32,
    terminus: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> result: array<vec4i>;

struct Place {
    cell_ix: i32,
    border_ix: i32,
    row: i32,
    column: i32,
}

fn place_of(workgroup: u32, thread: u32) -> Place {
    let cell_ix = i32((params.first_workgroup + workgroup) * WORKGROUP_SIZE + thread);
    let line = cell_ix / params.width;
    let border_ix = line / params.height * (params.width + params.height + 2);
    return Place(cell_ix, border_ix, line % params.height, cell_ix % params.width);
}

// The rows and columns between a cell and its parent.
fn step_of(direction: i32) -> vec2i {
    return vec2i(i32(direction != WEST), i32(direction != NORTH));
}

fn is_inside(at: vec2i) -> bool {
    return all(at >= vec2i(0)) && all(at < vec2i(params.height, params.width));
}

// Where the border holds the cell at a row and column just outside the tile.
fn on_border(place: Place, at: vec2i) -> i32 {
    let inside = (at >= vec2i(0)) & (at < vec2i(params.height, params.width));
    let off_row = select(params.height, at.x, inside.x) + params.width;
    return place.border_ix + select(off_row, at.y, inside.y);
}

// The complete cell that following this parent would give. The terminus counts the points lost
// since the chain's peak.
fn candidate(parent: vec4i, direction: i32, match_score: i32) -> vec4i {
    let gain = match_score - select(params.skip, 0, direction == NORTH_WEST);
    return vec4i(match_score, max(0, parent.g - gain), direction, parent.a + gain);
}

fn better(one: vec4i, other: vec4i) -> vec4i {
    return select(one, other, other.a > one.a || (other.a == one.a && other.b > one.b));
}
