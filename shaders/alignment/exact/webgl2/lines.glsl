// Lists of texels, in lines of 2^line_bits. Those of shared/list.glsl take a division a fetch,
// and a block makes too many fetches for that.

uniform int line_bits;

ivec4 texel(isampler2D list, int index) {
    return texelFetch(list, ivec2(index & ((1 << line_bits) - 1), index >> line_bits), 0);
}

// The item that this fragment draws.
int own_index() {
    return (int(gl_FragCoord.y) << line_bits) + int(gl_FragCoord.x);
}
