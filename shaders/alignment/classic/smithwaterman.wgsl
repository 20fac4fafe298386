// One pass of the classic automaton: every cell picks the best of four complete candidates.
#import alignment/classic/cell

@group(0) @binding(2) var<storage, read> seeds: array<vec4i>;
@group(0) @binding(3) var<storage, read> previous: array<vec4i>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = place_of(group.x, thread);
    if place.cell_ix >= params.n_cells {
        return;
    }
    // After pass p, the cells with row + column < p are final. That holds because `here` is always
    // the seed, never the cell's own last value. A parent outside the tile counts as null, which
    // cannot beat the seed that the real parent left.
    var best = seeds[place.cell_ix];
    for (var direction = NORTH; direction <= NORTH_WEST; direction++) {
        let back = step_of(direction);
        var parent = vec4i(0);
        if is_inside(vec2i(place.row, place.column) - back) {
            parent = previous[place.cell_ix - back.x * params.width - back.y];
        }
        best = better(best, candidate(parent, direction, best.r));
    }
    let is_null = best.a <= 0 || best.g >= params.terminus;
    result[place.cell_ix] = select(best, vec4i(best.r, 0, NO_PARENT, 0), is_null);
}
