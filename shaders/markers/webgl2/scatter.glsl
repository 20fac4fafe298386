// Transposing, step 4: each non-zero goes to its place in one page of the list by gene.

#import markers/webgl2/block

uniform sampler2D marks;
uniform usampler2D offsets;
uniform uint page_start;
uniform uint page_length;

void main() {
    hold_back();
    Entry entry;
    if (read_entry(entry) && takes_part(entry)) {
        uvec4 before = bits_in(bytes_of(item(marks, entry.word)) & (entry.mark - 1u));
        uint index = item(offsets, entry.word).x + before.x + before.y - page_start;
        if (index < page_length) {
            send(int(index), uvec4(entry.bits, entry.group, 0u, 0u));
        }
    }
}
