// Traceback: one thread takes each cursor along its window's direction bits, until the path stops
// or leaves the window. A dispatch makes a bounded number of moves, and the next goes on, in the
// same window or in another.

#import alignment/exact/webgpu/window

const THREADS = 32u;
const MOVES_PER_DISPATCH = 16384u;
const LOOK_AHEAD = 8u;
const MOVES_PER_WORD = 32u / MOVE_BITS;

struct Params {
    first_workgroup: u32,
    first_window: u32,
    n_cursors: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> windows: array<Window>;
@group(0) @binding(2) var<storage, read> directions: array<vec2<u32>>;
@group(0) @binding(3) var<storage, read_write> cursors: array<Cursor>;
@group(0) @binding(4) var<storage, read_write> moves: array<u32>;

// The bits of LOOK_AHEAD cells up the diagonal. Paths mostly go that way, and loads that do not wait
// for each other take little longer than one.
fn diagonal_from(window: Window, last_row: u32, last_column: u32) -> u32 {
    var cells = 0u;
    #unroll K LOOK_AHEAD
    let row = last_row - min(K, last_row);
    let words = directions[directions_ix(window, row, last_column - min(K, last_column))];
    let word = select(words.x, words.y, row % ROWS >= CELLS_PER_WORD);
    cells |= extractBits(word, row % CELLS_PER_WORD * CELL_BITS, CELL_BITS) << (K * CELL_BITS);
    #end
    return cells;
}

@compute @workgroup_size(THREADS)
fn walk(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let ix = (params.first_workgroup + id.x) * THREADS + thread;
    if ix >= params.n_cursors {
        return;
    }
    let window = windows[params.first_window + ix];
    var at = cursors[ix];
    at.row -= window.top;
    at.column -= window.left;
    if at.row > window.n_rows || at.column > window.n_columns {
        return;
    }
    var word = moves[window.moves_start + at.n_moves / MOVES_PER_WORD];
    var ahead = 0u;
    var n_ahead = 0u;
    // `word` holds the moves since the last multiple of MOVES_PER_WORD. A gap that the path is in
    // goes on through every cell that did not open it.
    for (var n = 0u; n < MOVES_PER_DISPATCH && min(min(at.row, at.column), at.arrival) > 0u; n++) {
        if n_ahead == 0u || at.arrival != DIAGONAL {
            ahead = diagonal_from(window, at.row - 1u, at.column - 1u);
            n_ahead = LOOK_AHEAD;
        }
        let cell = ahead;
        ahead >>= CELL_BITS;
        n_ahead--;
        let opens = select(OPENS_INSERTION, OPENS_DELETION, at.arrival == DELETION);
        if at.arrival == DIAGONAL || (cell & opens) != 0u {
            at.arrival = cell % (1u << MOVE_BITS);
        }
        if at.arrival != STOP {
            let place = at.n_moves % MOVES_PER_WORD;
            word = select(word, 0u, place == 0u) | (at.arrival << (place * MOVE_BITS));
            moves[window.moves_start + at.n_moves / MOVES_PER_WORD] = word;
            at.n_moves++;
            at.row -= u32(at.arrival != DELETION);
            at.column -= u32(at.arrival != INSERTION);
        }
    }
    at.row += window.top;
    at.column += window.left;
    cursors[ix] = at;
}
