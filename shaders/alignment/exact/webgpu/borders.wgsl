// Part of tile.wgsl: reading the borders that enter a tile, and handing its own on.

// H where one sequence has given `count` tokens and the other `cut`, which is mostly none.
fn rim(window: Window, count: vec4<u32>, cut: u32) -> vec4<i32> {
    if LOCAL == 1u {
        return vec4(select(0, window.cut_score, DIRECTIONS + PEAKS > 0u && cut > 0u));
    }
    if params.free_ends == 1u {
        return vec4(0);
    }
    let gap = params.gap_open + (vec4<i32>(count) - 1) * params.gap_extend;
    return select(-gap, vec4(0), count == vec4(0u));
}

fn north_of(window: Window, is_stored: bool, column: u32) -> Edge {
    if is_stored {
        return edges[window.edges_start + column / 4u];
    }
    let h = rim(window, window.left + column + vec4(1u, 2u, 3u, 4u), window.top);
    return Edge(h, h - params.gap_open);
}

fn west_ix(window: Window, row: u32) -> u32 {
    return window.edges_start + ceil_div(window.n_columns, 4u) + row / 4u;
}

fn west_of(window: Window, is_stored: bool, row: u32) -> Edge {
    if is_stored {
        return edges[west_ix(window, row)];
    }
    let above = window.top + row + vec4(0u, 1u, 2u, 3u);
    return Edge(rim(window, above, window.left), rim(window, above + 1u, window.left) - params.gap_open);
}

// Where line `at` starts in `saved`, among lines of `length` cells; NONE if it is not kept.
fn saved_line(at: u32, length: u32) -> u32 {
    if params.spacing == 0u || at % params.spacing != 0u {
        return NONE;
    }
    return (at / params.spacing - 1u) * ceil_div(length, ROWS) * EDGES_PER_LANE;
}

fn hand_east(window: Window, right: u32, row: u32, edge: Edge) {
    if right < window.n_columns {
        edges[west_ix(window, row)] = edge;
        let line = saved_line(right, window.n_rows);
        if line != NONE {
            saved[params.saved_west_start + line + row / 4u] = edge;
        }
    }
}
