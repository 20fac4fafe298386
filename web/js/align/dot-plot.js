import "../../vendor/d3/d3.min.js";
import { el } from "../ui/element.js";
import { paintLayers, tileLayer } from "./tile-layers.js";

const { d3 } = globalThis;
const MARGIN = { top: 40, right: 14, bottom: 6, left: 68 };
const FEWEST_LETTERS = 20;
const PAN_PIXELS = 40;
// A contig narrower than these on screen gets no dividing line, or no name.
const [DIVIDED_PIXELS, NAMED_PIXELS] = [4, 36];
const LETTER_PIXELS = 6.5;
const STRAND_LABELS = { plus: "Same direction", minus: "Inverted" };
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
  let size = null;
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
  const [columns, rows] = [0, 1].map(() => overlay.append("g").attr("class", "contigs"));
  const lines = overlay.append("g");
  const marker = overlay.append("circle").attr("r", 5);
  const zoom = d3.zoom().filter(takesGesture).on("zoom", draw);
  const surface = d3.select(area).call(zoom);
  const resetZoom = () => surface.call(zoom.transform, d3.zoomIdentity);
  const tool = (text, name, onclick) =>
    el("button.link", { type: "button", "aria-label": name, onclick }, text);
  const legend = el("div.row.legend");
  const ringKey = el("span", { hidden: true }, "○ Letters in view");
  const note = el("p.plot-note", { hidden: true });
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
    note,
    frame,
    el("div.row.legend.hint.plot-key", {}, legend, ringKey),
  );
  new ResizeObserver(resize).observe(area);

  /** Keep the same letters in view. A hidden plot has no size, and keeps its last. */
  function resize() {
    const [before, now] = [size, [area.clientWidth, area.clientHeight]];
    if (!now[0] || !now[1]) return;
    size = now;
    zoom.extent([[0, 0], size]).translateExtent([[0, 0], size]);
    const { k, x: left, y: top } = d3.zoomTransform(area);
    const [wider, taller] = size.map((side, at) => side / (before ?? size)[at]);
    surface.call(zoom.transform, d3.zoomIdentity.translate(left * wider, top * taller).scale(k));
  }

  /** Return a place in the chosen hit's sequences as one along the axes. */
  function onAxes([target, query]) {
    const [left, top] = paths.find(({ hit }) => hit === chosen)?.origin ?? [0, 0];
    return [left + target, top + query];
  }

  function panTo(wanted) {
    if (!size) return;
    const [target, query] = onAxes(wanted);
    const shares = [target / axes.target.length, query / axes.query.length];
    surface.call(zoom.translateTo, shares[0] * size[0], shares[1] * size[1]);
  }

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
    if (!axes || !size) return;
    const [width, height] = size;
    const longest = Math.max(axes.target.length, axes.query.length);
    zoom.scaleExtent([1, Math.max(1, longest / FEWEST_LETTERS)]);
    const view = d3.zoomTransform(area);
    x = view.rescaleX(d3.scaleLinear([0, axes.target.length], [0, width]));
    y = view.rescaleY(d3.scaleLinear([0, axes.query.length], [0, height]));
    across.call(ruler(d3.axisTop, x, width / 80));
    down.call(ruler(d3.axisLeft, y, height / 60));
    paintLayers(canvas, layers, x, y);
    drawContigs(columns, axes.target.contigs, x, size, false);
    drawContigs(rows, axes.query.contigs, y, size.toReversed(), true);
    drawPaths();
    drawPlace();
  }

  function drawPaths() {
    const line = ({ origin: [left, top], points }) =>
      d3.line(
        ([target]) => x(left + target),
        ([, query]) => y(top + query),
      )(points);
    lines
      .selectAll("path")
      .data(paths)
      .join("path")
      .attr("class", ({ strand, hit }) => `${strand} ${hit === chosen ? "chosen" : ""}`)
      .classed("by-chance", ({ by_chance }) => by_chance)
      .attr("d", line)
      .on("click", (_, { hit }) => onChoose(hit));
  }

  function drawPlace() {
    const isDrawn = place && paths.some(({ hit }) => hit === chosen);
    ringKey.hidden = !isDrawn;
    marker.attr("display", isDrawn ? null : "none");
    if (isDrawn) marker.attr("cx", x(onAxes(place)[0])).attr("cy", y(onAxes(place)[1]));
  }

  /** Tile scores bring their own key. Without them, the colours are those of the paths. */
  function showKey(keys) {
    const strands = Object.entries(STRAND_LABELS).map(([strand, label]) => ({ strand, label }));
    const shown = keys.length || !paths.some(({ strand }) => strand === "minus") ? keys : strands;
    legend.replaceChildren(...shown.map(({ strand, label }) => el(`span.${strand}`, {}, label)));
  }

  return {
    element,
    resetZoom,
    panTo,
    addTool: (button) => element.firstChild.append(button),
    setAxes(next) {
      axes = next;
      targetName.textContent = `Target: ${axes.target.name}`;
      queryName.textContent = `Query: ${axes.query.name}`;
    },
    setLayers(next) {
      layers = next.map((layer) => tileLayer(layer, getComputedStyle(element)));
      showKey(next);
      draw();
    },
    setPaths(next, words) {
      paths = next;
      note.textContent = words;
      note.hidden = !words;
    },
    choose(hit) {
      chosen = hit;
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

/** Draw a line before each contig in view, and its name along the far edge if there is room. */
function drawContigs(group, contigs, scale, [length, breadth], isDown) {
  const inView = contigs
    .map(([name, ...ends]) => [name, ...ends.map((end) => clamp(scale(end), -1, length))])
    .filter(([, from, to]) => to - from >= DIVIDED_PIXELS);
  const [along, beside] = isDown ? "yx" : "xy";
  group
    .selectAll("line")
    .data(inView.flatMap(([, ...ends]) => ends))
    .join("line")
    .attr(`${along}1`, (at) => at)
    .attr(`${along}2`, (at) => at)
    .attr(`${beside}2`, breadth);
  group
    .selectAll("text")
    .data(inView.filter(([, from, to]) => to - from >= NAMED_PIXELS))
    .join("text")
    .attr("transform", ([, from, to]) =>
      isDown
        ? `translate(${breadth - 4} ${(from + to) / 2}) rotate(-90)`
        : `translate(${(from + to) / 2} ${breadth - 4})`,
    )
    .text(([name, from, to]) => {
      const room = Math.floor((to - from) / LETTER_PIXELS);
      // Contigs are mostly told apart by the ends of their names.
      return name.length > room ? `…${name.slice(1 - room)}` : name;
    });
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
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
