import { cloud, d3, NARROW, Plot, TITLE_HEIGHT, textWidth, titledPlot } from "./frame.js";

const LABELS_PER_SIDE = 12;

export function draw(data, { width, height, theme, gene }) {
  const { points, edge } = data;
  const colour = ({ side }) => [theme.lower, theme.faint, theme.higher][side + 1];
  const isBeyond = ({ x }) => Math.abs(x) >= edge;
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
  const size = { width: Math.min(width, height * 1.7), height };
  return titledPlot(data, theme, {
    ...size,
    marginTop: TITLE_HEIGHT + 4,
    marginLeft: 66,
    marginBottom: 46,
    marginRight: 24,
    x: { domain: [-edge, edge], inset: 10, label: "log₂ fold change", ...AXIS },
    y: {
      domain: [0, Math.max(points[0]?.y ?? 0, 2)],
      insetTop: 34,
      insetBottom: 6,
      label: "−log₁₀ p",
      ticks: 6,
      ...AXIS,
    },
    marks: [
      Plot.ruleX(
        data.sides.map(({ side }) => side * data.least_fold),
        dashed,
      ),
      Plot.ruleY(data.least_height, dashed),
      ...[0, -1, 1].map(sideOf),
      Plot.dot(points.filter(isBeyond), {
        ...at,
        symbol: "triangle",
        rotate: ({ x }) => Math.sign(x) * 90,
        fill: colour,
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
      const [wide, gap] = [textWidth(point.name), isChosen ? 10 : 6];
      const offsets = [
        [gap, -6],
        [-gap - wide, -6],
        [-wide / 2, -gap - 12],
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
