// How the WebGL2 kernels cut up windows. Rows run along the query and columns along the target.
//
// A window is cut into strips of HEIGHT rows, and a strip into blocks of WIDTH columns. The strips
// of all windows lie end to end, and on anti-diagonal d a window's strip s is at its block d - s.

#import alignment/exact/webgl2/lines
#constants alignment/exact/webgpu/window int STOP DIAGONAL DELETION INSERTION OPENS_DELETION OPENS_INSERTION
#constants alignment/exact/webgpu/window int MOVE_BITS CELL_BITS

// A texel holds HEIGHT fields of 8, 16 or 32 bits, and WIDTH is half of HEIGHT.
const int HEIGHT = 16;
const int WIDTH = 8;
const int FIELD_BITS = 128 / HEIGHT;

// Four texels each: the fields of window.wgsl's Window.
uniform isampler2D windows;

struct Window {
    // Where its first row and column are among the tokens, and in the matrix.
    ivec2 tokens;
    ivec2 corner;
    ivec2 size;
    int blocked_start;
    int blocked_stride;
    int n_blocked;
    int first_strip;
    int cut_score;
    ivec2 margin;
};

Window window_at(int ix) {
    ivec4 a = texel(windows, 4 * ix);
    ivec4 b = texel(windows, 4 * ix + 1);
    ivec4 c = texel(windows, 4 * ix + 2);
    ivec4 d = texel(windows, 4 * ix + 3);
    return Window(a.xy + a.zw, a.zw, b.xy, b.z, b.w, c.x, c.y, d.y, d.zw);
}

// A block's directions, column after column, fill this many texels, or a part of one.
const int CELLS_PER_WORD = 32 / CELL_BITS;
const int CELLS_PER_TEXEL = 4 * CELLS_PER_WORD;
const int DIRECTION_TEXELS = 4;
