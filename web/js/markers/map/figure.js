// The map as a figure for a paper: all cells, on white, with a key and no selection.
import { el } from "../../ui/element.js";
import { captioned, colourBar, d3, LIGHT, textWidth, titledPlot, write } from "../figures/frame.js";
import { dotsOf, frameOf, paletteOf } from "./dots.js";
import { labelsOf, numbersOf } from "./labels.js";
import { paint } from "./pixel-painter.js";

const [LEFT, TOP, SIDE, LINE] = [38, 58, 600, 18];
// The dots are a picture of this many pixels to a point, since no editor opens 500,000 shapes.
const DENSITY = 4;
const MOST_IN_KEY = 100;

export function figureOf(layout, colouring) {
  const [across, down] = layout.reach.map((reach) => SIDE * Math.max(0.7, reach));
  const frame = frameOf(layout, Math.round(across), Math.round(down));
  const key = d3
    .create("svg:g")
    .attr("transform", `translate(${LEFT + frame.width + 20} ${TOP + 12})`);
  const [keyWidth, keyHeight] = (colouring.groups ? groupKey : rampKey)(
    key,
    colouring,
    frame.height,
  );
  const plot = titledPlot({ title: colouring.title, subtitle: layout.tally }, LIGHT, {
    width: Math.ceil(
      Math.max(LEFT + frame.width + keyWidth + 36, 1.4 * textWidth(colouring.title) + 32),
    ),
    height: TOP + Math.max(frame.height + 26, keyHeight),
  });
  const map = d3.select(plot).append("g").attr("transform", `translate(${LEFT} ${TOP})`);
  const [dots, canvas] = [dotsOf(layout, colouring, LIGHT), el("canvas")];
  paint(canvas, dots, frame, DENSITY);
  const sized = (tag) => map.append(tag).attr("width", frame.width).attr("height", frame.height);
  sized("image").attr("xlink:href", canvas.toDataURL());
  sized("rect").attr("fill", "none").attr("stroke", LIGHT.faint);
  if (colouring.groups) map.node().append(labelsOf(colouring.groups, dots, frame, LIGHT));
  write(map, `${layout.axis} 1`, frame.width / 2, frame.height + 19, "middle");
  write(map, `${layout.axis} 2`, -frame.height / 2, -10, "middle").attr("transform", "rotate(-90)");
  plot.append(key.node());
  return captioned(plot, `${colouring.subject}. ${noteOn(colouring)}`, LIGHT);
}

function noteOn({ groups }) {
  if (!groups) return "Cells with higher values are drawn on top.";
  const isPartial = new Set(groups.map(({ anchor }) => anchor === null)).size > 1;
  const mixed = isPartial ? " Groups that are mixed with others are marked only in the key." : "";
  return groups.length ? `The key gives each group’s cells in brackets.${mixed}` : "";
}

function swatch(key, colour, x, y) {
  key
    .append("circle")
    .attr("cx", x + 5)
    .attr("cy", y - 4)
    .attr("r", 5.5)
    .attr("fill", colour);
}

/** Each of these draws a key, and returns its width and height. */
function groupKey(key, colouring, room) {
  const { groups, n_missing } = colouring;
  const [faint, ...colours] = paletteOf(colouring, LIGHT);
  const numbers = numbersOf(groups);
  const entries = groups.slice(0, MOST_IN_KEY).map(({ name, size }, index) => {
    return {
      text: `${name} (${size.toLocaleString("en")})`,
      colour: colours[index],
      number: numbers[index],
    };
  });
  if (groups.length > MOST_IN_KEY)
    entries.push({ text: `and ${groups.length - MOST_IN_KEY} more groups` });
  if (n_missing && groups.length)
    entries.push({ text: `No label (${n_missing.toLocaleString("en")})`, colour: faint });
  const perColumn = Math.max(Math.floor(room / LINE), 34);
  const indent = numbers.some(Boolean) ? 40 : 18;
  let x = 0;
  for (let first = 0; first < entries.length; first += perColumn) {
    const column = entries.slice(first, first + perColumn);
    column.forEach(({ text, colour, number }, row) => {
      if (colour) swatch(key, colour, x, row * LINE);
      if (number) write(key, number, x + 33, row * LINE, "end").attr("font-weight", 600);
      write(key, text, x + indent, row * LINE);
    });
    x += indent + d3.max(column, ({ text }) => textWidth(text)) + 8;
  }
  return [x, Math.min(entries.length, perColumn) * LINE + 12];
}

function rampKey(key, { ramp, n_missing }) {
  const ends = ramp.ends.map(d3.format(",.3~r"));
  colourBar(key.node(), LIGHT, { x: 0, y: 0, title: ramp.unit, ends });
  if (n_missing) {
    swatch(key, LIGHT.faint, 0, 60);
    write(key, "No value", 18, 60);
  }
  return [Math.max(120, textWidth(ramp.unit)), 80];
}
