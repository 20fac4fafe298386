// Stage 4, masked reduction, one level of the tree: each record is the sum of up to FAN_IN parts.

#import markers/webgl2/sums

const int FAN_IN = 16;

uniform usampler2D part_sums;
uniform usampler2D part_tallies;
uniform int n_parts_before;

void main() {
    ivec3 own = own_record();
    sums = tallies = uvec4(0u);
    int end = min((own.y + 1) * FAN_IN, n_parts_before);
    // The record holds its parts before `part`.
    for (int part = own.y * FAN_IN; part < end; part++) {
        int index = (own.x * n_parts_before + part) * n_rows + own.z;
        add_to_record(item(part_sums, index), item(part_tallies, index));
    }
}
