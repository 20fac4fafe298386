// Builds a profile: for each letter that the columns hold, its score against every row.
// One thread packs one word.

const THREADS = 256u;
const SCORE_BITS = 8u;
const SCORES_PER_WORD = 32u / SCORE_BITS;

struct Params {
    first_workgroup: u32,
    n_words: u32,
    words_per_letter: u32,
    table_width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// A line for each column letter.
@group(0) @binding(1) var<storage, read> table: array<u32>;
@group(0) @binding(2) var<storage, read> tokens: array<u32>;
@group(0) @binding(3) var<storage, read_write> profile: array<u32>;

@compute @workgroup_size(THREADS)
fn build(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let ix = (params.first_workgroup + id.x) * THREADS + thread;
    if ix >= params.n_words {
        return;
    }
    let line = ix / params.words_per_letter * params.table_width;
    var word = 0u;
    for (var place = 0u; place < SCORES_PER_WORD; place++) {
        let row = ix % params.words_per_letter * SCORES_PER_WORD + place;
        let token = extractBits(tokens[row / 4u], row % 4u * 8u, 8u);
        word = insertBits(word, table[line + token], place * SCORE_BITS, SCORE_BITS);
    }
    profile[ix] = word;
}
