// One anti-diagonal of blocks of the recurrence in tile.wgsl, for many windows at once.
//
// A fragment takes a block. It can write only four texels, so it hands its borders on as small
// differences, in fields of FIELD_BITS that are proved wide enough in webgl2/blocks.py:
//
//   0  east H    for each row i, H(i-1) - H(i) in the last column
//   1  east E    for each row i, the next column's E(i) - H(i)
//   2  south     for each column j, H(j-1) - H(j) in the last row; then the next row's F(j) - H(j)
//   3  summary   H of the last cell; then the best cell so far, in this strip or one above it
//
// With DIRECTIONS or PLOT it does the same block from the same borders, and writes something else.
// The cells never branch: software adapters take minutes to compile hundreds of branches.

#import alignment/exact/webgl2/strips
#constants alignment/exact/webgpu/tile int LOWEST

// Switches, 0 or 1. Just one of the first three is on.
const int BORDERS = 0;
const int DIRECTIONS = 0;
const int PLOT = 0;
const int LOCAL = 1;
const int GLOBAL = 0;
const int TABLE = 1;
const int WALLS = 0;
const int BLOCKS = 0;

const int WALL = -1;

// The strips that this draw does, and how far their output is moved, in blocks.
uniform int first;
uniform int end;
uniform int shift;
uniform int diagonal;
uniform int gap_open;
uniform int gap_extend;
uniform int match_score;
uniform int mismatch_score;
uniform int n_letters;
uniform int has_north;
uniform int has_west;

// Each strip's window.
uniform isampler2D owners;
// With a table, a texel of scores for each HEIGHT rows and each letter. Without one, tokens.
uniform isampler2D rows;
uniform isampler2D columns;
uniform isampler2D blocked;
// What enters a lone window, if anything: a texel of H and gap for every two cells.
uniform isampler2D north_border;
uniform isampler2D west_border;
// What the last anti-diagonal wrote.
uniform isampler2D last0;
uniform isampler2D last1;
uniform isampler2D last2;
uniform isampler2D last3;

layout(location = 0) out ivec4 out0;
#if BORDERS
layout(location = 1) out ivec4 out1;
layout(location = 2) out ivec4 out2;
layout(location = 3) out ivec4 out3;
#end
#if PLOT
// The highest H in this square of the plot, or of the peaks, so far, and on the borders that entered it.
uniform isampler2D last_peaks;
uniform int plot_row_step;
uniform int plot_column_step;
#end

const int PER_WORD = 32 / FIELD_BITS;
#define FIELD(fields, k) ((fields[(k) / PER_WORD] << (32 - FIELD_BITS - (k) % PER_WORD * FIELD_BITS)) >> (32 - FIELD_BITS))
#define PUT(fields, k, value) fields[(k) / PER_WORD] |= ((value) & int(0xffffffffu >> (32 - FIELD_BITS))) << ((k) % PER_WORD * FIELD_BITS)

int choose(bool condition, int yes, int no) {
    return condition ? yes : no;
}

// H where one sequence has given `count` tokens and the other `cut`, which is mostly none.
int rim(Window window, int count, int cut) {
    return choose(cut > 0, window.cut_score, 0) - GLOBAL * min(count, 1) * (gap_open + (count - 1) * gap_extend);
}

// Score, row and column. The higher score wins, then the smaller column, then the smaller row.
ivec3 better(ivec3 a, ivec3 b) {
    bool is_earlier = a.z == b.z ? a.y < b.y : a.z < b.z;
    return (a.x == b.x ? is_earlier : a.x > b.x) ? a : b;
}

// A bit for each row where an alignment may end, given the rows and columns left from here on.
int rows_that_may_end(int n_rows, int n_columns) {
    #if LOCAL
    // None can peak in the padding, where every pair scores below zero.
    return -1;
    #else
    int last_row = int(n_columns > 0) << min(n_rows - 1, HEIGHT);
    int last_column = int(n_columns == 1) * ((1 << min(n_rows, HEIGHT + 1)) - 1);
    return choose(GLOBAL == 1, last_row & last_column, last_row | last_column) & ((1 << HEIGHT) - 1);
    #end
}

void main() {
    #if DIRECTIONS
    int strip = own_index() / DIRECTION_TEXELS - shift;
    #else
    int strip = own_index() - shift;
    #end
    if (strip < first || strip >= end) discard;
    Window window = window_at(texel(owners, strip >> 2)[strip & 3]);
    int row = (strip - window.first_strip) * HEIGHT;
    int column = (diagonal - (strip - window.first_strip)) * WIDTH;
    if (column < 0 || column >= window.size.y) discard;

    // Before column j, west_h[r] is H(row+r-1, j-1) and e[r] is E(row+r, j).
    int west_h[HEIGHT];
    int e[HEIGHT];
    ivec3 best = ivec3(LOCAL == 1 ? 0 : LOWEST, 0, 0);
    if (column > 0) {
        ivec4 steps = texel(last0, strip);
        ivec4 gaps = texel(last1, strip);
        ivec4 summary = texel(last3, strip);
        int h = summary.x;
        best = summary.yzw;
        #unroll K HEIGHT
        const int R = HEIGHT - 1 - K;
        e[R] = h + FIELD(gaps, R);
        h += FIELD(steps, R);
        west_h[R] = h;
        #end
    } else if (has_west == 1) {
        #unroll R HEIGHT
        ivec4 cells = texel(west_border, (row >> 1) + R / 2);
        west_h[R] = cells[R % 2 * 2];
        e[R] = cells[R % 2 * 2 + 1];
        #end
    } else {
        #unroll R HEIGHT
        west_h[R] = rim(window, window.corner.x + row + R, window.corner.y);
        e[R] = rim(window, window.corner.x + row + R + 1, window.corner.y) - gap_open;
        #end
    }

    // H above each column and F into it; afterwards, the same for the next strip.
    int north_h[WIDTH];
    int north_f[WIDTH];
    ivec3 best_above = best;
    if (row > 0) {
        ivec4 south = texel(last2, strip - 1);
        ivec4 summary = texel(last3, strip - 1);
        int h = summary.x;
        best_above = summary.yzw;
        #unroll K WIDTH
        const int C = WIDTH - 1 - K;
        north_h[C] = h;
        north_f[C] = h + FIELD(south, WIDTH + C);
        h += FIELD(south, C);
        #end
    } else if (has_north == 1) {
        #unroll C WIDTH
        ivec4 cells = texel(north_border, (column >> 1) + C / 2);
        north_h[C] = cells[C % 2 * 2];
        north_f[C] = cells[C % 2 * 2 + 1];
        #end
    } else {
        #unroll C WIDTH
        north_h[C] = rim(window, window.corner.y + column + C + 1, window.corner.x);
        north_f[C] = north_h[C] - gap_open;
        #end
    }

    #if PLOT
    ivec2 peaks = ivec2(LOWEST);
    if (column % plot_column_step > 0) {
        peaks = texel(last_peaks, strip).xy;
    } else {
        for (int r = 0; r < HEIGHT; r++) peaks.y = max(peaks.y, west_h[r]);
    }
    if (row % plot_row_step > 0) {
        peaks = max(peaks, texel(last_peaks, strip - 1).xy);
    } else {
        for (int c = 0; c < WIDTH; c++) peaks.y = max(peaks.y, north_h[c]);
    }
    #end

    ivec2 at = window.tokens + ivec2(row, column);
    ivec4 tokens[2] = ivec4[](texel(columns, at.y >> 2), texel(columns, (at.y + WIDTH - 1) >> 2));
    if (WIDTH < 4 && (at.y & 3) > 0) tokens[0] = tokens[0].zwzw;
    #if TABLE
    int profile_ix = int(uint(at.x) / uint(HEIGHT)) * n_letters;
    ivec4 scores[WIDTH];
    #unroll C WIDTH
    scores[C] = texel(rows, profile_ix + tokens[C / 4][C % 4]);
    #end
    #else
    int row_tokens[HEIGHT];
    #unroll R HEIGHT
    row_tokens[R] = texel(rows, (at.x >> 2) + R / 4)[R % 4];
    #if WALLS
    // What lies beyond the window is a wall.
    row_tokens[R] = choose(row + R < window.size.x, row_tokens[R], WALL);
    #end
    #end
    #end
    #if BLOCKS
    // For each row, a bit for each column that an earlier alignment paired it with.
    int masks[HEIGHT];
    #unroll R HEIGHT
    masks[R] = 0;
    #end
    for (int path = 0; path < window.n_blocked; path++) {
        int ix = (window.blocked_start + path * window.blocked_stride + window.corner.x + row) >> 2;
        #unroll R HEIGHT
        int offset = texel(blocked, ix + R / 4)[R % 4] - window.corner.y - column;
        masks[R] |= 1 << min(uint(offset), uint(WIDTH));
        #end
    }
    #end

    bool is_margin = row < window.margin.x || column < window.margin.y;
    out0 = ivec4(0);
    #unroll C WIDTH
    int token = tokens[C / 4][C % 4];
    #if WALLS
    token = choose(column + C < window.size.y, token, WALL);
    #end
    int above = north_h[C];
    int f = north_f[C];
    int h[HEIGHT];
    int peak = LOWEST;
    #unroll R HEIGHT
    #if TABLE
    int paired = west_h[R] + FIELD(scores[C], R);
    #else
    int paired = west_h[R] + choose(row_tokens[R] == token, match_score, mismatch_score);
    #end
    #if BLOCKS
    paired = choose((masks[R] & (1 << C)) != 0, LOWEST, paired);
    #end
    int here = max(max(paired, e[R]), f);
    #if LOCAL
    here = max(here, 0);
    #end
    #if WALLS
    int open_bits = choose(row_tokens[R] == WALL, 0, -1) & choose(token == WALL, 0, -1);
    here &= open_bits;
    e[R] &= open_bits;
    f &= open_bits;
    #end
    int opened = here - gap_open;
    #if DIRECTIONS
    // Ties go to the first zero, the diagonal, a deletion, an insertion; and to opening.
    int source = choose(here == paired, DIAGONAL, choose(here == e[R], DELETION, INSERTION));
    int cell = choose(here == 0, LOCAL == 1 ? STOP : source, source)
        | choose(opened >= e[R] - gap_extend, OPENS_DELETION, 0)
        | choose(opened >= f - gap_extend, OPENS_INSERTION, 0);
    const int PLACE = C * HEIGHT + R;
    int is_kept = int(PLACE / CELLS_PER_TEXEL == own_index() % DIRECTION_TEXELS);
    out0[PLACE / CELLS_PER_WORD % 4] |= is_kept * cell << (PLACE % CELLS_PER_WORD * CELL_BITS);
    #end
    h[R] = here;
    peak = max(peak, here);
    e[R] = max(e[R] - gap_extend, opened);
    f = max(f - gap_extend, opened);
    west_h[R] = above;
    above = here;
    #end
    north_h[C] = above;
    north_f[C] = f;
    #if PLOT
    peaks.x = max(peaks.x, peak);
    #end
    #if BORDERS
    // `best` is from earlier columns, so it wins ties. This is rare, and stays out of the cells' way.
    int ending = rows_that_may_end(window.size.x - row, window.size.y - column - C);
    if (peak > best.x && ending != 0 && !is_margin) {
        ivec2 found = ivec2(best.x, 0);
        #unroll R HEIGHT
        int score = choose((ending & (1 << R)) != 0, h[R], LOWEST);
        found = ivec2(max(score, found.x), choose(score > found.x, R + 1, found.y));
        #end
        if (found.y > 0) best = ivec3(found.x, row + found.y, column + C + 1);
    }
    #end
    #end

    #if PLOT
    out0.xy = peaks;
    #end
    #if BORDERS
    out1 = out2 = ivec4(0);
    out3 = ivec4(north_h[WIDTH - 1], better(best, best_above));
    int level = north_h[WIDTH - 1];
    #unroll K HEIGHT
    const int R = HEIGHT - 1 - K;
    PUT(out0, R, west_h[R] - level);
    PUT(out1, R, e[R] - level);
    level = west_h[R];
    #end
    // The first column's step is never needed: the west border brings the corner along.
    #unroll C WIDTH
    PUT(out2, C, north_h[max(C - 1, 0)] - north_h[C]);
    PUT(out2, WIDTH + C, north_f[C] - north_h[C]);
    #end
    #end
}
