// Stage 3, rank with tie averaging, and the tie terms of the non-zero values.
//
// An entry's placement is the number of baseline values below it plus the number not above it.
// That is twice its tie-averaged rank less one where the baseline is all cells, and twice its part
// of Mann-Whitney's U where it is a reference. Zeros are counted, never stored: they lie between
// the negative entries and the positive ones.

#import markers/webgpu/sums

@group(0) @binding(5) var<storage, read_write> placements: array<u32>;

@compute @workgroup_size(THREADS)
fn rank(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tiles[params.first_workgroup + id.x];
    let gene = tile.segment / params.sides;
    let baseline = baseline_of(gene);
    begin_gathering(thread);
    // The first entry of each run adds that run's tie term, so every run is added once.
    for (var ix = tile.start + thread; ix < tile.end; ix += THREADS) {
        let entry = entries[ix];
        let run_start = first_from(Entry(0u, entry.key), baseline.start, baseline.end);
        let run_end = first_from(Entry(0u, entry.key + 1u), run_start, baseline.end);
        let zeros_below = select(0u, baseline.n_zeros, entry.key > SIGN);
        placements[ix] = run_start + run_end - 2u * baseline.start + 2u * zeros_below;

        let n_equal = run_end - run_start;
        if ix < baseline.end {
            if ix == run_start && n_equal > 1u {
                gather(0u, gene, TIES, NONZERO, tie_growth(n_equal, 0u));
            }
        } else if ix == baseline.end || precedes(entries[ix - 1u], entry) {
            // A tested group ties with itself and the reference only, so its runs are by group too.
            let next = Entry(entry.group + 1u, entry.key);
            let n_own = first_from(next, ix, starts[tile.segment + 1u]) - ix;
            if n_own + n_equal > 1u {
                gather(entry.group, gene, TIES, NONZERO, tie_growth(n_own, n_equal));
            }
        }
    }
    end_gathering(gene, TIES, NONZERO, thread);
}
