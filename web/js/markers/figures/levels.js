// The dot plot and the heatmap.
import { clamp, colourBar, d3, Plot, TITLE_HEIGHT, textWidth, titledPlot, write } from "./frame.js";
import { rowNames } from "./row-names.js";

const [LEGEND_HEIGHT, SIZE_LEGEND_WIDTH] = [72, 180];
const SAVED_STEP = 20;
const percent = d3.format(".0%");
const count = d3.format(",");

export function draw(data, { width, height, theme, isSaved, isHeatmap, isScaled, gene, group }) {
  const { genes, marks, rows } = data;
  const names = rowNames(rows, width);
  const nameOf = new Map(genes.map((each) => [each.gene, each.name]));
  const marginBottom =
    d3.max(genes, ({ name }) => textWidth(name, isSaved ? 400 : 700)) + 20 + LEGEND_HEIGHT;
  const countWidth =
    Math.max(textWidth("Cells"), ...rows.map(({ cells }) => textWidth(count(cells)))) + 22;
  const step = (room, n) => (isSaved ? SAVED_STEP : clamp(room / n, 14, 32));
  const across = step(width - names.width - countWidth, genes.length);
  const down = Math.max(step(height - TITLE_HEIGHT - marginBottom, rows.length), names.leastHeight);
  const radius = Math.min(across, down) / 2 - 0.5;
  const right = names.width + across * genes.length;

  const scaled = data.has_shares
    ? "Mean, as a share of the gene’s highest"
    : "Mean, scaled per gene";
  const colourTitle = isScaled ? scaled : `Mean ${data.unit.toLowerCase()}`;
  const hasSizes = data.has_shares && !isHeatmap;
  const colourWidth = Math.max(textWidth(colourTitle, 400), 120) + 28;
  const legendWidth = colourWidth + (hasSizes ? SIZE_LEGEND_WIDTH : 0);
  const size = {
    width: Math.max(right + countWidth, legendWidth + 16, 360),
    height: TITLE_HEIGHT + down * rows.length + marginBottom,
  };
  const [lowest, highest] = d3.extent([0, ...marks.map(({ mean }) => mean)]);
  const shade = d3.scaleLinear([lowest, highest || 1], [0, 1]).nice();
  const fill = (mark) => theme.ramp(isScaled ? mark.scaled_mean : shade(mark.mean));
  const at = { x: "gene", y: "row" };
  const inColumn = marks.filter((mark) => mark.gene === gene);
  const plot = titledPlot(data, theme, {
    ...size,
    marginLeft: names.width,
    marginBottom,
    marginRight: size.width - right,
    x: { type: "band", domain: nameOf.keys(), padding: 0, round: false, label: null },
    y: { type: "band", domain: d3.range(rows.length), padding: 0, round: false, axis: null },
    r: { domain: [0, 1], range: [0, radius] },
    color: { type: "identity" },
    marks: [
      isHeatmap
        ? Plot.cell(marks, { ...at, fill, inset: 0.5 })
        : [
            Plot.cell(inColumn, { ...at, fill: theme.wash, inset: -0.3 }),
            Plot.frame({ stroke: theme.faint }),
            Plot.dot(marks, {
              ...at,
              r: (mark) => mark.pct_nz ?? 1,
              fill,
              stroke: theme.soft,
              strokeWidth: 0.4,
            }),
          ],
      Plot.axisX({
        tickFormat: (each) => nameOf.get(each),
        tickRotate: -90,
        tickSize: 0,
        tickPadding: 6,
        fontStyle: "italic",
        fontVariant: "normal",
      }),
      Plot.text(rows, {
        y: (_, row) => row,
        text: ({ cells }) => count(cells),
        frameAnchor: "right",
        dx: countWidth - 14,
        fill: theme.soft,
      }),
      Plot.tip(
        marks,
        Plot.pointer({ ...at, title: (mark) => describe(mark, rows), maxRadius: radius * 2 }),
      ),
    ],
  });
  const svg = d3.select(plot);
  svg
    .selectAll('[aria-label="x-axis tick label"] text')
    .data(genes)
    .attr("data-gene", (each) => each.gene)
    .attr("font-weight", (each) => (each.gene === gene ? 700 : 400));
  const middleOf = (row) => TITLE_HEIGHT + down * (row + 0.5);
  names.draw(plot, { middleOf, rowHeight: down, right, theme, group });
  write(svg, "Cells", right + countWidth - 14, TITLE_HEIGHT - 3, "end").attr("fill", theme.soft);

  const [x, y] = [
    Math.min(names.width, size.width - legendWidth),
    size.height - LEGEND_HEIGHT + 18,
  ];
  const ends = isScaled ? ["0", "1"] : shade.domain().map(d3.format("~r"));
  colourBar(plot, theme, { x, y, title: colourTitle, ends });
  if (hasSizes) sizeLegend(svg, theme, { x: x + colourWidth, y, radius });
  return plot;
}

function sizeLegend(svg, theme, { x, y, radius }) {
  write(svg, "Cells expressing", x, y);
  [0.25, 0.5, 0.75, 1].forEach((share, index) => {
    const centre = x + 12 + index * 40;
    svg
      .append("circle")
      .attr("fill", theme.soft)
      .attr("cx", centre)
      .attr("cy", y + 5 + radius)
      .attr("r", radius * Math.sqrt(share));
    write(svg, percent(share), centre, y + 18 + 2 * radius, "middle").attr("fill", theme.soft);
  });
}

function describe({ names, row, mean, pct_nz }, rows) {
  const where = [rows[row].heading, rows[row].name].filter(Boolean).join(", ");
  const share = pct_nz === null ? "" : `\n${percent(pct_nz)} of cells`;
  return `${names} in ${where}\nMean ${mean.toFixed(2)}${share}`;
}
