// What the figures share. Each is one SVG with its title and legends, so that an export is whole.
import "../../../vendor/d3/d3.min.js";
import "../../../vendor/plot/plot.umd.min.js";

export const { d3, Plot } = globalThis;
export const TITLE_HEIGHT = 58;
export const CAPTION_HEIGHT = 30;
export const NARROW = 560;
const FONT = "Inter, Helvetica, Arial, sans-serif";
const LONGEST_NAME = 32;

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
ruler.font = `600 12px ${FONT}`;
export const textWidth = (text) => ruler.measureText(text).width;

/** Return the names cut to suit a figure this wide, and the width of the longest. */
export function fitNames(names, width) {
  const most = width < NARROW ? LONGEST_NAME / 2 : LONGEST_NAME;
  const cut = names.map((name) => (name.length > most ? `${name.slice(0, most - 1)}…` : name));
  return [cut, d3.max(cut, textWidth) ?? 0];
}

/** `Plot.plot` on the theme's paper, under the figure's title. */
export function titledPlot({ title, subtitle }, theme, options) {
  const style = { fontFamily: FONT, fontSize: "12px", color: theme.ink, maxWidth: "none" };
  const plot = Plot.plot({ style, ariaLabel: title, marginTop: TITLE_HEIGHT, ...options });
  plot.style.setProperty("--plot-background", theme.paper);
  const svg = d3.select(plot).attr("role", "img");
  // Plot labels its marks "cell" or "dot", and ARIA allows a label only with a role.
  svg.selectAll("[aria-label]").attr("role", "group");
  svg.insert("rect", "*").attr("width", "100%").attr("height", "100%").attr("fill", theme.paper);
  write(svg, title, 16, 22).attr("font-size", 16).attr("font-weight", 650);
  const fitting = (12 * (options.width - 16)) / textWidth(subtitle);
  write(svg, subtitle, 16, 41)
    .attr("fill", theme.soft)
    .attr("font-size", Math.max(9, Math.min(12, fitting)));
  return plot;
}

/** Lengthen a plot by a caption in small print, of as many lines as it needs. */
export function captioned(plot, caption, theme) {
  const svg = d3.select(plot);
  const [width, top] = [Number(svg.attr("width")), Number(svg.attr("height"))];
  const lines = [];
  for (const word of caption.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && (textWidth(longer) * 10) / 12 < width - 32)
      lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  lines.forEach((line, index) => {
    write(svg, line, 16, top + 20 + 13 * index)
      .attr("fill", theme.soft)
      .attr("font-size", 10);
  });
  const height = top + Math.max(CAPTION_HEIGHT, 16 + 13 * lines.length);
  svg.attr("height", height).attr("viewBox", `0 0 ${width} ${height}`);
  return plot;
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

/** Add the theme's ramp as a legend, with the words for its two ends. */
export function colourBar(plot, theme, { x, y, title, ends }) {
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
    .attr("fill", (step) => theme.ramp(step / (steps - 1)));
  write(bar, ends[0], 0, 33).attr("fill", theme.soft);
  write(bar, ends[1], length, 33, "end").attr("fill", theme.soft);
}
