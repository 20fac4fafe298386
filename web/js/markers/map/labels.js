// Puts each group's label in the nearest free space, with a line to the group.
import { d3, textWidth } from "../figures/frame.js";

// Space is judged in squares of this many pixels.
const SQUARE = 3;
const HEIGHT = 15;
const DIRECTIONS = d3.range(32).map((turn) => (turn * Math.PI) / 16);
// What it costs to cover a square with cells in it, and to cross one, in pixels of distance.
const [COVERING, CROSSING] = [60, 2];

/** Return each group's number on the map, or null for one that goes by its name there. */
export function numbersOf(groups) {
  const lengths = groups.map(({ name }) => name.length);
  const isCrowded = d3.max(lengths) > 18 || d3.sum(lengths) > 150;
  if (!isCrowded || !groups.some(({ anchor }) => anchor)) return groups.map(() => null);
  // Clusters that still have numbers for names keep them.
  const taken = new Set(groups.map(({ name }) => name).filter((name) => /^\d+$/.test(name)));
  let number = 0;
  return groups.map(({ name }) => {
    if (taken.has(name)) return null;
    do number++;
    while (taken.has(String(number)));
    return number;
  });
}

/** Return the groups' labels and lines as an SVG group. */
export function labelsOf(groups, dots, frame, theme) {
  const space = spaceOf(dots, frame, groups.length + 1);
  const layer = d3.create("svg:g").attr("font-size", 12).attr("font-weight", 600);
  const numbers = numbersOf(groups);
  groups.forEach(({ name, anchor }, index) => {
    if (!anchor) return;
    const from = [frame.left + frame.scale * anchor[0], frame.top - frame.scale * anchor[1]];
    if (from[0] < 0 || from[1] < 0 || from[0] > frame.width || from[1] > frame.height) return;
    const text = String(numbers[index] ?? name);
    const found = space.take(from, textWidth(text) + 6 + 2 * frame.radius, index + 1);
    if (!found) return;
    const [[x, y], line] = found;
    layer
      .append("path")
      .attr("d", `M${line.join("L")}`)
      .attr("stroke", theme.ink)
      .attr("stroke-width", 0.7);
    layer
      .append("text")
      .attr("x", x)
      .attr("y", y + 4)
      .attr("text-anchor", "middle")
      .attr("fill", theme.ink)
      .text(text);
  });
  return layer.node();
}

function spaceOf({ x, y, shades }, { width, height, left, top, scale, radius }, nShades) {
  const [columns, rows] = [width, height].map((side) => Math.ceil(side / SQUARE));
  const squareAt = (a, b) => Math.floor(b / SQUARE) * columns + Math.floor(a / SQUARE);
  // The shade that lies on top in each square, or -1.
  const owners = new Int32Array(columns * rows).fill(-1);
  for (let dot = 0; dot < x.length; dot++) {
    const a = left + scale * x[dot];
    const b = top - scale * y[dot];
    if (a >= 0 && b >= 0 && a < width && b < height) owners[squareAt(a, b)] = shades[dot] % nShades;
  }
  // A dot reaches beyond the square of its centre.
  const tall = HEIGHT + 2 * radius;
  const [LABEL, LINE] = [nShades, nShades + 1];

  function squaresIn([a, b], across) {
    const squares = [];
    for (let down = -tall / 2; down <= tall / 2; down += SQUARE) {
      const last = squareAt(a + across / 2, b + down);
      for (let square = squareAt(a - across / 2, b + down); square <= last; square++)
        squares.push(square);
    }
    return squares;
  }

  /** A label's line starts where the ray from the anchor last touched the label's own group. */
  function bestAlong(from, angle, across, shade, toBeat) {
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const at = (distance) => [from[0] + cos * distance, from[1] + sin * distance];
    const toCentre = Math.min(across / 2 / Math.abs(cos), tall / 2 / Math.abs(sin));
    let [best, start, crossed] = [{ cost: toBeat }, 0, 0];
    for (let distance = SQUARE; distance / 4 < best.cost; distance += SQUARE) {
      const owner = owners[squareAt(...at(distance))];
      const [a, b] = at(distance + toCentre);
      const isInside =
        Math.abs(a - width / 2) < (width - across) / 2 - 2 &&
        Math.abs(b - height / 2) < (height - tall) / 2 - 2;
      if (owner === LABEL || owner === undefined || distance > width) break;
      if (owner === shade) [start, crossed] = [distance, 0];
      else if (owner >= 0) crossed += owner === LINE ? 10 : 1;
      let cost = distance / 4 + (distance - start) + CROSSING * crossed;
      if (!isInside || distance - start < 3 * SQUARE || cost >= best.cost) continue;
      for (const square of squaresIn([a, b], across)) {
        if (owners[square] >= 0) cost += owners[square] >= LABEL ? Infinity : COVERING;
      }
      if (cost < best.cost) best = { cost, centre: [a, b], line: [at(start), at(distance)] };
    }
    return best;
  }

  return {
    /** Return the centre and the line of the best place for a label, which is then taken. */
    take(from, across, shade) {
      let best = { cost: Infinity };
      for (const angle of DIRECTIONS) {
        const found = bestAlong(from, angle, across, shade, best.cost);
        if (found.centre) best = found;
      }
      if (!best.centre) return null;
      for (const point of d3.quantize((t) => [...d3.interpolate(...best.line)(t)], 60))
        owners[squareAt(...point)] = LINE;
      for (const square of squaresIn(best.centre, across)) owners[square] = LABEL;
      return [best.centre, best.line.map((point) => point.map((n) => n.toFixed(1)))];
    },
  };
}
