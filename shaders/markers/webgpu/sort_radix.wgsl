// Stage 2, sort, by radix: one stable pass over a digit, from `entries` to `sorted`.
// `histogram` counts each tile's digits, `scan` turns the counts into places, `move_entries` moves.
// There are as many digits as threads, so a thread also looks after the digit of its own number.

#import markers/webgpu/layout

struct Params {
    first_workgroup: u32,
    // The digit's lowest bit, counting through the group's 32 bits and then the key's.
    shift: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tiles: array<Tile>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
// Each segment's first tile, and then the number of tiles.
@group(0) @binding(3) var<storage, read> first_tiles: array<u32>;
@group(0) @binding(4) var<storage, read> entries: array<Entry>;
@group(0) @binding(5) var<storage, read_write> sorted: array<Entry>;
// THREADS numbers per tile: counts after `histogram`, first places after `scan`.
@group(0) @binding(6) var<storage, read_write> digits: array<u32>;

const MASK_WORDS = THREADS / 32u;

var<workgroup> sh_counts: array<atomic<u32>, THREADS>;
var<workgroup> sh_places: array<u32, THREADS>;
// For each digit, a bit per thread that holds it in this round: word w of digit d is at w, d.
var<workgroup> sh_holders: array<array<atomic<u32>, THREADS>, MASK_WORDS>;

fn digit_of(entry: Entry) -> u32 {
    return (select(entry.group, entry.key, params.shift >= 32u) >> (params.shift % 32u)) % THREADS;
}

@compute @workgroup_size(THREADS)
fn histogram(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile_ix = params.first_workgroup + id.x;
    let tile = tiles[tile_ix];
    atomicStore(&sh_counts[thread], 0u);
    workgroupBarrier();
    for (var ix = tile.start + thread; ix < tile.end; ix += THREADS) {
        atomicAdd(&sh_counts[digit_of(entries[ix])], 1u);
    }
    workgroupBarrier();
    digits[tile_ix * THREADS + thread] = atomicLoad(&sh_counts[thread]);
}

// One workgroup per segment.
@compute @workgroup_size(THREADS)
fn scan(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) digit: u32) {
    let segment = params.first_workgroup + id.x;
    let first = first_tiles[segment];
    let last = first_tiles[segment + 1u];
    var total = 0u;
    for (var tile_ix = first; tile_ix < last; tile_ix++) {
        total += digits[tile_ix * THREADS + digit];
    }
    // `through` is the sum of the totals of the `reach` digits that end with this one.
    var through = total;
    for (var reach = 1u; reach < THREADS; reach *= 2u) {
        sh_places[digit] = through;
        workgroupBarrier();
        if digit >= reach {
            through += sh_places[digit - reach];
        }
        workgroupBarrier();
    }
    var place = starts[segment] + through - total;
    for (var tile_ix = first; tile_ix < last; tile_ix++) {
        let count = digits[tile_ix * THREADS + digit];
        digits[tile_ix * THREADS + digit] = place;
        place += count;
    }
}

@compute @workgroup_size(THREADS)
fn move_entries(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile_ix = params.first_workgroup + id.x;
    let tile = tiles[tile_ix];
    sh_places[thread] = digits[tile_ix * THREADS + thread];
    for (var word = 0u; word < MASK_WORDS; word++) {
        atomicStore(&sh_holders[word][thread], 0u);
    }
    workgroupBarrier();
    // sh_places[d] is where the tile's next entry with digit d goes, and no holder bit is set.
    for (var round_start = tile.start; round_start < tile.end; round_start += THREADS) {
        let has_entry = round_start + thread < tile.end;
        let entry = entries[min(round_start + thread, tile.end - 1u)];
        let digit = digit_of(entry);
        let own_word = thread / 32u;
        let own_bit = 1u << (thread % 32u);
        if has_entry {
            atomicOr(&sh_holders[own_word][digit], own_bit);
        }
        workgroupBarrier();
        if has_entry {
            var ahead = countOneBits(atomicLoad(&sh_holders[own_word][digit]) & (own_bit - 1u));
            for (var word = 0u; word < own_word; word++) {
                ahead += countOneBits(atomicLoad(&sh_holders[word][digit]));
            }
            sorted[sh_places[digit] + ahead] = entry;
        }
        workgroupBarrier();
        var moved = 0u;
        for (var word = 0u; word < MASK_WORDS; word++) {
            moved += countOneBits(atomicExchange(&sh_holders[word][thread], 0u));
        }
        sh_places[thread] += moved;
        workgroupBarrier();
    }
}
