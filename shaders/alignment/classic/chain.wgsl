// One pass of chain resolution: every cell learns the best peak that descends from it.
//
// A link is (r: the peak's row, g: its column, b: the cell's own direction, a: the peak's score).
#import alignment/classic/cell

@group(0) @binding(2) var<storage, read> cells: array<vec4i>;
// Links of the tiles to the south and east.
@group(0) @binding(3) var<storage, read> borders: array<vec4i>;
@group(0) @binding(4) var<storage, read> previous: array<vec4i>;

// The higher score, then the smaller column, then the smaller row.
fn outranks(one: vec4i, other: vec4i) -> bool {
    let is_earlier = one.g < other.g || (one.g == other.g && one.r < other.r);
    return one.a > other.a || (one.a == other.a && is_earlier);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = place_of(group.x, thread);
    if place.cell_ix >= params.n_cells {
        return;
    }
    let cell = cells[place.cell_ix];
    let origin = borders[place.border_ix + params.width + params.height + 1].rg;

    // After pass p, the cells fewer than p steps from the south-east corner are final, whatever
    // `previous` began as. A child is a neighbour whose direction points here.
    var best = vec4i(origin + vec2i(place.row, place.column), NO_PARENT, cell.a);
    for (var direction = NORTH; direction <= NORTH_WEST; direction++) {
        let ahead = step_of(direction);
        let at = vec2i(place.row, place.column) + ahead;
        var child: vec4i;
        if is_inside(at) {
            child = previous[place.cell_ix + ahead.x * params.width + ahead.y];
        } else {
            child = borders[on_border(place, at)];
        }
        best = select(best, child, child.b == direction && outranks(child, best));
    }
    result[place.cell_ix] = select(vec4i(best.rg, cell.b, best.a), vec4i(0), cell.b == NO_PARENT);
}
