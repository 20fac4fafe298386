// Moves runs of tokens within one buffer, a workgroup to a run, and puts a wall before each.
// A run may overlap its own target only by moving towards the start.

const THREADS = 256u;

struct Params {
    first_workgroup: u32,
    wall: u32,
}

struct Run {
    source: u32,
    landing: u32,
    count: u32,
    // Whether the token before `landing` becomes a wall.
    is_walled: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> runs: array<Run>;
@group(0) @binding(2) var<storage, read_write> tokens: array<u32>;

@compute @workgroup_size(THREADS)
fn splice(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let run = runs[params.first_workgroup + id.x];
    if thread == 0u && run.is_walled == 1u {
        tokens[run.landing - 1u] = params.wall;
    }
    // The first `done` tokens have moved. A round overwrites only what it or an earlier one read.
    for (var done = 0u; done < run.count; done += THREADS) {
        let token = tokens[run.source + min(done + thread, run.count - 1u)];
        storageBarrier();
        if done + thread < run.count {
            tokens[run.landing + done + thread] = token;
        }
    }
}
