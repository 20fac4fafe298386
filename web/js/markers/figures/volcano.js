import {
  cloud,
  d3,
  LINE,
  NARROW,
  Plot,
  TITLE_HEIGHT,
  textWidth,
  titledPlot,
  titleLines,
  wrap,
  writeLines,
} from "./frame.js";

const LABELS_PER_SIDE = 12;
// Genes off the scale stand this far beyond the axis' end, as a share of it.
const GUTTER = 1.14;
const [MARGIN_LEFT, AXIS_HEIGHT] = [66, 46];
const signed = d3.format("~r");

export function draw(data, { width, height, theme, gene }) {
  const { edge, beyond } = data;
  const isBeyond = ({ fold }) => Math.abs(fold) > edge;
  const points = data.points.map((point) => ({
    ...point,
    x: isBeyond(point) ? Math.sign(point.fold) * edge * GUTTER : point.fold,
  }));
  const colour = ({ side }) => [theme.lower, theme.faint, theme.higher][side + 1];
  const chosen = points.filter((point) => point.gene === gene);
  const dashed = { stroke: theme.soft, strokeOpacity: 0.5, strokeDasharray: "3 4" };
  const at = { x: "x", y: "y" };
  const sideOf = (side) => {
    const own = points.filter((point) => point.side === side && !isBeyond(point));
    const places = own.map(({ x, y }) => [x, y]);
    return cloud(places, colour({ side }), side ? 3.2 : 2.4, 0.85);
  };
  const tally = ({ side, count }) =>
    Plot.text([`${count.toLocaleString("en")} ${side < 0 ? "lower" : "higher"}`], {
      frameAnchor: side < 0 ? "top-left" : "top-right",
      fill: colour({ side }),
      fontWeight: 600,
      dx: side < 0 ? 10 : 0,
    });
  const wide = Math.min(width, Math.max(height * 1.7, NARROW));
  const keys = beyond.map(({ words }) => wrap(words, wide - MARGIN_LEFT - 30));
  const keyHeight = d3.sum(keys, (lines) => lines.length * LINE + 4);
  const size = {
    width: wide,
    height: Math.max(height - titleLines(data, wide).extra, 240 + keyHeight),
  };
  const hasGutter = (side) => beyond.some((each) => each.side === side);
  const ticks = d3
    .ticks(-edge, edge, wide / 90)
    .filter((tick) => !hasGutter(Math.sign(tick)) || Math.abs(tick) < edge * 0.95);
  const ends = beyond.map(({ side }) => side * edge * GUTTER);
  const plot = titledPlot(data, theme, {
    ...size,
    marginTop: TITLE_HEIGHT + 4,
    marginLeft: MARGIN_LEFT,
    marginBottom: AXIS_HEIGHT + keyHeight,
    marginRight: 24,
    x: {
      domain: [-1, 1].map((side) => side * edge * (hasGutter(side) ? GUTTER : 1)),
      inset: 16,
      label: "log₂ fold change",
      labelOffset: AXIS_HEIGHT - 8,
      ticks: [...ticks, ...ends],
      tickFormat: (x) =>
        ends.includes(x) ? `${x < 0 ? "<" : ">"} ${signed(Math.sign(x) * edge)}` : signed(x),
      ...AXIS,
    },
    y: {
      domain: [0, Math.max(points[0]?.y ?? 0, 2)],
      insetTop: 24,
      insetBottom: 6,
      label: "−log₁₀ p",
      ticks: 6,
      nice: 6,
      labelOffset: MARGIN_LEFT - 14,
      ...AXIS,
    },
    marks: [
      Plot.rect(beyond, {
        x1: ({ side }) => side * edge * (GUTTER - 0.07),
        x2: ({ side }) => side * edge * (GUTTER + 0.05),
        insetTop: 20,
        fill: theme.faint,
        fillOpacity: 0.25,
      }),
      Plot.ruleX(
        data.least_fold ? data.sides.map(({ side }) => side * data.least_fold) : [],
        dashed,
      ),
      Plot.ruleY(data.least_height, dashed),
      ...[0, -1, 1].map(sideOf),
      Plot.dot(points.filter(isBeyond), {
        ...at,
        symbol: "triangle",
        rotate: ({ x }) => Math.sign(x) * 90,
        fill: (point) => (point.side ? colour(point) : theme.soft),
        fillOpacity: 0.7,
      }),
      Plot.dot(chosen, { ...at, r: 6.5, stroke: theme.ink, strokeWidth: 1.75 }),
      names(points, chosen, theme, size.width < NARROW ? LABELS_PER_SIDE / 2 : LABELS_PER_SIDE),
      ...data.sides.map(tally),
      Plot.tip(
        points,
        Plot.pointer({
          ...at,
          title: ({ name, fold, y }) => `${name}\nlog₂ FC ${fold}\n−log₁₀ p ${y.toFixed(1)}`,
        }),
      ),
    ],
  });
  let y = size.height - keyHeight + 10;
  beyond.forEach(({ side }, index) => {
    const svg = d3.select(plot);
    svg
      .append("path")
      .attr("d", d3.symbol(d3.symbolTriangle, 36)())
      .attr("transform", `translate(${MARGIN_LEFT + 4} ${y - 4}) rotate(${side * 90})`)
      .attr("fill", theme.soft);
    writeLines(svg, keys[index], MARGIN_LEFT + 16, y);
    y += keys[index].length * LINE + 4;
  });
  return plot;
}

const AXIS = { labelAnchor: "center", labelArrow: "none", line: true };

/** A mark that names the chosen gene, and the most significant ones that have room beside them. */
function names(points, chosen, theme, perSide) {
  const coloured = points.filter(({ side }) => side);
  const top = (wanted) => coloured.filter(({ side }) => side === wanted).slice(0, perSide);
  return (_, { x, y }, __, { width, marginLeft }) => {
    const taken = coloured.slice(0, 300).map((p) => [x(p.x) - 3, y(p.y) - 3, 6, 6]);
    const isFree = ([left, top, wide, high]) =>
      left > marginLeft &&
      left + wide < width &&
      !taken.some(
        ([l, t, w, h]) => l < left + wide && left < l + w && t < top + high && top < t + h,
      );
    const layer = d3.create("svg:g").attr("text-anchor", "start").attr("font-style", "italic");
    for (const point of new Set([...chosen, ...top(1), ...top(-1)])) {
      const isChosen = chosen.includes(point);
      const [wide, gap] = [textWidth(point.name, isChosen ? 700 : 400), isChosen ? 10 : 6];
      const offsets = [
        [gap, -6],
        [-gap - wide, -6],
        [-wide / 2, -gap - 12],
        ...[-15, 3].flatMap((dy) => [
          [gap - 2, dy],
          [2 - gap - wide, dy],
        ]),
        [-wide / 2, gap],
      ];
      const boxes = offsets.map(([dx, dy]) => [x(point.x) + dx, y(point.y) + dy, wide, 12]);
      const box = boxes.find(isFree) ?? (isChosen && boxes[point.x > 0 ? 1 : 0]);
      if (!box) continue;
      taken.push(box);
      layer
        .append("text")
        .text(point.name)
        .attr("transform", `translate(${box[0]} ${box[1] + 10})`)
        .attr("font-weight", isChosen ? 700 : 400)
        .attr("stroke", theme.paper)
        .attr("stroke-width", 3)
        .attr("paint-order", "stroke")
        .attr("data-gene", point.gene);
    }
    return layer.node();
  };
}
