// The scores of stream.wgsl without their cells, for two queries at once in pairs of half floats.
//
// Scores and costs are 1 / CEILING of their value. Every such multiple from -1 to 1 is a half float,
// so no sum is rounded. Additions saturate for free, which gives local alignment its floor of 0. A
// pair whose score comes out as CEILING may have more, and the host scores it again in 32 bits.
//
// Padding scores -1, and in a word of zeros a gap costs 1. That clears a lane for the next target.

enable f16;

#import alignment/exact/webgpu/stream_layout

const THREADS = 128u;
const LANES = 8u;
const TEAMS = THREADS / LANES;
// The queries that lie side by side in a band.
const DEPTH = 2u;
const CEILING = 2048u;

alias Cell = vec2<f16>;
// In memory a cell is a word, since only vectors of words are moved in one instruction.
alias Words = vec4<u32>;
const VECTORS = ROWS / 4u;
const ONES = 0x3c003c00u;

// H and F below a step's columns.
struct Edge {
    h: Words,
    f: Words,
}

// For each letter, its score against every row.
@group(0) @binding(5) var<storage, read> profile: array<Words>;
// For each band and word, what the last strip handed down.
@group(0) @binding(6) var<storage, read_write> borders: array<Edge>;
// The score of each query x target.
@group(0) @binding(7) var<storage, read_write> results: array<f32>;

// The strip's part of the profile. A team's lanes lie side by side, in different banks.
var<workgroup> sh_profile: array<array<array<Words, LANES>, VECTORS>, LETTERS>;
// Lanes hand down through two areas, written on alternate steps so that one barrier a step is enough.
const AREAS = 2u;
var<workgroup> sh_h: array<array<Words, THREADS>, AREAS>;
var<workgroup> sh_f: array<array<Words, THREADS>, AREAS>;

fn cell(word: u32) -> Cell {
    return Cell(unpack2x16float(word));
}

fn word(value: Cell) -> u32 {
    return pack2x16float(vec2<f32>(value));
}

// `a` is never negative. Without `abs`, NVIDIA's compiler joins two maxima and does each half apart.
fn higher(a: Cell, b: Cell) -> Cell {
    return max(abs(a), b);
}

@compute @workgroup_size(THREADS)
fn score_streams(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let task = params.first_task + params.first_workgroup + id.x;
    let band = task % params.n_bands;
    let first_share = bands[band] + params.strip * LANES;
    if first_share >= bands[band + 1u] {
        return;
    }
    let lane = thread % LANES;
    let share = first_share + lane;
    for (var ix = thread / LANES; ix < params.n_letters * VECTORS; ix += TEAMS) {
        let letter = ix / VECTORS;
        let vector = ix % VECTORS;
        sh_profile[letter][vector][lane] = profile[letter * params.profile_stride + share * VECTORS + vector];
    }

    let first_stream = task / params.n_bands * TEAMS;
    let n_steps = streams[first_stream].n_words + LANES;
    let stream = streams[first_stream + thread / LANES];
    let x = shares[share * DEPTH];
    let y = shares[share * DEPTH + 1u];
    let continues = Cell(vec2(x.continues, y.continues));
    let n_words = select(0u, stream.n_words, share < bands[band + 1u]);
    let n_words_south = select(0u, n_words, lane == LANES - 1u);
    let n_words_ending = select(vec2(0u), vec2(n_words), vec2(x.n_left, y.n_left) <= vec2(ROWS));
    // A team is a ring: the last lane hands the first its border. The first strip has none.
    let above_thread = thread - lane + (lane + LANES - 1u) % LANES;
    let hands_border = (lane == LANES - 1u) & (params.strip > 0u);
    let border_start = band * params.n_words;
    let last_word = params.n_words - 1u;

    var diagonal: array<Cell, ROWS>;
    var e: array<Cell, ROWS>;
    var best = Cell();
    var result_ix = vec2(x.query, y.query) * params.n_targets + stream.first_target;
    // Every lane begins before the stream. The word just before it is zero, and clears the lane.
    var letters = 0u;
    // No step clears a NaN, and wgpu leaves in workgroup memory whatever was there.
    sh_h[0][thread] = Words();
    sh_f[0][thread] = Words();

    // Before a lane does column j, diagonal[r] is H(row+r-1, j-1) and e[r] is E(row+r, j). Before
    // it does row i of a step's column c, above[c] is that column's H(i-1) and f[c] its F(i).
    for (var first = 0u; first < n_steps; first += AREAS) {
        #unroll AREA AREAS
        let step = first + AREA;
        let n_done = step - lane - 1u;
        let at = stream.first_word + n_done;
        // These are for the step's end. The barrier keeps compilers from moving them there.
        let next_letters = columns[min(at + 1u, last_word)];
        let north = borders[border_start + min(stream.first_word + step, last_word)];
        workgroupBarrier();

        let area = AREA;
        let handed = Edge(sh_h[area][above_thread], sh_f[area][above_thread]);
        let gap_open = cell(select(u32(params.gap_open), ONES, letters == 0u));
        let gap_extend = cell(select(u32(params.gap_extend), ONES, letters == 0u));
        var above: array<Cell, COLUMNS>;
        var f: array<Cell, COLUMNS>;
        #unroll C COLUMNS
        above[C] = cell(handed.h[C]) * continues;
        f[C] = cell(handed.f[C]) * continues;
        #end
        let best_above = above[0];
        var scores: array<Words, COLUMNS>;
        #unroll TURN TURNS
        #unroll C COLUMNS
        const R = (TURN + (ROWS - LAG) * C) % ROWS;
        if TURN == C * LAG + R {
            if R % 4u == 0u {
                scores[C] = sh_profile[extractBits(letters, 8u * C, 8u)][R / 4u][lane];
            }
            let paired = saturate(diagonal[R] + cell(scores[C][R % 4u]));
            let level = max(paired, e[R]);
            let here = higher(level, f[C]);
            // No gap need open from F: where two gaps meet, the other order scores as much.
            let opened = level - gap_open;
            e[R] = max(e[R] - gap_extend, opened);
            f[C] = max(f[C] - gap_extend, opened);
            best = higher(best, paired);
            diagonal[R] = above[C];
            above[C] = here;
        }
        #end
        #end

        if letters == 0u {
            above[0] = max(best_above, best);
            best = Cell();
            #unroll HALF DEPTH
            if n_done < n_words_ending[HALF] {
                results[result_ix[HALF]] = f32(above[0][HALF]) * f32(CEILING);
                result_ix[HALF]++;
            }
            #end
        }
        var edge = Edge();
        #unroll C COLUMNS
        edge.h[C] = word(above[C]);
        edge.f[C] = word(f[C]);
        #end
        if n_done < n_words_south {
            borders[border_start + at] = edge;
        }
        sh_h[1u - area][thread] = edge.h;
        sh_f[1u - area][thread] = edge.f;
        if hands_border {
            sh_h[1u - area][thread] = north.h;
            sh_f[1u - area][thread] = north.f;
        }
        letters = next_letters;
        #end
    }
}
