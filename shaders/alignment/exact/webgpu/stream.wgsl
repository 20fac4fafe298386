// The best local alignment of every query with every target, where there are many such pairs.
// The recurrence is tile.wgsl's.

#import alignment/exact/webgpu/stream_layout

const THREADS = 128u;
const LANES = 16u;
const TEAMS = THREADS / LANES;
// The queries that lie side by side in a band.
const DEPTH = 1u;

// Scores and costs are PLACES times their value. That leaves room below a score for its cell's place
// in its step, counted down so that the earliest wins a tie. The two together are a key.
const PLACES = ROWS * COLUMNS;
// H - F lies between the costs of extending and of opening a gap, so a border's cell fits one word.
const GAP_BITS = 8u;

// For each letter, its score against every row, a byte each.
@group(0) @binding(5) var<storage, read> profile: array<vec4<u32>>;
// For each band and word, what the last strip handed down.
@group(0) @binding(6) var<storage, read_write> borders: array<vec4<i32>>;
// Score, row and column for each query x target.
@group(0) @binding(7) var<storage, read_write> results: array<array<i32, 3>>;

// The strip's part of the profile. A team's lanes lie side by side, in different banks.
var<workgroup> sh_profile: array<array<vec4<u32>, LANES>, LETTERS>;
// Lanes hand down through two areas, written on alternate steps so that one barrier a step is enough.
const AREAS = 2u;
var<workgroup> sh_edges: array<array<vec4<i32>, THREADS>, AREAS>;

// The higher score wins, then the smaller column. The cell from above has the smaller row.
fn better(above: vec3<i32>, own: vec3<i32>) -> vec3<i32> {
    return select(above, own, (own.x > above.x) | ((own.x == above.x) & (own.z < above.z)));
}

// Turns H and F into a border's word, and H and that word back into F.
fn turned(h: vec4<i32>, other: vec4<i32>) -> vec4<i32> {
    return h * ((1 << GAP_BITS) + 1) - other;
}

fn first_letter(word_ix: u32, word: u32) -> u32 {
    return word_ix * COLUMNS + countTrailingZeros(word) / 8u;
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
    for (var letter = thread / LANES; letter < params.n_letters; letter += TEAMS) {
        sh_profile[letter][lane] = profile[letter * params.profile_stride + first_share + lane];
    }
    workgroupBarrier();

    let first_stream = task / params.n_bands * TEAMS;
    let n_steps = streams[first_stream].n_words + LANES - 1u;
    let stream = streams[first_stream + thread / LANES];
    let share = shares[first_share + lane];
    let n_words = select(0u, stream.n_words, first_share + lane < bands[band + 1u]);
    let n_words_south = select(0u, n_words, lane == LANES - 1u);
    let n_words_ending = select(0u, n_words, share.n_left <= ROWS);
    let above_thread = thread - u32(lane > 0u);
    let border_start = band * params.n_words;
    let last_word = params.n_words - 1u;

    var diagonal: array<i32, ROWS>;
    var e: array<i32, ROWS>;
    var best_key = 0;
    var best_word = 0u;
    var result_ix = share.query * params.n_targets + stream.first_target;
    // The word before a stream is zero, and clears whatever a lane did before it.
    var at = stream.first_word - lane;
    // Compilers put a load at the end of its step, so it is made two steps early.
    var next_letters = columns[min(at, last_word)];
    var next_north = borders[border_start + min(at, last_word)];
    var later_letters = columns[min(at + 1u, last_word)];
    var later_north = borders[border_start + min(at + 1u, last_word)];
    var origin = first_letter(at, next_letters);

    // Before a lane does column j, diagonal[r] is H(row+r-1, j-1) and e[r] is E(row+r, j). Before
    // it does row i of a step's column c, above[c] is that column's H(i-1) and f[c] its F(i).
    for (var step = 0u; step < n_steps; step += AREAS) {
        #unroll AREA AREAS
        let letters = next_letters;
        var handed = next_north;
        if lane > 0u {
            handed = sh_edges[1u - AREA][above_thread];
        }
        handed *= share.continues;
        next_letters = later_letters;
        next_north = later_north;
        later_letters = columns[min(at + 2u, last_word)];
        later_north = borders[border_start + min(at + 2u, last_word)];

        var above = (handed >> vec4(GAP_BITS)) & vec4(-i32(PLACES));
        var f = turned(above, handed);
        var scores: array<vec4<u32>, COLUMNS>;
        var step_key = 0;
        #unroll TURN TURNS
        #unroll C COLUMNS
        const R = (TURN + (ROWS - LAG) * C) % ROWS;
        if TURN == C * LAG {
            scores[C] = sh_profile[extractBits(letters, 8u * C, 8u)][lane];
        }
        if TURN == C * LAG + R {
            // One instruction picks the row's byte and scales it.
            let paired = diagonal[R] + dot4I8Packed(scores[C][R / 4u], PLACES << (R % 4u * 8u));
            let here = max(max(max(paired, e[R]), f[C]), 0);
            let opened = here - params.gap_open;
            e[R] = max(e[R] - params.gap_extend, opened);
            f[C] = max(f[C] - params.gap_extend, opened);
            // No best alignment ends in a gap.
            step_key = max(step_key, paired + i32(PLACES - 1u - C * ROWS - R));
            diagonal[R] = above[C];
            above[C] = here;
        }
        #end
        #end
        var edge = turned(above, f);
        let is_higher = (step_key > (best_key | i32(PLACES - 1u))) & (letters != 0u);
        best_key = select(best_key, step_key, is_higher);
        best_word = select(best_word, at, is_higher);

        let n_done = at - stream.first_word;
        if letters == 0u {
            let place = PLACES - 1u - u32(best_key) % PLACES;
            let row = share.n_before + place % ROWS + 1u;
            let column = best_word * COLUMNS + place / ROWS + 1u - origin;
            let best = better(handed.xyz, vec3<i32>(vec3(u32(best_key) / PLACES, row, column)));
            // A score of zero has no cell.
            edge = vec4(best, 0) * i32(best.x > 0);
            if n_done < n_words_ending {
                results[result_ix] = array(edge.x, edge.y, edge.z);
                result_ix++;
            }
            #unroll R ROWS
            diagonal[R] = 0;
            e[R] = 0;
            #end
            best_key = 0;
            origin = first_letter(at + 1u, next_letters);
        }
        sh_edges[AREA][thread] = edge;
        if n_done < n_words_south {
            borders[border_start + at] = edge;
        }
        at++;
        workgroupBarrier();
        #end
    }
}
