// What stream.wgsl and stream_f16.wgsl share: many pairs, laid out as one great matrix.
//
// The queries lie end to end along the rows, and the targets along the columns, so that no thread
// idles between two short sequences. A stream is a run of whole targets, and a band a run of whole
// queries. A dispatch does one strip of rows of every band. A team of LANES threads takes one stream
// through the strip, each lane with a share of ROWS rows, and a step behind the lane above.
//
// A step is a word of COLUMNS letters. A word of zeros follows each target: in that step a lane
// hands down its best instead of a border, and the query's last lane writes the pair's result.
//
// Every lane does every step, even outside its stream, since branches around the cells cost more.

#import alignment/exact/webgpu/window

// The most letters that an alphabet has, padding included.
const LETTERS = 28u;
// Each column runs LAG rows behind the one before it, so that no cell waits for the last one.
const LAG = 4u;
const TURNS = 28u;
const_assert TURNS == ROWS + (COLUMNS - 1u) * LAG;

struct Params {
    first_workgroup: u32,
    // A task is a band x TEAMS streams. This dispatch's tasks start here.
    first_task: u32,
    n_bands: u32,
    strip: u32,
    n_words: u32,
    n_targets: u32,
    n_letters: u32,
    // Vectors between two letters of the profile.
    profile_stride: u32,
    gap_open: i32,
    gap_extend: i32,
}

struct Stream {
    first_word: u32,
    n_words: u32,
    first_target: u32,
}

// A share's query, and how many of that query's rows come before it and from it on.
struct Share {
    query: u32,
    n_before: u32,
    n_left: u32,
    // 1 unless the query starts here. Multiplying by it is quicker than a `select`.
    continues: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> shares: array<Share>;
// Each band's first share, and then the number of shares.
@group(0) @binding(2) var<storage, read> bands: array<u32>;
// Never written, but compilers move a read-only load down to its use, however early it is made.
@group(0) @binding(3) var<storage, read_write> columns: array<u32>;
// Longest first.
@group(0) @binding(4) var<storage, read> streams: array<Stream>;
