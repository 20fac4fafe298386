// What the stages after the sort share: the sorted chunk, and one record of sums per row and gene.
// Row 0 is the baseline and row g is tested group g. Integer sums come out the same in any order.

#import shared/wide
#import markers/webgpu/layout

struct Params {
    first_workgroup: u32,
    n_rows: u32,
    n_genes: u32,
    sides: u32,
    // The baseline's cells, zeros included.
    n_baseline: u32,
    // How far a gene's largest mantissa can move left without a total passing 63 bits.
    headroom: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tiles: array<Tile>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read> entries: array<Entry>;
@group(0) @binding(4) var<storage, read_write> sums: array<atomic<u32>>;

// The first word of each field of a record; a field ends where the next begins.
const RANK_SUM = 0u;
const TOTAL = 2u;
const TIES = 4u;
const NONZERO = 7u;
const RECORD = 8u;

// A workgroup gathers these first rows in its own memory. More rows than that rarely collide.
const SHARED_ROWS = 128u;

var<workgroup> sh_sums: array<atomic<u32>, SHARED_ROWS * RECORD>;

fn record_of(row: u32, gene: u32) -> u32 {
    return (row * params.n_genes + gene) * RECORD;
}

// Each word takes its part of `value`. Whoever makes a word wrap carries one into the next.
fn add_to_record(row: u32, gene: u32, field: u32, end: u32, value: Wide) {
    var rest = value;
    for (var word = field; word < end; word++) {
        var wrapped = false;
        if rest.x != 0u {
            wrapped = atomicAdd(&sums[record_of(row, gene) + word], rest.x) > ~rest.x;
        }
        rest = wide_add(Wide(rest.yz, 0u), wide(u32(wrapped)));
    }
}

// As add_to_record, between begin_gathering and end_gathering.
fn gather(row: u32, gene: u32, field: u32, end: u32, value: Wide) {
    if row >= SHARED_ROWS {
        add_to_record(row, gene, field, end, value);
        return;
    }
    var rest = value;
    for (var word = field; word < end; word++) {
        let wrapped = atomicAdd(&sh_sums[row * RECORD + word], rest.x) > ~rest.x;
        rest = wide_add(Wide(rest.yz, 0u), wide(u32(wrapped)));
    }
}

fn begin_gathering(thread: u32) {
    for (var ix = thread; ix < min(params.n_rows, SHARED_ROWS) * RECORD; ix += THREADS) {
        atomicStore(&sh_sums[ix], 0u);
    }
    workgroupBarrier();
}

fn end_gathering(gene: u32, field: u32, end: u32, row: u32) {
    workgroupBarrier();
    if row < min(params.n_rows, SHARED_ROWS) {
        var value = Wide();
        for (var word = end; word > field; word--) {
            value = Wide(atomicLoad(&sh_sums[row * RECORD + word - 1u]), value.xy);
        }
        add_to_record(row, gene, field, end, value);
    }
}

// The first entry of [start, end) that `probe` does not come after.
fn first_from(probe: Entry, start: u32, end: u32) -> u32 {
    var low = start;
    var high = end;
    // Entries before `low` precede the probe; those from `high` on do not.
    while low < high {
        let middle = (low + high) / 2u;
        if precedes(entries[middle], probe) { low = middle + 1u; } else { high = middle; }
    }
    return low;
}

struct Baseline {
    start: u32,
    end: u32,
    n_zeros: u32,
}

fn baseline_of(gene: u32) -> Baseline {
    let start = starts[gene * params.sides];
    let end = starts[gene * params.sides + 1u];
    return Baseline(start, end, params.n_baseline - (end - start));
}

// What `added` more equal values add to the tie term t^3 - t of `present` ones.
fn tie_growth(added: u32, present: u32) -> Wide {
    let squares = wide_add(wide_product(added, added), wide_product(3u * present, added + present));
    return wide_add(wide_scale(squares, added), wide_negate(wide(added)));
}
