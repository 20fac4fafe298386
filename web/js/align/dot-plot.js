import "../../vendor/d3/d3.min.js";
import { el } from "../ui/element.js";
import { paintLayers, tileLayer } from "./tile-layers.js";

const { d3 } = globalThis;
const MARGIN = { top: 40, right: 14, bottom: 6, left: 68 };
const FEWEST_LETTERS = 20;
const PAN_PIXELS = 40;
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5 };

/**
 * The matrix, with the target across and the query down: tile scores on a canvas, and paths over
 * them. Python supplies everything in sequence positions (see app/align/plot.py).
 */
export function dotPlot({ label, onChoose }) {
  let axes = null;
  let layers = [];
  let paths = [];
  let chosen = null;
  let place = null;
  let [x, y] = [d3.scaleLinear(), d3.scaleLinear()];

  const canvas = el("canvas");
  const area = el(
    "div.plot-area",
    {
      tabindex: 0,
      role: "img",
      "aria-label": `${label}. Plus and minus zoom, and the arrow keys pan.`,
      style: `inset: ${MARGIN.top}px ${MARGIN.right}px ${MARGIN.bottom}px ${MARGIN.left}px`,
      onkeydown,
    },
    canvas,
  );
  const [targetName, queryName] = [el("span.axis-name.across"), el("span.axis-name.down")];
  const frame = el("div.plot-frame", {}, targetName, queryName, area);
  const rulers = d3.select(frame).insert("svg", ".plot-area").attr("aria-hidden", true);
  const origin = `translate(${MARGIN.left - 1} ${MARGIN.top - 1})`;
  const [across, down] = [0, 1].map(() => rulers.append("g").attr("transform", origin));
  const overlay = d3.select(area).append("svg");
  const lines = overlay.append("g");
  const marker = overlay.append("circle").attr("r", 5);
  const zoom = d3.zoom().filter(takesGesture).on("zoom", draw);
  const surface = d3.select(area).call(zoom);
  const resetZoom = () => surface.call(zoom.transform, d3.zoomIdentity);
  const tool = (text, name, onclick) =>
    el("button.link", { type: "button", "aria-label": name, onclick }, text);
  const legend = el("div.row.legend");
  const ringKey = el("span", { hidden: true }, "○ Letters in view");
  const element = el(
    "div.dot-plot",
    {},
    el(
      "div.row.pane-head",
      {},
      el("h3.grow", {}, label),
      tool("+", "Zoom in", () => surface.call(zoom.scaleBy, 2)),
      tool("−", "Zoom out", () => surface.call(zoom.scaleBy, 0.5)),
      tool("Fit", "Fit the whole matrix", resetZoom),
    ),
    frame,
    el("div.row.legend.hint.plot-key", {}, legend, ringKey),
  );
  new ResizeObserver(resetZoom).observe(area);

  /** Until the plot is zoomed, one finger scrolls the page. */
  function takesGesture({ touches, button }) {
    return touches ? touches.length > 1 || d3.zoomTransform(area).k > 1 : !button;
  }

  function onkeydown(event) {
    const [pan, factor] = [PAN_KEYS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || !(pan || factor)) return;
    event.preventDefault();
    const pixels = PAN_PIXELS / d3.zoomTransform(area).k;
    if (pan) surface.call(zoom.translateBy, pan[0] * pixels, pan[1] * pixels);
    else surface.call(zoom.scaleBy, factor);
  }

  function draw() {
    const { clientWidth: width, clientHeight: height } = area;
    if (!axes || !width) return;
    const longest = Math.max(axes.target.length, axes.query.length);
    zoom.scaleExtent([1, Math.max(1, longest / FEWEST_LETTERS)]).translateExtent([
      [0, 0],
      [width, height],
    ]);
    const view = d3.zoomTransform(area);
    x = view.rescaleX(d3.scaleLinear([0, axes.target.length], [0, width]));
    y = view.rescaleY(d3.scaleLinear([0, axes.query.length], [0, height]));
    across.call(ruler(d3.axisTop, x, width / 80));
    down.call(ruler(d3.axisLeft, y, height / 60));
    paintLayers(canvas, layers, x, y);
    drawPaths();
    drawPlace();
  }

  function drawPaths() {
    const line = d3.line(
      ([target]) => x(target),
      ([, query]) => y(query),
    );
    lines
      .selectAll("path")
      .data(paths)
      .join("path")
      .attr("class", ({ strand, hit }) => `${strand} ${hit === chosen ? "chosen" : ""}`)
      .classed("by-chance", ({ by_chance }) => by_chance)
      .attr("d", ({ points }) => line(points))
      .on("click", (_, { hit }) => onChoose(hit));
  }

  function drawPlace() {
    ringKey.hidden = !place;
    marker.attr("display", place ? null : "none");
    if (place) marker.attr("cx", x(place[0])).attr("cy", y(place[1]));
  }

  return {
    element,
    resetZoom,
    addTool: (button) => element.firstChild.append(button),
    setAxes(next) {
      axes = next;
      targetName.textContent = `Target: ${axes.target.name}`;
      queryName.textContent = `Query: ${axes.query.name}`;
    },
    setLayers(next) {
      layers = next.map((layer) => tileLayer(layer, getComputedStyle(element)));
      legend.replaceChildren(...next.map(({ strand, label }) => el(`span.${strand}`, {}, label)));
      draw();
    },
    setPaths(next, hit) {
      [paths, chosen] = [next, hit];
      draw();
    },
    /** Ring a [target, query] position, or none. */
    setPlace(next) {
      if (next === place) return;
      place = next;
      drawPlace();
    },
  };
}

function ruler(side, scale, count) {
  const ticks = scale.ticks(Math.max(2, count)).filter(Number.isInteger);
  const short = ticks.at(-1) >= 100_000 && ticks[1] - ticks[0] >= 1000;
  return side(scale)
    .tickValues(ticks)
    .tickFormat(d3.format(short ? "~s" : ",d"))
    .tickSize(4)
    .tickSizeOuter(0);
}
