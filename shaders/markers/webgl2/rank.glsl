// Stage 3, rank: each entry's placement (see rank.wgsl), from the ties among its neighbours.

#import markers/webgl2/layout

// The baseline's cells, zeros included.
uniform uint n_baseline;

layout(location = 0) out uvec2 placements;
// For the first entry of each run of ties: its length, and the reference entries that it joins.
layout(location = 1) out uvec4 runs;

// Most values have no tie, so the neighbour is asked before the rest is searched.
int run_end(uvec2 beyond, int gene, int index, int end) {
    bool is_last = index + 1 == end || !precedes(entry_at(gene, index + 1), beyond);
    return is_last ? index + 1 : first_from(beyond, gene, index + 2, end);
}

// The placement, then the two numbers for `runs`.
uvec3 rank(int gene, int index) {
    ivec4 sizes = item(genes, gene);
    int n_entries = sizes.y;
    int baseline_end = sizes.z;
    if (index >= n_entries) {
        return uvec3(0u);
    }
    uvec2 entry = entry_at(gene, index);
    uvec2 before = entry_at(gene, max(index - 1, 0));
    uvec2 equal = uvec2(entry.x, 0u);
    uvec2 above = uvec2(entry.x + 1u, 0u);
    int start, end;
    ivec2 run = ivec2(0);
    if (index < baseline_end) {
        start = before.x == entry.x ? first_from(equal, gene, 0, index) : index;
        end = run_end(above, gene, index, baseline_end);
        run.x = index == start ? end - start : 0;
    } else {
        start = first_from(equal, gene, 0, baseline_end);
        end = first_from(above, gene, start, baseline_end);
        // A tested group ties with itself and the reference only, so its runs are by group too.
        if (index == baseline_end || before != entry) {
            int own_end = run_end(entry + uvec2(0u, 1u), gene, index, n_entries);
            run = ivec2(own_end - index, end - start);
        }
    }
    uint zeros_below = entry.x > SIGN ? n_baseline - uint(baseline_end) : 0u;
    return uvec3(uint(start + end) + 2u * zeros_below, run);
}

void main() {
    ivec2 own = own_texel();
    uvec3 first = rank(own.x, 2 * own.y);
    uvec3 second = rank(own.x, 2 * own.y + 1);
    placements = uvec2(first.x, second.x);
    runs = uvec4(first.yz, second.yz);
}
