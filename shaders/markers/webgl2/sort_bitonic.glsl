// Stage 2, bitonic sort: one pass of the network, between two ping-pong stacks.
//
// Two steps in a row mix texels only in fours. A fragment reads such a four and draws it into the
// four layers of the stack, so a pass reads each texel once.

#import markers/webgl2/layout

// The merge that is under way leaves sorted runs of 2^log_run texels.
uniform int log_run;
// This pass takes `n_steps` steps, two at most, and ends with the one between texels that are
// 2^log_stride apart. If they are neighbours, it also takes the merge's last, within a texel.
uniform int log_stride;
uniform int n_steps;
// The `layer_bit` of the stack that is drawn. Its two bits include those of the steps.
uniform int next_layer_bit;

layout(location = 0) out uvec4 first;
layout(location = 1) out uvec4 second;
layout(location = 2) out uvec4 third;
layout(location = 3) out uvec4 fourth;

bool descends_at(int texel) {
    return (texel >> log_run & 1) == 1;
}

uvec4 ordered(uvec2 a, uvec2 b, bool descends) {
    uvec2 side = min(uvec2(a.y, b.y), sides - 1u);
    bool is_in_order = side.x == side.y ? precedes(a, b) : side.x < side.y;
    return is_in_order == descends ? uvec4(b, a) : uvec4(a, b);
}

// `a` is the earlier of the two, at `texel`.
void exchange(inout uvec4 a, inout uvec4 b, int texel) {
    uvec4 left = ordered(a.xy, b.xy, descends_at(texel));
    uvec4 right = ordered(a.zw, b.zw, descends_at(texel));
    a = uvec4(left.xy, right.xy);
    b = uvec4(left.zw, right.zw);
}

bool takes_step(int bit) {
    return log_stride <= bit && bit < log_stride + n_steps;
}

void main() {
    ivec2 own = own_texel_in_stack(next_layer_bit);
    // Padding starts at the end and never leaves its run, so many runs hold nothing else.
    if (2 * (own.y >> log_run << log_run) >= item(genes, own.x).y) {
        first = second = third = fourth = uvec4(PADDING, PADDING);
        return;
    }
    ivec4 at = own.y + (ivec4(0, 1, 2, 3) << next_layer_bit);
    uvec4 a = pair_at(own.x, at.x);
    uvec4 b = pair_at(own.x, at.y);
    uvec4 c = pair_at(own.x, at.z);
    uvec4 d = pair_at(own.x, at.w);
    if (takes_step(next_layer_bit + 1)) {
        exchange(a, c, at.x);
        exchange(b, d, at.y);
    }
    if (takes_step(next_layer_bit)) {
        exchange(a, b, at.x);
        exchange(c, d, at.z);
    }
    if (log_stride == 0) {
        a = ordered(a.xy, a.zw, descends_at(at.x));
        b = ordered(b.xy, b.zw, descends_at(at.y));
        c = ordered(c.xy, c.zw, descends_at(at.z));
        d = ordered(d.xy, d.zw, descends_at(at.w));
    }
    first = a;
    second = b;
    third = c;
    fourth = d;
}
