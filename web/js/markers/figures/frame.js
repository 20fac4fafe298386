// What the figures share. Each is one SVG with its title and legends, so that an export is whole.
import "../../../vendor/d3/d3.min.js";
import "../../../vendor/plot/plot.umd.min.js";

export const { d3, Plot } = globalThis;
export const TITLE_HEIGHT = 58;
export const LINE = 14;
const TITLE_LINE = 20;
export const NARROW = 560;
const FONT = "Inter, Helvetica, Arial, sans-serif";

// Okabe and Ito's six colours, then six that stay apart from them under simulated colour blindness.
// Groups are also named or numbered wherever they appear.
const hues = (list) => list.split(" ").map((hex) => `#${hex}`);
export const LIGHT = {
  paper: "#ffffff",
  ink: "#17212e",
  soft: "#556274",
  faint: "#c9d0d9",
  wash: "#eaf2fc",
  higher: "#d55e00",
  lower: "#0072b2",
  groups: hues(
    "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 332288 999933 882255 553311 88aa66 553377",
  ),
  ramp: d3.interpolateRgbBasis(["#dfe4ea", "#9ebcda", "#8c6bb1", "#88419d", "#4d004b"]),
};
export const DARK = {
  paper: "#171e27",
  ink: "#e6ebf2",
  soft: "#9fadbf",
  faint: "#4a5768",
  wash: "#1f3550",
  higher: "#f5924a",
  lower: "#56b4e9",
  groups: hues(
    "3d8fd6 e69f00 1fb98c cc79a7 99ddff ee6f2d ccee88 aa44aa ffdd55 886644 11ffbb aaaa66",
  ),
  ramp: d3.interpolateRgbBasis(["#364152", "#3b528b", "#21918c", "#5ec962", "#fde725"]),
};

export const groupColour = (theme, index) => theme.groups[index % theme.groups.length];

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export function textWidth(text, weight = 600) {
  ruler.font = `${weight} 12px ${FONT}`;
  return ruler.measureText(text).width;
}

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** Break text into lines of at most `width`, between words where it can. */
export function wrap(text, width, { size = 12, weight = 400 } = {}) {
  const fits = (line) => (textWidth(line.trimEnd(), weight) * size) / 12 <= width;
  const words = text.split(/(?<=[\s_/])/).flatMap((word) => (fits(word) ? word : [...word]));
  const lines = [];
  for (const word of words) {
    if (lines.length && fits(lines.at(-1) + word)) lines[lines.length - 1] += word;
    else lines.push(word);
  }
  return lines;
}

/** `Plot.plot` on the theme's paper, under the figure's title. Long titles make it taller. */
export function titledPlot({ title, subtitle }, theme, options) {
  const style = { fontFamily: FONT, fontSize: "12px", color: theme.ink, maxWidth: "none" };
  const plot = Plot.plot({ style, ariaLabel: title, marginTop: TITLE_HEIGHT, ...options });
  plot.style.setProperty("--plot-background", theme.paper);
  const svg = d3.select(plot).attr("role", "img");
  // Plot labels its marks "cell" or "dot", and ARIA allows a label only with a role.
  svg.selectAll("[aria-label]").attr("role", "group");
  svg.insert("rect", "*").attr("fill", theme.paper);
  const { titles, subtitles, extra } = titleLines({ title, subtitle }, options.width);
  writeLines(svg, titles, 16, 22 - extra, { step: TITLE_LINE })
    .attr("font-size", 16)
    .attr("font-weight", 650);
  writeLines(svg, subtitles, 16, 21 - extra + TITLE_LINE * titles.length).attr("fill", theme.soft);
  return grow(plot, extra, 0);
}

/** Return a figure's title and subtitle as lines, and their height beyond `TITLE_HEIGHT`. */
export function titleLines({ title, subtitle }, width) {
  const [titles, subtitles] = [
    wrap(title, width - 32, { size: 16, weight: 650 }),
    wrap(subtitle, width - 32),
  ];
  const extra = TITLE_LINE * (titles.length - 1) + LINE * (subtitles.length - 1);
  return { titles, subtitles, extra };
}

/** Lengthen a plot by a caption in small print. Each of its paragraphs starts a line. */
export function captioned(plot, caption, theme) {
  const { y, width, height } = plot.viewBox.baseVal;
  const lines = caption
    .split("\n")
    .flatMap((paragraph) => wrap(paragraph, width - 32, { size: 10 }));
  writeLines(d3.select(plot), lines, 16, y + height + 16, { step: 13 })
    .attr("fill", theme.soft)
    .attr("font-size", 10);
  return grow(plot, 0, 16 + 13 * lines.length);
}

function grow(plot, above, below) {
  const box = plot.viewBox.baseVal;
  const [y, width, height] = [
    box.y - above,
    Math.ceil(box.width),
    Math.ceil(box.height + above + below),
  ];
  const svg = d3.select(plot).attr("viewBox", `0 ${y} ${width} ${height}`);
  svg.attr("width", width).attr("height", height);
  svg.select("rect").attr("y", y).attr("width", width).attr("height", height);
  return plot;
}

/** Write one text of several lines, the first at `y`. */
export function writeLines(parent, lines, x, y, { anchor = "start", step = LINE } = {}) {
  const text = parent.append("text").attr("text-anchor", anchor);
  text
    .selectAll("tspan")
    .data(lines)
    .join("tspan")
    .attr("x", x)
    .attr("y", (_, index) => y + index * step)
    .text(String);
  return text;
}

export function write(parent, text, x, y, anchor = "start") {
  return parent.append("text").attr("x", x).attr("y", y).attr("text-anchor", anchor).text(text);
}

/** A mark of [x, y] points as one path, which stays quick where a circle each would not. */
export function cloud(points, colour, radius, opacity = 1) {
  return (_, { x, y }) =>
    d3
      .create("svg:path")
      .attr("d", points.map(([a, b]) => `M${x(a).toFixed(1)} ${y(b).toFixed(1)}h.01`).join(""))
      .attr("stroke", colour)
      .attr("stroke-width", 2 * radius)
      .attr("stroke-opacity", opacity)
      .attr("stroke-linecap", "round")
      .node();
}

/** Add a ramp as a legend, with the words for its two ends. */
export function colourBar(plot, theme, { x, y, title, ends, ramp = theme.ramp }) {
  const [steps, length] = [40, 120];
  const bar = d3.select(plot).append("g").attr("transform", `translate(${x} ${y})`);
  write(bar, title, 0, 0);
  bar
    .selectAll("rect")
    .data(d3.range(steps))
    .join("rect")
    .attr("x", (step) => (step * length) / steps)
    .attr("y", 8)
    .attr("width", length / steps + 0.5)
    .attr("height", 10)
    .attr("fill", (step) => ramp(step / (steps - 1)));
  write(bar, ends[0], 0, 33).attr("fill", theme.soft);
  write(bar, ends[1], length, 33, "end").attr("fill", theme.soft);
}
