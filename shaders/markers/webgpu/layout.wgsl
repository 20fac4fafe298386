// How a chunk of genes lies in memory.
//
// Only non-zero values become entries. Each gene owns `sides` neighbouring segments of them. The
// first is the baseline that values are placed against: all cells, or with a named reference that
// group alone. The second, which exists only with a reference, holds all the tested groups.

const THREADS = 256u;
// The entries that one workgroup takes. Their bitonic sort fills the 16 KiB of workgroup memory.
const TILE = 2048u;

// Tested groups count from 1. Group 0 is every other cell of the baseline.
const EXCLUDED = 0xffffffffu;

const SIGN = 0x80000000u;
const MANTISSA_BITS = 23u;

struct Entry {
    group: u32,
    // The value's bits, arranged so that keys order as values do. Zero would be SIGN.
    key: u32,
}

// Up to TILE entries of one segment.
struct Tile {
    segment: u32,
    start: u32,
    end: u32,
}

fn key_of(bits: u32) -> u32 {
    return select(bits | SIGN, ~bits, bits >= SIGN);
}

fn magnitude_of(key: u32) -> u32 {
    return select(~key, key, key >= SIGN) & ~SIGN;
}

fn precedes(a: Entry, b: Entry) -> bool {
    return a.key < b.key || (a.key == b.key && a.group < b.group);
}
