// A gene in each sample: a panel for each value of `within`, all on one scale.
import {
  clamp,
  d3,
  LINE,
  Plot,
  TITLE_HEIGHT,
  textWidth,
  titledPlot,
  wrap,
  write,
  writeLines,
} from "./frame.js";

const [MARGIN_LEFT, MARGIN_RIGHT, NARROWEST_PANEL] = [62, 12, 104];
// Where the two sides stand in a panel, and how far their points spread, as shares of its width.
const [SIDES, SPREAD] = [[0.27, 0.73], 0.14];

export function draw(data, { width, height, theme, isSaved }) {
  // Many panels are saved as a page, not as a strip.
  const stretch = isSaved ? Math.max(1, Math.sqrt(data.panels.length / 8)) : 1;
  const room = width * stretch - MARGIN_LEFT - MARGIN_RIGHT;
  // A heading gets about three lines.
  const narrowest = clamp(
    d3.max(data.panels, ({ heading }) => textWidth(heading ?? "")) / 2.6,
    NARROWEST_PANEL,
    room,
  );
  const nRows = Math.ceil(data.panels.length / Math.floor(room / narrowest));
  const perRow = Math.ceil(data.panels.length / nRows);
  const across = Math.min(room / perRow, perRow > 2 ? 220 : 290);
  const headings = data.panels.map(({ heading }) =>
    heading ? wrap(heading, across - 10, { weight: 600 }) : [],
  );
  // Names that do not fit under the points go into a key.
  const hasKey = data.sides.some((name) => textWidth(name, 400) > across * 0.46);
  const key = hasKey ? data.sides.map((name) => wrap(name, across * perRow - 16)) : [];
  const start = TITLE_HEIGHT + d3.sum(key, (lines) => lines.length * LINE + 4);
  const colour = (side) => (side ? theme.higher : theme.soft);
  const above = (d3.max(headings, (lines) => lines.length) + 2) * LINE + 10;
  const below = hasKey ? 16 : 32;
  const free = (height - start) / nRows - above - below;
  const tall = isSaved ? (nRows > 1 ? 110 : 220) : clamp(free, 100, 300);
  const size = {
    width: MARGIN_LEFT + across * perRow + MARGIN_RIGHT,
    height: start + (above + tall + below) * nRows,
  };
  const [low, high] = d3.extent(
    data.panels.flatMap(({ points }) => points),
    (p) => p.log2_cpm,
  );
  const level = d3.scaleLinear([low - 0.2, high + 0.2], [tall, 0]).nice(4);
  const corner = (panel) => [
    MARGIN_LEFT + (panel % perRow) * across,
    start + Math.floor(panel / perRow) * (above + tall + below) + above,
  ];
  const points = data.panels.flatMap(({ points }, panel) => {
    const [left, top] = corner(panel);
    // A donor has the same offset on both sides, so that the slopes can be compared.
    const owner = ({ pair, sample }) => pair || sample;
    const order = (own) => d3.scalePoint(own.map(owner), [-SPREAD / 2, SPREAD / 2]);
    const offsets = [0, 1].map((side) => order(points.filter((p) => p.pair || p.side === side)));
    return points.map((point) => ({
      ...point,
      panel,
      x: left + across * (SIDES[point.side] + offsets[point.side](owner(point))),
      y: top + level(point.log2_cpm),
    }));
  });
  const links = d3
    .flatGroup(
      points.filter(({ pair }) => pair),
      (p) => p.panel,
      (p) => p.pair,
    )
    .flatMap(([, , own]) => d3.cross(own, own).filter(([from, to]) => from.side < to.side))
    .map(([from, to]) => ({ x1: from.x, y1: from.y, x2: to.x, y2: to.y }));

  function frames() {
    const layer = d3.create("svg:g");
    data.panels.forEach(({ outcome }, panel) => {
      const own = layer.append("g").attr("transform", `translate(${corner(panel)})`);
      const rule = (y, colour) =>
        own
          .append("path")
          .attr("d", `M4 ${y}H${across - 4}`)
          .attr("stroke", colour);
      for (const tick of level.ticks(4)) {
        rule(level(tick), theme.faint).attr("stroke-opacity", 0.5);
        if (panel % perRow === 0) write(own, level.tickFormat(4)(tick), -4, level(tick) + 4, "end");
      }
      rule(tall, theme.ink);
      const centred = (lines, x, y) => writeLines(own, lines, x, y, { anchor: "middle" });
      const headingTop = -(headings[panel].length + 1) * LINE - 10;
      centred(headings[panel], across / 2, headingTop).attr("font-weight", 600);
      centred(outcome, across / 2, -LINE - 8)
        .attr("fill", theme.soft)
        .attr("font-size", 11);
      for (const side of hasKey ? [] : [0, 1])
        centred([data.sides[side]], across * SIDES[side], tall + 16);
      if (panel % perRow) return;
      write(own, "log₂ CPM", -tall / 2, -40, "middle").attr("transform", "rotate(-90)");
    });
    key.forEach((lines, side) => {
      const y = TITLE_HEIGHT + 6 + side * (key[0].length * LINE + 4);
      layer
        .append("circle")
        .attr("cx", 21)
        .attr("cy", y - 4)
        .attr("r", 4)
        .attr("fill", colour(side));
      writeLines(layer, lines, 32, y);
    });
    return layer.node();
  }

  const at = { x: "x", y: "y" };
  return titledPlot(data, theme, {
    ...size,
    x: { type: "identity", axis: null },
    y: { type: "identity", axis: null },
    color: { type: "identity" },
    marks: [
      frames,
      Plot.link(links, {
        x1: "x1",
        y1: "y1",
        x2: "x2",
        y2: "y2",
        stroke: theme.soft,
        strokeOpacity: 0.55,
        strokeWidth: 1,
      }),
      Plot.dot(points, {
        ...at,
        r: 3.8,
        fill: ({ side }) => colour(side),
        stroke: theme.paper,
        strokeWidth: 0.75,
      }),
      Plot.tip(points, Plot.pointer({ ...at, title: describe })),
    ],
  });
}

function describe({ sample, group, cells, counts }) {
  const whole = d3.format(",.0f");
  return `${sample}, ${group}\n${whole(counts)} counts in ${whole(cells)} cells`;
}
