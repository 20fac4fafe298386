// What the exact kernels share: the rectangle of a pair's matrix being worked on, and the four
// bits that a cell keeps for traceback. Rows run along the query and columns along the target.

// The cells that one thread computes in one step.
const ROWS = 16u;
const COLUMNS = 4u;

struct Window {
    // Where each whole sequence starts among the tokens. Both are multiples of ROWS.
    row_start: u32,
    column_start: u32,
    // The window's place in the matrix (multiples of ROWS) and its size.
    top: u32,
    left: u32,
    n_rows: u32,
    n_columns: u32,
    // Earlier alignments of this pair: lists of every row's aligned column, or of NONE.
    blocked_start: u32,
    blocked_stride: u32,
    n_blocked: u32,
    // Its share of each scratch buffer.
    edges_start: u32,
    directions_start: u32,
    moves_start: u32,
    peaks_start: u32,
    // H along the sides where the window cuts through a local matrix, if no border is stored.
    cut_score: i32,
    // With peaks, no alignment ends in these first rows and columns (multiples of ROWS).
    margin_rows: u32,
    margin_columns: u32,
}

// How far traceback has come.
struct Cursor {
    // The rows and columns of the matrix that the path has not consumed.
    row: u32,
    column: u32,
    // The move that led here, or STOP.
    arrival: u32,
    n_moves: u32,
}

const NONE = 0xffffffffu;

// The low two bits say where the cell's H came from. They are also the moves of a path.
const STOP = 0u;
const DIAGONAL = 1u;
const DELETION = 2u;
const INSERTION = 3u;
// The gap into the cell to the east, or to the south, opens here and does not extend an older one.
const OPENS_DELETION = 4u;
const OPENS_INSERTION = 8u;

const MOVE_BITS = 2u;
const CELL_BITS = 4u;
const CELLS_PER_WORD = 32u / CELL_BITS;

fn ceil_div(a: u32, b: u32) -> u32 {
    return (a + b - 1u) / b;
}

// One vec2 holds a column of ROWS cells.
fn directions_ix(window: Window, row: u32, column: u32) -> u32 {
    let stride = ceil_div(window.n_columns, COLUMNS) * COLUMNS;
    return window.directions_start + row / ROWS * stride + column;
}
