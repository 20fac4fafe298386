import { clamp, d3, groupColour, Plot, TITLE_HEIGHT, titledPlot, write } from "./frame.js";
import { rowNames } from "./row-names.js";

const MARGIN_BOTTOM = 46;
const HALF_WIDTH = 0.44;

export function draw(data, { width, height, theme, isSaved, group }) {
  const names = rowNames(data.rows, width);
  const rows = data.rows.map((row, y) => ({ ...row, y }));
  const margins = TITLE_HEIGHT + 8 + MARGIN_BOTTOM;
  const down = Math.max(
    clamp((height - margins) / rows.length, 22, isSaved ? 48 : 90),
    names.leastHeight,
  );
  const order = [...new Set(rows.map(({ name }) => name))];
  // Colours that repeat would suggest that those rows belong together.
  const isColoured = order.length <= theme.groups.length;
  const colour = (y) => groupColour(theme, isColoured ? order.indexOf(rows[y].name) : 0);
  const size = { width: Math.min(width, 820), height: margins + down * rows.length };
  const violin = (outline, y) =>
    Plot.areaY(outline, {
      x: ([value]) => value,
      y1: ([, wide]) => y - wide * HALF_WIDTH,
      y2: ([, wide]) => y + wide * HALF_WIDTH,
      fill: colour(y),
      fillOpacity: 0.7,
      stroke: colour(y),
      strokeWidth: 0.75,
    });
  const plot = titledPlot(data, theme, {
    ...size,
    marginTop: TITLE_HEIGHT + 8,
    marginLeft: names.width,
    marginRight: data.has_shares ? 116 : 72,
    marginBottom: MARGIN_BOTTOM,
    x: {
      domain: data.domain,
      insetLeft: 6,
      label: data.unit,
      labelAnchor: "center",
      labelArrow: "none",
      line: true,
      grid: true,
      ticks: size.width / 110,
    },
    y: { domain: [rows.length - 0.5, -0.5], axis: null },
    marks: [
      ...data.violins.map(violin),
      Plot.ruleY(rows, { y: "y", x1: "q1", x2: "q3", strokeWidth: 3.5 }),
      Plot.dot(rows, { y: "y", x: "median", r: 3, fill: theme.paper, stroke: theme.ink }),
    ],
  });
  const svg = d3.select(plot);
  const middleOf = plot.scale("y").apply;
  names.draw(plot, { middleOf, rowHeight: down, right: size.width - 16, theme, group });
  function column(title, x, spell) {
    const texts = svg.append("g").attr("fill", theme.soft);
    write(texts, title, x, TITLE_HEIGHT + 4, "end");
    for (const row of rows) write(texts, spell(row), x, middleOf(row.y) + 4, "end");
  }
  column("Cells", size.width - 16, ({ cells }) => d3.format(",")(cells));
  if (data.has_shares) column("Expressing", size.width - 72, (row) => d3.format(".0%")(row.pct_nz));
  return plot;
}
