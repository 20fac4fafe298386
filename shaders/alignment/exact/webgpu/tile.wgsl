// One anti-diagonal of tiles of Gotoh's recurrence, for many windows at once.
//
//   H(i,j)   = max(H(i-1,j-1) + score(i,j), E(i,j), F(i,j))    and, if local, 0
//   E(i,j+1) = max(E(i,j) - extend, H(i,j) - open)             a deletion
//   F(i+1,j) = max(F(i,j) - extend, H(i,j) - open)             an insertion
//
// A team of `lanes` threads takes a tile. Each lane keeps ROWS rows in registers and does COLUMNS
// columns a step, one step behind the lane above it, whose last row it gets in workgroup memory.
//
// Borders hold everything that the next cells need, so no tile size changes a cell. The north
// border has H(i-1,j) and F(i,j) for each column. The west border has H(i-1,j-1) and E(i,j) for
// each row, which brings the corner along. A tile overwrites them with its south and east borders.
//
// The cells use `select`, `&` and `|` and never branch: software adapters take minutes to compile
// hundreds of branches.

#import alignment/exact/webgpu/window
#import alignment/exact/webgpu/scores
#import alignment/exact/webgpu/borders
#import alignment/exact/webgpu/best
#import alignment/exact/webgpu/prune

const THREADS = 64u;
// Switches, 0 or 1. With DIRECTIONS the tile keeps every cell's bits, and without it the best cell.
const LOCAL = 1u;
const DIRECTIONS = 0u;
const BLOCKS = 0u;
const WALLS = 0u;
const PLOT = 0u;
// Keep the highest H in each square of a grid over the window.
const PEAKS = 0u;
// On with either of those two.
const TRACKS_PEAK = 0u;
// For one whole local matrix: skip the tiles from which its best score so far is out of reach.
const PRUNE = 0u;
// Off where opening a gap costs the same as extending one: E and F then follow from H alone.
const AFFINE = 1u;

const LOWEST = -2147483647;
const FURTHEST = 2147483647;

struct Params {
    first_workgroup: u32,
    // A team is a slot of the anti-diagonal x a window. This dispatch runs these teams.
    first_team: u32,
    end_team: u32,
    n_windows: u32,
    // The most tiles that an anti-diagonal can have.
    n_slots: u32,
    diagonal: u32,
    lanes: u32,
    tile_width: u32,
    gap_open: i32,
    gap_extend: i32,
    // With a table, the highest score in it.
    match_score: i32,
    mismatch_score: i32,
    // Vectors between two letters of the profile.
    profile_stride: u32,
    // Local or semi-global: the matrix's own borders are zero.
    free_ends: u32,
    // Rows run along the target, which turns the order of equal cells round.
    transposed: u32,
    // The first tiles find their borders in `edges`, and do not start the matrix afresh.
    has_north: u32,
    has_west: u32,
    // Borders at multiples of `spacing` are also kept in `saved`; 0 keeps none.
    spacing: u32,
    saved_west_start: u32,
    // The plot follows the best cells in `results`.
    plot_columns: u32,
    plot_row_step: u32,
    plot_column_step: u32,
    // The peaks come last in `results`.
    peak_row_step: u32,
    peak_column_step: u32,
}

// Four cells of a border.
struct Edge {
    h: vec4<i32>,
    gap: vec4<i32>,
}

// Row and column count from 1. In `results`, row 0 means that there is none yet.
struct Best {
    score: i32,
    row: i32,
    column: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> windows: array<Window>;
// For each window its north border, then its west border.
@group(0) @binding(5) var<storage, read_write> edges: array<Edge>;
@group(0) @binding(6) var<storage, read_write> saved: array<Edge>;
@group(0) @binding(7) var<storage, read_write> results: array<atomic<i32>>;
@group(0) @binding(8) var<storage, read_write> directions: array<vec2<u32>>;

// ROWS cells, four to an Edge.
const EDGES_PER_LANE = 4u;
const BEST_WORDS = 3u;
// F bounds the H of the rows above it, so watching every fourth F tells where a best cell could be,
// for a quarter of the comparisons. They are what limits the kernel. A wall would reset F.
const WATCH_ROWS = select(4u, 1u, WALLS == 1u);

// Lanes hand down through two areas, written on alternate steps so that one barrier a step is
// enough. In a third, a top lane keeps the north border that it loaded a step early.
const NORTH = 2u * THREADS;
var<workgroup> sh_h: array<vec4<i32>, 3u * THREADS>;
var<workgroup> sh_gap: array<vec4<i32>, 3u * THREADS>;
var<workgroup> sh_n_steps: u32;

@compute @workgroup_size(THREADS)
fn tile(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // Every variant takes the same bindings, so each must use them all.
    _ = arrayLength(&blocked) + arrayLength(&directions);
    let team = params.first_team + ((params.first_workgroup + id.x) * THREADS + thread) / params.lanes;
    let lane = thread % params.lanes;
    let window = windows[team % params.n_windows];
    let height = params.lanes * ROWS;
    let last_tile_row = (window.n_rows - 1u) / height;
    let tile_column = params.diagonal - min(params.diagonal, last_tile_row) + team / params.n_windows;
    let top = (params.diagonal - tile_column) * height;
    let left = tile_column * params.tile_width;
    let right = min(left + params.tile_width, window.n_columns);
    let row = top + lane * ROWS;
    var is_active = team < params.end_team && tile_column <= params.diagonal
        && left < window.n_columns && row < window.n_rows;
    var n_groups = select(0u, ceil_div(right - left, COLUMNS), is_active);
    #if PRUNE
    let exists = team < params.end_team && tile_column <= params.diagonal && left < window.n_columns;
    if is_hopeless(window, exists, top, left, right, thread) {
        hand_on_nothing(window, top, left, right, lane);
        is_active = false;
        n_groups = 0u;
    }
    #end

    sh_h[thread].x = i32(select(0u, n_groups + lane, is_active));
    workgroupBarrier();
    if thread == 0u {
        var most = 0;
        for (var other = 0u; other < THREADS; other++) {
            most = max(most, sh_h[other].x);
        }
        sh_n_steps = u32(most);
    }
    let n_steps = workgroupUniformLoad(&sh_n_steps);
    if n_steps == 0u {
        return;
    }

    // Tiles of one anti-diagonal have different slots, so none shares its best cell with another.
    let best_ix = (team % params.n_windows * params.n_slots + tile_column % params.n_slots) * BEST_WORDS;
    let is_north_stored = top > 0u || params.has_north == 1u;
    let feeds_south = lane == params.lanes - 1u && top + height < window.n_rows;
    let south_line = saved_line(top + height, window.n_columns);
    let profile_ix = (window.row_start + window.top + row) / ROWS * SCORE_VECTORS;
    let open = params.gap_open;
    let extend = params.gap_extend;
    let watch_margin = open + i32(WATCH_ROWS - 1u) * extend;
    let match_score = params.match_score;
    let mismatch_score = params.mismatch_score;

    var diagonal: array<i32, ROWS>;
    var e: array<i32, ROWS>;
    var row_tokens: array<u32, ROWS>;
    var best = Best(LOWEST, FURTHEST, FURTHEST);
    // The highest H in the tile and, for the plot, on the borders that entered it.
    var peak = LOWEST;
    var entering = LOWEST;
    var next_blocked = 0u;
    // Loaded a step early, so that the wait overlaps the work.
    var next_tokens: vec4<u32>;
    if is_active {
        #unroll V EDGES_PER_LANE
        let west = west_of(window, left > 0u || params.has_west == 1u, row + 4u * V);
        entering = max(entering, highest(west.h));
        #unroll K COLUMNS
        diagonal[4u * V + K] = west.h[K];
        e[4u * V + K] = west.gap[K];
        #if !SCORE_BITS
        row_tokens[4u * V + K] = row_token(window, row + 4u * V + K);
        #end
        #end
        #end
        if DIRECTIONS == 0u {
            best = load_best(best_ix);
        }
        next_tokens = column_tokens(window, left);
        if lane == 0u {
            let north = north_of(window, is_north_stored, left);
            sh_h[NORTH + thread] = north.h;
            sh_gap[NORTH + thread] = north.gap;
            entering = max(entering, highest(north.h));
        }
    }

    // Before a lane does column j, diagonal[r] is H(row+r-1, j-1) and e[r] is E(row+r, j).
    for (var step = 0u; step < n_steps; step++) {
        let group = step - lane;
        if group < n_groups {
            let column = left + group * COLUMNS;
            let next_column = left + min(group + 1u, n_groups - 1u) * COLUMNS;
            let tokens = next_tokens;
            next_tokens = column_tokens(window, next_column);
            // Every lane loads, since a branch here would make the top one wait for its load at once.
            let next_north = north_of(window, is_north_stored, next_column);
            let handed = select((step + 1u) % 2u * THREADS + thread - 1u, NORTH + thread, lane == 0u);
            var edge = Edge(sh_h[handed], sh_gap[handed]);
            #if BLOCKS
            var masks = vec4(0u);
            if window.left + column + COLUMNS > next_blocked {
                let blocks = blocks_at(window, row, column);
                masks = blocks.masks;
                next_blocked = blocks.next;
            }
            #end
            #if SCORE_BITS
            var scores: array<array<vec4<u32>, SCORE_VECTORS>, COLUMNS>;
            #unroll C COLUMNS
            let letter = (tokens.x >> (8u * C)) & 0xffu;
            #unroll V SCORE_VECTORS
            scores[C][V] = rows[letter * params.profile_stride + profile_ix + V];
            #end
            #end
            #end

            #unroll C COLUMNS
            var above = edge.h[C];
            var f = edge.gap[C];
            var h: array<i32, ROWS>;
            var watched = LOWEST;
            var bits = vec2(0u);
            #unroll R ROWS
            #if SCORE_BITS
            const BIT = R * SCORE_BITS;
            let word = bitcast<i32>(scores[C][BIT / 128u][BIT / 32u % 4u]);
            var paired = diagonal[R] + ((word << (32u - SCORE_BITS - BIT % 32u)) >> (32u - SCORE_BITS));
            #else
            var paired = diagonal[R] + select(mismatch_score, match_score, row_tokens[R] == tokens[C]);
            #end
            #if BLOCKS
            paired = select(paired, LOWEST, (masks[C] & (1u << R)) != 0u);
            #end
            var here = max(max(paired, e[R]), f);
            #if LOCAL
            here = max(here, 0);
            #end
            #if WALLS
            here = i32(min(min(u32(here), row_tokens[R]), tokens[C]));
            #if AFFINE
            let is_wall = (row_tokens[R] == WALL) | (tokens[C] == WALL);
            e[R] = select(e[R], 0, is_wall);
            f = select(f, 0, is_wall);
            #end
            #end
            let opened = here - open;
            #if DIRECTIONS
            // Ties go to the first zero, the diagonal, a deletion, an insertion; and to opening.
            let source = select(select(INSERTION, DELETION, here == e[R]), DIAGONAL, here == paired);
            let cell = select(source, STOP, (LOCAL == 1u) & (here == 0))
                | select(0u, OPENS_DELETION, opened >= e[R] - extend)
                | select(0u, OPENS_INSERTION, opened >= f - extend);
            bits[R / CELLS_PER_WORD] |= cell << (R % CELLS_PER_WORD * CELL_BITS);
            #else
            h[R] = here;
            #end
            #if TRACKS_PEAK
            peak = max(peak, here);
            #end
            #if AFFINE
            e[R] = max(e[R] - extend, opened);
            f = max(f - extend, opened);
            #else
            e[R] = opened;
            f = opened;
            #end
            watched = max(watched, select(LOWEST, f, (R + 1u) % WATCH_ROWS == 0u));
            diagonal[R] = above;
            above = here;
            #end
            edge.h[C] = above;
            edge.gap[C] = f;

            #if DIRECTIONS
            directions[directions_ix(window, row, column + C)] = bits;
            #else
            let ending = rows_that_may_end(window, row, column + C);
            // This is rare, so the search for the row stays out of the cells' way.
            if (watched + watch_margin >= best.score) & (ending != 0u) {
                var found = vec2(LOWEST, FURTHEST);
                #unroll R ROWS
                let is_higher = (h[R] > found.x) & ((ending & (1u << R)) != 0u);
                found = select(found, vec2(h[R], i32(row + R + 1u)), is_higher);
                #end
                best = better(Best(found.x, found.y, i32(column + C + 1u)), best);
            }
            #end
            #end

            sh_h[step % 2u * THREADS + thread] = edge.h;
            sh_gap[step % 2u * THREADS + thread] = edge.gap;
            if lane == 0u {
                sh_h[NORTH + thread] = next_north.h;
                sh_gap[NORTH + thread] = next_north.gap;
                #if PLOT
                entering = max(entering, highest(next_north.h));
                #end
            }
            if feeds_south {
                edges[window.edges_start + column / 4u] = edge;
                if south_line != NONE {
                    saved[south_line + column / 4u] = edge;
                }
            }
        }
        workgroupBarrier();
    }

    if is_active {
        #unroll V EDGES_PER_LANE
        var east: Edge;
        #unroll K COLUMNS
        east.h[K] = diagonal[4u * V + K];
        east.gap[K] = e[4u * V + K];
        #end
        hand_east(window, right, row + 4u * V, east);
        #end
    }
    if DIRECTIONS == 1u {
        return;
    }

    sh_h[thread] = vec4(best.score, best.row, best.column, peak);
    sh_gap[thread].x = entering;
    workgroupBarrier();
    if is_active && lane == 0u {
        for (var other = thread + 1u; other < thread + params.lanes; other++) {
            let theirs = sh_h[other];
            best = better(Best(theirs.x, theirs.y, theirs.z), best);
            peak = max(peak, theirs.w);
            entering = max(entering, sh_gap[other].x);
        }
        if best.row != FURTHEST {
            atomicStore(&results[best_ix], best.score);
            atomicStore(&results[best_ix + 1u], best.row);
            atomicStore(&results[best_ix + 2u], best.column);
            #if PRUNE
            atomicMax(&results[record_ix()], best.score);
            #end
        }
        if PLOT == 1u {
            let point = top / params.plot_row_step * params.plot_columns + left / params.plot_column_step;
            // One more than the gain, so that zero can mean untouched.
            atomicMax(&results[params.n_slots * BEST_WORDS + point], max(peak - entering, 0) + 1);
        }
        if PEAKS == 1u {
            let across = ceil_div(window.n_columns, params.peak_column_step);
            let square = top / params.peak_row_step * across + left / params.peak_column_step;
            atomicMax(&results[window.peaks_start + square], peak);
        }
    }
}
