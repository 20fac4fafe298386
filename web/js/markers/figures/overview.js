import { clamp, d3, Plot, TITLE_HEIGHT, titledPlot, write } from "./frame.js";
import { rowNames } from "./row-names.js";

const [MARGIN_TOP, MARGIN_BOTTOM, MARGIN_RIGHT] = [TITLE_HEIGHT + 16, 44, 84];
const count = d3.format(",");

export function draw(data, { width, height, theme, isSaved }) {
  const rows = data.rows.map((row, y) => ({ ...row, y, name: row.within }));
  const names = rowNames(rows, width);
  const room = (height - MARGIN_TOP - MARGIN_BOTTOM) / rows.length;
  const down = Math.max(isSaved ? 24 : clamp(room, 20, 40), names.leastHeight);
  const size = {
    width: Math.min(width, 820),
    height: MARGIN_TOP + down * rows.length + MARGIN_BOTTOM,
  };
  const most = d3.max(rows, (row) => Math.max(row.up, row.down, 1));
  const bars = (key, sign, fill) => {
    const at = { y: "y", x: (row) => sign * row[key] };
    const label = { text: (row) => count(row[key]), textAnchor: sign < 0 ? "end" : "start" };
    return [
      Plot.barX(rows, { ...at, fill, insetTop: down / 6, insetBottom: down / 6 }),
      Plot.text(rows, { ...at, ...label, dx: sign * 6 }),
    ];
  };
  const plot = titledPlot(data, theme, {
    ...size,
    marginTop: MARGIN_TOP,
    marginBottom: MARGIN_BOTTOM,
    marginLeft: names.width,
    marginRight: MARGIN_RIGHT,
    x: {
      domain: [-most, most],
      inset: 42,
      ticks: d3.ticks(-most, most, (size.width - names.width) / 110).filter(Number.isInteger),
      tickFormat: (x) => count(Math.abs(x)),
      label: "Genes",
      labelAnchor: "center",
      labelArrow: "none",
      line: true,
    },
    y: { type: "band", domain: d3.range(rows.length), padding: 0, round: false, axis: null },
    marks: [
      bars("down", -1, theme.lower),
      bars("up", 1, theme.higher),
      Plot.ruleX([0], { stroke: theme.soft }),
      Plot.text(rows, {
        y: "y",
        text: ({ tested }) => count(tested),
        frameAnchor: "right",
        dx: MARGIN_RIGHT - 16,
        fill: theme.soft,
      }),
    ],
  });
  const svg = d3.select(plot);
  const middleOf = (row) => MARGIN_TOP + down * (row + 0.5);
  names.draw(plot, { middleOf });
  const [zero, y] = [plot.scale("x").apply(0), MARGIN_TOP - 6];
  write(svg, "Lower", zero - 6, y, "end")
    .attr("fill", theme.lower)
    .attr("font-weight", 600);
  write(svg, "Higher", zero + 6, y)
    .attr("fill", theme.higher)
    .attr("font-weight", 600);
  write(svg, "Tested", size.width - 16, y, "end").attr("fill", theme.soft);
  if (isSaved) return plot;
  svg
    .append("g")
    .selectAll("rect")
    .data(rows)
    .join("rect")
    .attr("data-within", ({ within }) => within)
    .attr("y", (row) => middleOf(row.y) - down / 2)
    .attr("width", size.width)
    .attr("height", down)
    .append("title")
    .text(({ within }) => `Open ${within}`);
  return plot;
}
