// The score of aligning a row's token with a column's, in one of two ways.
//
// With a table, `rows` is a profile: for each letter, its score against every row, so that one
// load gives a thread a whole column of scores. Without one, it holds tokens to test for equality.

#import alignment/exact/webgpu/window

// The width of a profile's scores, 8 or 32; or 0 for equality.
const SCORE_BITS = 8u;
// The vectors that ROWS such scores fill.
const SCORE_VECTORS = 1u;
// Tokens are complemented as they are loaded, which makes a wall 0 and any other exceed every score.
const WALL = 0u;

@group(0) @binding(2) var<storage, read> rows: array<vec4<u32>>;
// Bytes with a table, else words.
@group(0) @binding(3) var<storage, read> columns: array<u32>;
@group(0) @binding(4) var<storage, read> blocked: array<u32>;

// For equality only. What lies beyond the window is a wall.
fn row_token(window: Window, row: u32) -> u32 {
    let ix = window.row_start + window.top + row;
    return select(WALL, ~rows[ix / 4u][ix % 4u], row < window.n_rows);
}

// The tokens of COLUMNS columns; with a table they stay packed in the first word.
fn column_tokens(window: Window, column: u32) -> vec4<u32> {
    let ix = window.column_start + window.left + column;
    if SCORE_BITS > 0u {
        return vec4(columns[ix / 4u], 0u, 0u, 0u);
    }
    let tokens = vec4(columns[ix], columns[ix + 1u], columns[ix + 2u], columns[ix + 3u]);
    return select(vec4(WALL), ~tokens, column + vec4(0u, 1u, 2u, 3u) < vec4(window.n_columns));
}

struct Blocks {
    // For each of COLUMNS columns, a bit for each of ROWS rows that an earlier alignment paired it with.
    masks: vec4<u32>,
    // The next column after these that has such a row.
    next: u32,
}

fn blocks_at(window: Window, row: u32, column: u32) -> Blocks {
    let here = window.left + column + vec4(0u, 1u, 2u, 3u);
    var found = Blocks(vec4(0u), NONE);
    for (var path = 0u; path < window.n_blocked; path++) {
        let first = window.blocked_start + path * window.blocked_stride + window.top + row;
        #unroll R ROWS
        let paired = blocked[first + R];
        found.masks |= select(vec4(0u), vec4(1u << R), here == vec4(paired));
        found.next = min(found.next, select(NONE, paired, paired > here.w));
        #end
    }
    return found;
}
