// Part of tile.wgsl: skipping the tiles that cannot lie on a best path.

// With PRUNE, the word of `results` that holds the whole matrix's best score so far.
fn record_ix() -> u32 {
    return params.n_slots * BEST_WORDS;
}

// Whether even a match in every cell to the matrix's edge would leave this tile below the record.
// Such a tile lies on no best path, and lowering its cells changes none that does.
fn is_hopeless(window: Window, exists: bool, top: u32, left: u32, right: u32, thread: u32) -> bool {
    let lane = thread % params.lanes;
    let row = top + lane * ROWS;
    var most = 0;
    for (var column = left + 4u * lane; exists && column < right; column += 4u * params.lanes) {
        let north = north_of(window, top > 0u, column);
        most = max(most, highest(max(north.h, north.gap)));
    }
    for (var first = row; exists && first < row + ROWS && row < window.n_rows; first += 4u) {
        let west = west_of(window, left > 0u, first);
        most = max(most, highest(max(west.h, west.gap)));
    }
    sh_gap[thread] = vec4(most, atomicLoad(&results[record_ix()]), 0, 0);
    // The lanes go on to overwrite what the others have just read.
    storageBarrier();
    workgroupBarrier();
    for (var other = thread - lane; other < thread - lane + params.lanes; other++) {
        most = max(most, sh_gap[other].x);
    }
    let to_go = i32(min(window.n_rows - top, window.n_columns - left));
    // All lanes go by one reading of the record, which other tiles are raising.
    return exists && to_go * params.match_score < sh_gap[thread - lane].y - most;
}

fn hand_on_nothing(window: Window, top: u32, left: u32, right: u32, lane: u32) {
    let nothing = Edge(vec4(0), vec4(-params.gap_open));
    let bottom = top + params.lanes * ROWS;
    let south_line = saved_line(bottom, window.n_columns);
    for (var ix = left / 4u + lane; 4u * ix < right && bottom < window.n_rows; ix += params.lanes) {
        edges[window.edges_start + ix] = nothing;
        if south_line != NONE {
            saved[south_line + ix] = nothing;
        }
    }
    let row = top + lane * ROWS;
    for (var first = row; first < row + ROWS && row < window.n_rows; first += 4u) {
        hand_east(window, right, first, nothing);
    }
}
