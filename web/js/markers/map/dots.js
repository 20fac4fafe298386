// Turns Python's places and shades into dots in the order of painting, and fits them to a frame.
import { d3, LIGHT } from "../figures/frame.js";

// Stepping through the cells by a prime mixes them, so that no sample is painted over the others.
const STRIDE = 15_485_863;
const FADE = 0.7;
const MARGIN = 1.14;

// These follow a theme's twelve. Each is the furthest from those before it, as in Glasbey's method.
const MORE_COLOURS = {
  light:
    "004444 225500 9977ff ffaa99 00ee77 ee1155 22dddd 887766 ddbbff aadd11 bb22bb 990000 " +
    "779999 ddcc99 665566 ff77ff aaddbb 00aa00 8888aa ff1199 0055dd 886622 995555 557755",
  dark:
    "ffdddd 228800 ee0055 ccbbff 779999 5566ee cceedd ff9999 11eeee ff77ff 00cc44 447755 " +
    "8877aa dd0088 aa8888 ffbb88 777700 00aacc 88bb00 aa5555 99cc99 007788 cc2211 ffbbee",
};

export function paletteOf({ groups, ramp }, theme) {
  const more = MORE_COLOURS[theme === LIGHT ? "light" : "dark"].split(" ");
  const hues = [...theme.groups, ...more.map((hex) => `#${hex}`)];
  const colours = groups
    ? groups.map(({ colour }) => hues[colour % hues.length])
    : d3.quantize(theme.ramp, ramp.steps);
  return [theme.faint, ...colours].map((colour) => d3.rgb(colour));
}

/** With `isPicked`, the other cells fade and go beneath. So do low levels, and cells with none. */
export function dotsOf({ places }, colouring, theme, isPicked = null) {
  const { shades, ramp } = colouring;
  const plain = paletteOf(colouring, theme);
  const faded = plain.map((colour) => d3.rgb(d3.interpolateRgb(colour, theme.paper)(FADE)));
  const depth = ramp ? plain.length : 2;
  const isFaded = (cell) => isPicked !== null && !isPicked[cell];
  const layerOf = (cell) => Math.min(shades[cell], depth - 1) + (isFaded(cell) ? 0 : depth);
  const isPlaced = (cell) => !Number.isNaN(places[2 * cell]);

  const starts = new Uint32Array(2 * depth + 1);
  for (let cell = 0; cell < shades.length; cell++) if (isPlaced(cell)) starts[layerOf(cell) + 1]++;
  for (let layer = 1; layer < starts.length; layer++) starts[layer] += starts[layer - 1];
  const count = starts.at(-1);
  const dots = {
    x: new Float32Array(count),
    y: new Float32Array(count),
    shades: new Uint16Array(count),
    palette: isPicked ? [...plain, ...faded] : plain,
  };
  for (let step = 0, cell = 0; step < shades.length; step++) {
    cell = (cell + STRIDE) % shades.length;
    if (!isPlaced(cell)) continue;
    const dot = starts[layerOf(cell)]++;
    dots.x[dot] = places[2 * cell];
    dots.y[dot] = places[2 * cell + 1];
    dots.shades[dot] = shades[cell] + (isFaded(cell) ? plain.length : 0);
  }
  return dots;
}

/** Fit a layout to a size in pixels, with one scale for both axes, under a d3 zoom transform. */
export function frameOf({ reach, places }, width, height, { k, x, y } = d3.zoomIdentity) {
  const whole = Math.min(width / reach[0], height / reach[1]) / 2 / MARGIN;
  const crowded = (0.45 * whole * k) / Math.sqrt(places.length / 2);
  return {
    width,
    height,
    left: x + (k * width) / 2,
    top: y + (k * height) / 2,
    scale: whole * k,
    radius: Math.max(0.6, Math.min(3.2, crowded)),
  };
}
