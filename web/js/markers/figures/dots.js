import { colourBar, d3, fitNames, Plot, TITLE_HEIGHT, titledPlot, write } from "./frame.js";

const LEGEND_HEIGHT = 76;
const percent = d3.format(".0%");
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

export function draw(data, { width, height, theme, gene, group }) {
  const { genes, dots } = data;
  const [rows, rowWidth] = fitNames(data.rows, width);
  const [names, nameWidth] = fitNames(
    genes.map(({ name }) => name),
    0,
  );
  const nameOf = new Map(genes.map((each, index) => [each.gene, names[index]]));
  const [marginLeft, marginBottom] = [rowWidth + 28, nameWidth + 20 + LEGEND_HEIGHT];
  const across = clamp((width - marginLeft - 16) / genes.length, 14, 36);
  const down = clamp((height - TITLE_HEIGHT - marginBottom) / rows.length, 16, 36);
  const radius = Math.min(across, down) / 2 - 0.5;
  const gridRight = marginLeft + across * genes.length;
  const size = {
    width: Math.max(gridRight + 16, 360),
    height: TITLE_HEIGHT + down * rows.length + marginBottom,
  };
  const at = { x: "gene", y: "row" };
  const inColumn = dots.filter((dot) => dot.gene === gene);
  const weight = (isChosen) => (isChosen ? 700 : 400);
  const plot = titledPlot(data, theme, {
    ...size,
    marginLeft,
    marginBottom,
    marginRight: size.width - gridRight,
    x: { type: "band", domain: nameOf.keys(), padding: 0, round: false, label: null },
    y: { type: "band", domain: d3.range(rows.length), padding: 0, round: false, label: null },
    r: { domain: [0, 1], range: [0, radius] },
    color: { type: "identity" },
    marks: [
      Plot.cell(inColumn, { ...at, fill: theme.wash, inset: -0.3 }),
      Plot.frame({ stroke: theme.faint }),
      Plot.axisX({
        tickFormat: (each) => nameOf.get(each),
        tickRotate: -90,
        tickSize: 0,
        tickPadding: 6,
        fontStyle: "italic",
        fontVariant: "normal",
      }),
      Plot.axisY({
        tickFormat: (row) => rows[row],
        tickSize: 0,
        tickPadding: 8,
        fontVariant: "normal",
      }),
      Plot.dot(dots, {
        ...at,
        r: (dot) => dot.pct_nz ?? 1,
        fill: (dot) => theme.ramp(dot.scaled_mean),
        stroke: theme.soft,
        strokeWidth: 0.4,
      }),
      Plot.tip(dots, Plot.pointer({ ...at, title: describe, maxRadius: radius * 2 })),
    ],
  });
  const svg = d3.select(plot);
  svg
    .selectAll('[aria-label="x-axis tick label"] text')
    .data(genes)
    .attr("data-gene", (each) => each.gene)
    .attr("font-weight", (each) => weight(each.gene === gene));
  svg
    .selectAll('[aria-label="y-axis tick label"] text')
    .data(data.rows)
    .attr("font-weight", (name) => weight(name === group));

  const [x, y] = [Math.min(marginLeft, size.width - 344), size.height - LEGEND_HEIGHT + 18];
  colourBar(plot, theme, { x, y, title: "Mean, scaled per gene", ends: ["0", "1"] });
  if (!data.has_shares) return plot;
  write(svg, "Cells expressing", x + 170, y);
  [0.25, 0.5, 0.75, 1].forEach((share, index) => {
    const centre = x + 182 + index * 40;
    const circle = svg.append("circle").attr("fill", theme.soft);
    circle
      .attr("cx", centre)
      .attr("cy", y + 5 + radius)
      .attr("r", radius * Math.sqrt(share));
    write(svg, percent(share), centre, y + 18 + 2 * radius, "middle").attr("fill", theme.soft);
  });
  return plot;
}

function describe({ names, group, mean, pct_nz }) {
  const share = pct_nz === null ? "" : `\n${percent(pct_nz)} of cells`;
  return `${names} in ${group}\nMean ${mean.toFixed(2)}${share}`;
}
