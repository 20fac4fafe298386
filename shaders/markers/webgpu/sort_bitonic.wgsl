// Stage 2, sort, by a bitonic network: each segment in place, by key and then by group.
//
// Merging two sorted runs into one of `size` first compares mirrored places, then places that are
// size/4, size/8, ... 1 apart. Every comparison puts the smaller entry first, so a segment acts as
// if padded with entries that are larger than all, and needs no padding.

#import markers/webgpu/layout

struct Params {
    first_workgroup: u32,
    // The length of the runs being made, and for `merge_across` the distance being compared.
    size: u32,
    stride: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tiles: array<Tile>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> entries: array<Entry>;

var<workgroup> sh_entries: array<Entry, TILE>;

fn partner_of(place: u32, size: u32, stride: u32) -> u32 {
    return place ^ select(stride, size - 1u, 2u * stride == size);
}

// The steps of one merge from `first_stride` down, on the n entries in workgroup memory.
fn merge_shared(n: u32, size: u32, first_stride: u32, thread: u32) {
    for (var stride = first_stride; stride > 0u; stride /= 2u) {
        for (var pair = thread; pair < min(n, TILE / 2u); pair += THREADS) {
            let low = 2u * pair - (pair & (stride - 1u));
            let high = partner_of(low, size, stride);
            if high < n {
                let a = sh_entries[low];
                let b = sh_entries[high];
                if precedes(b, a) {
                    sh_entries[low] = b;
                    sh_entries[high] = a;
                }
            }
        }
        workgroupBarrier();
    }
}

// With `size` = TILE this sorts each tile. With a larger one it ends that merge, whose steps
// across tiles are done.
@compute @workgroup_size(THREADS)
fn merge_within(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tiles[params.first_workgroup + id.x];
    let n = tile.end - tile.start;
    for (var ix = thread; ix < n; ix += THREADS) {
        sh_entries[ix] = entries[tile.start + ix];
    }
    workgroupBarrier();
    if params.size == TILE {
        // Runs of size/2 are sorted.
        for (var size = 2u; size < 2u * n; size *= 2u) {
            merge_shared(n, size, size / 2u, thread);
        }
    } else {
        merge_shared(n, params.size, TILE / 2u, thread);
    }
    for (var ix = thread; ix < n; ix += THREADS) {
        entries[tile.start + ix] = sh_entries[ix];
    }
}

// One step with a stride of TILE or more. The tile that holds the lower place does the comparing.
@compute @workgroup_size(THREADS)
fn merge_across(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tiles[params.first_workgroup + id.x];
    let start = starts[tile.segment];
    let end = starts[tile.segment + 1u];
    for (var low = tile.start + thread; low < tile.end; low += THREADS) {
        let high = start + partner_of(low - start, params.size, params.stride);
        if low < high && high < end {
            let a = entries[low];
            let b = entries[high];
            if precedes(b, a) {
                entries[low] = b;
                entries[high] = a;
            }
        }
    }
}
