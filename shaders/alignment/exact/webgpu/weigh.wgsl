// Adds up the weights of the tokens that a path pairs with equal ones. One thread follows each
// window's moves, as walk.wgsl left them, through the original sequences.
//
// A best alignment may join two good stretches through a long poor one, and walling that off would
// hide what truly matches it elsewhere. So where the path loses more than DROP_MATCHES matches are
// worth, only the stretch after that is kept. Gaps are taken to be linear.

#import alignment/exact/webgpu/window

const THREADS = 32u;
const DROP_MATCHES = 16;
const SHORT = -1;
const MOVES_PER_WORD = 32u / MOVE_BITS;

struct Params {
    first_workgroup: u32,
    n_windows: u32,
    // How far after a token its weight lies.
    weights_start: u32,
    match_score: i32,
    mismatch_score: i32,
    gap_open: i32,
}

// Each pair of numbers is for the row side and the column side.
struct Weighing {
    // Among the tokens: where the path stops when this begins, and where it starts afterwards.
    place: vec2<u32>,
    // When this begins, the score that the path should have. Afterwards SHORT, if it has less.
    weight: vec2<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> windows: array<Window>;
@group(0) @binding(2) var<storage, read> cursors: array<Cursor>;
@group(0) @binding(3) var<storage, read> moves: array<u32>;
@group(0) @binding(4) var<storage, read> tokens: array<u32>;
@group(0) @binding(5) var<storage, read_write> weighings: array<Weighing>;

@compute @workgroup_size(THREADS)
fn weigh(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let ix = (params.first_workgroup + id.x) * THREADS + thread;
    if ix >= params.n_windows {
        return;
    }
    let first_word = windows[ix].moves_start;
    let n_moves = cursors[ix].n_moves;
    var place = weighings[ix].place;
    var weight = vec2(0u);
    var score = 0;
    var peak = 0;
    var kept = Weighing(place, weight);
    var has_dropped = false;
    // `score` and `weight` are those of the path from `place` on, and `kept` is where it scored most.
    for (var n = 0u; n < n_moves; n++) {
        let word = moves[first_word + n / MOVES_PER_WORD];
        let made = extractBits(word, n % MOVES_PER_WORD * MOVE_BITS, MOVE_BITS);
        place -= vec2(u32(made != DELETION), u32(made != INSERTION));
        let is_match = (made == DIAGONAL) & (tokens[place.x] == tokens[place.y]);
        let at = place + params.weights_start;
        weight += vec2(tokens[at.x], tokens[at.y]) * u32(is_match);
        let paired = select(params.mismatch_score, params.match_score, is_match);
        score += select(-params.gap_open, paired, made == DIAGONAL);
        has_dropped |= score < peak - DROP_MATCHES * params.match_score;
        if score > peak && !has_dropped {
            peak = score;
            kept = Weighing(place, weight);
        }
    }
    if score < i32(weighings[ix].weight.x) {
        kept.weight = bitcast<vec2<u32>>(vec2<i32>(SHORT));
    }
    weighings[ix] = kept;
}
