// Transposing, step 1: each entry adds its bit to the tile's marks.

#import markers/webgl2/block

const uint INFINITE = 0x7f800000u;

uniform uint sides;

void main() {
    hold_back();
    Entry entry;
    if (read_entry(entry)) {
        uint kind = takes_part(entry) ? min(entry.group, sides - 1u) : 2u;
        uvec3 marks = uvec3(equal(uvec3(kind), uvec3(0u, 1u, 2u))) * entry.mark;
        send(entry.word, uvec4(marks, (entry.bits & INFINITE) == INFINITE));
    }
}
