import { d3, fitNames, groupColour, Plot, TITLE_HEIGHT, titledPlot, write } from "./frame.js";

const MARGIN_BOTTOM = 46;
const HALF_WIDTH = 0.44;

export function draw(data, { width, height, theme, group }) {
  const [names, nameWidth] = fitNames(
    data.rows.map((row) => row.group),
    width,
  );
  const rows = data.rows.map((row, y) => ({ ...row, y }));
  const margins = TITLE_HEIGHT + 8 + MARGIN_BOTTOM;
  const down = Math.max(20, Math.min((height - margins) / rows.length, 90));
  const size = { width: Math.min(width, 820), height: margins + down * rows.length };
  const violin = (outline, y) =>
    Plot.areaY(outline, {
      x: ([value]) => value,
      y1: ([, wide]) => y - wide * HALF_WIDTH,
      y2: ([, wide]) => y + wide * HALF_WIDTH,
      fill: groupColour(theme, y),
      fillOpacity: 0.7,
      stroke: groupColour(theme, y),
      strokeWidth: 0.75,
    });
  const plot = titledPlot(data, theme, {
    ...size,
    marginTop: TITLE_HEIGHT + 8,
    marginLeft: nameWidth + 28,
    marginRight: 64,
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
    y: { domain: [rows.length - 0.4, -0.5], axis: null },
    marks: [
      ...data.violins.map(violin),
      Plot.ruleY(rows, { y: "y", x1: "q1", x2: "q3", strokeWidth: 3.5 }),
      Plot.dot(rows, { y: "y", x: "median", r: 3, fill: theme.paper, stroke: theme.ink }),
      Plot.text(rows, {
        y: "y",
        text: ({ pct_nz }) => (data.has_shares ? d3.format(".0%")(pct_nz) : ""),
        frameAnchor: "right",
        dx: 48,
        fill: theme.soft,
      }),
    ],
  });
  const svg = d3.select(plot);
  for (const { y, group: name } of rows) {
    const label = write(svg, names[y], nameWidth + 20, plot.scale("y").apply(y) + 4, "end");
    label.attr("font-weight", name === group ? 700 : 400);
  }
  if (!data.has_shares) return plot;
  write(svg, "Expressing", size.width - 16, TITLE_HEIGHT + 4, "end").attr("fill", theme.soft);
  return plot;
}
