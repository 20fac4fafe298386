// Stage 4, rank sum: twice each tested group's rank sum, for all groups in one pass.
// `add_entries` adds up the placements and counts them; `add_zeros` then does what is not stored.

#import markers/webgpu/sums

@group(0) @binding(5) var<storage, read> placements: array<u32>;
// The cells of each row, zeros included.
@group(0) @binding(6) var<storage, read> row_sizes: array<u32>;

@compute @workgroup_size(THREADS)
fn add_entries(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tiles[params.first_workgroup + id.x];
    let gene = tile.segment / params.sides;
    begin_gathering(thread);
    for (var ix = tile.start + thread; ix < tile.end; ix += THREADS) {
        let group = entries[ix].group;
        if group > 0u {
            gather(group, gene, RANK_SUM, TOTAL, wide(placements[ix]));
            gather(group, gene, NONZERO, RECORD, wide(1u));
        }
    }
    end_gathering(gene, RANK_SUM, TOTAL, thread);
    end_gathering(gene, NONZERO, RECORD, thread);
}

// One thread per record.
@compute @workgroup_size(THREADS)
fn add_zeros(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let ix = (params.first_workgroup + id.x) * THREADS + thread;
    let row = ix / params.n_genes;
    let gene = ix % params.n_genes;
    if row >= params.n_rows {
        return;
    }
    let baseline = baseline_of(gene);
    if row == 0u {
        add_to_record(row, gene, NONZERO, RECORD, wide(baseline.end - baseline.start));
        add_to_record(row, gene, TIES, NONZERO, tie_growth(baseline.n_zeros, 0u));
        return;
    }
    let size = row_sizes[row];
    let n_zeros = size - atomicLoad(&sums[record_of(row, gene) + NONZERO]);
    let n_negatives = first_from(Entry(0u, SIGN), baseline.start, baseline.end) - baseline.start;
    let placed = wide_product(n_zeros, 2u * n_negatives + baseline.n_zeros);
    if params.sides == 1u {
        add_to_record(row, gene, RANK_SUM, TOTAL, wide_add(placed, wide(size)));
    } else {
        // W = U + n (n + 1) / 2
        add_to_record(row, gene, RANK_SUM, TOTAL, wide_add(placed, wide_product(size, size + 1u)));
        add_to_record(row, gene, TIES, NONZERO, tie_growth(n_zeros, baseline.n_zeros));
    }
}
