// Gives each cell its match score, and each cell on a tile's north or west edge its `here` seed.
#import alignment/classic/cell

// Cells of the tiles to the north and west, with the token of their row or column in red.
@group(0) @binding(2) var<storage, read> borders: array<vec4i>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = place_of(group.x, thread);
    if place.cell_ix >= params.n_cells {
        return;
    }
    let first = borders[on_border(place, vec2i(place.row, -1))].r;
    let second = borders[on_border(place, vec2i(-1, place.column))].r;
    let is_match = first == second && first >= 0;
    let match_score = select(params.mismatch_score, params.match_score, is_match);

    // `here` is the best candidate of the chains that arrive from other tiles. The terminus must
    // not null it yet: it has to beat the tile's own candidates first, as in the whole grid.
    var here = vec4i(match_score, 0, NO_PARENT, 0);
    for (var direction = NORTH; direction <= NORTH_WEST; direction++) {
        let at = vec2i(place.row, place.column) - step_of(direction);
        if !is_inside(at) {
            let parent = borders[on_border(place, at)];
            if parent.b != NO_PARENT {
                here = better(here, candidate(parent, direction, match_score));
            }
        }
    }
    result[place.cell_ix] = here;
}
