// Part of tile.wgsl: where an alignment may end, and which of two ends is better.

// The higher score wins, then the smaller target end, then the smaller query end.
fn better(a: Best, b: Best) -> Best {
    let is_turned = params.transposed == 1u;
    let first = select(vec2(a.column, b.column), vec2(a.row, b.row), is_turned);
    let second = select(vec2(a.row, b.row), vec2(a.column, b.column), is_turned);
    let is_earlier = (first.x < first.y) | ((first.x == first.y) & (second.x < second.y));
    let wins = (a.score > b.score) | ((a.score == b.score) & is_earlier);
    let chosen = select(vec3(b.score, b.row, b.column), vec3(a.score, a.row, a.column), wins);
    return Best(chosen.x, chosen.y, chosen.z);
}

// A bit for each of ROWS rows where an alignment may end in this column.
fn rows_that_may_end(window: Window, row: u32, column: u32) -> u32 {
    #if LOCAL
    // None can peak in the padding, where every pair scores below zero.
    let is_margin = (row < window.margin_rows) | (column < window.margin_columns);
    return select(NONE, 0u, (PEAKS == 1u) & is_margin);
    #else
    let n_rows = window.n_rows - row;
    let last_row = select(0u, 1u << ((n_rows - 1u) % ROWS), (n_rows <= ROWS) & (column < window.n_columns));
    let last_column = select(0u, NONE >> (32u - min(n_rows, ROWS)), column + 1u == window.n_columns);
    return select(last_row & last_column, last_row | last_column, params.free_ends == 1u);
    #end
}

fn load_best(ix: u32) -> Best {
    let row = atomicLoad(&results[ix + 1u]);
    if row == 0 {
        return Best(select(LOWEST, 1, LOCAL == 1u), FURTHEST, FURTHEST);
    }
    return Best(atomicLoad(&results[ix]), row, atomicLoad(&results[ix + 2u]));
}

fn highest(values: vec4<i32>) -> i32 {
    return max(max(values.x, values.y), max(values.z, values.w));
}
