// Copies what chosen strips have just written, before a later anti-diagonal overwrites it.

#import alignment/exact/webgl2/lines

// The picks that this draw does.
uniform int first;
uniform int end;
// Each pick's strip.
uniform isampler2D strips;
uniform isampler2D last0;
uniform isampler2D last1;
uniform isampler2D last2;
uniform isampler2D last3;

layout(location = 0) out ivec4 out0;
layout(location = 1) out ivec4 out1;
layout(location = 2) out ivec4 out2;
layout(location = 3) out ivec4 out3;

void main() {
    int pick = own_index();
    if (pick < first || pick >= end) discard;
    int strip = texel(strips, pick >> 2)[pick & 3];
    out0 = texel(last0, strip);
    out1 = texel(last1, strip);
    out2 = texel(last2, strip);
    out3 = texel(last3, strip);
}
