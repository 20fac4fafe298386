import "../../vendor/d3/d3.min.js";
import { el } from "../ui/element.js";

const { d3 } = globalThis;
const MARGIN = 30;
const MAX_FIT = 1.7;
const GRAVITY = 0.05;
// With more dots in clusters than this, names appear only under the pointer or when zoomed in.
const MAX_LABELS = 24;
const LABELS_FROM_SCALE = 1.8;
const PICK_PIXELS = 9;
const TONES = ["accent", "unfinished", "line-strong", "text", "surface"];

/**
 * Submissions as dots, pulled together by their similar pairs. `show` takes what
 * app/compare/graph.py describes; dots keep their places from one call to the next.
 */
export function graph({ onChoose }) {
  let nodes = [];
  let links = [];
  let unfinished = [];
  let chosen;
  let laidOut = null;
  let pointed = null;
  let zoomed = d3.zoomIdentity;
  let place = ({ x, y }) => [x, y];

  const canvas = el("canvas", { role: "img", "aria-label": "Graph of similar submissions" });
  // A canvas cannot read light-dark(), so these elements resolve the theme's colours for it.
  const swatches = TONES.map((tone) => el("i", { hidden: true, style: `color: var(--${tone})` }));
  const element = el("div.graph", {}, canvas, ...swatches);
  const pull = d3.forceLink().distance(({ value }) => 95 - 45 * value);
  const simulation = d3
    .forceSimulation()
    .alphaDecay(0.04)
    .force("pull", pull)
    .force("push", d3.forceManyBody().strength(-70).theta(1.2))
    .force("x", d3.forceX().strength(GRAVITY))
    .on("tick", draw)
    .stop();
  const zoom = d3
    .zoom()
    .scaleExtent([1, 30])
    // A plain wheel scrolls the page.
    .filter((event) => (event.type === "wheel" ? event.ctrlKey : !event.button))
    .on("zoom", ({ transform }) => {
      zoomed = transform;
      draw();
    });
  d3.select(canvas)
    .call(zoom)
    .on("pointermove", (event) => point(pick(d3.pointer(event))))
    .on("pointerleave", () => point(null))
    .on("click", (event) => {
      const pair = pick(d3.pointer(event))?.link?.pair;
      if (Number.isInteger(pair)) onChoose(pair);
    });
  new ResizeObserver(draw).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

  function point(found) {
    pointed = found;
    canvas.style.cursor = found?.link ? "pointer" : "";
    draw();
  }

  /** The dot under the pointer with its strongest line, or else the line under it. */
  function pick([x, y]) {
    const toDot = (node) => Math.hypot(place(node)[0] - x, place(node)[1] - y);
    const node = d3.least(nodes, toDot);
    if (node && toDot(node) < PICK_PIXELS) {
      return { ends: [node], link: links.find((link) => endsOf(link).includes(node)) };
    }
    const toLine = (link) => distanceToSegment([x, y], ...endsOf(link).map(place));
    const link = d3.least(links, toLine);
    return link && toLine(link) < PICK_PIXELS ? { ends: endsOf(link), link } : null;
  }

  function fit(width, height) {
    const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
      d3.extent(nodes, (node) => node[axis]),
    );
    const across = (width - 3 * MARGIN) / (right - left);
    const scale = Math.min(MAX_FIT, across, (height - 1.5 * MARGIN) / (bottom - top));
    place = ({ x, y }) =>
      zoomed.apply([
        width / 2 + (x - (left + right) / 2) * scale,
        height / 2 + (y - (top + bottom) / 2) * scale,
      ]);
    return scale * zoomed.k;
  }

  function draw() {
    const { clientWidth: width, clientHeight: height } = element;
    if (!width || !nodes.length) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [accent, orange, grey, text, surface] = swatches.map((i) => getComputedStyle(i).color);
    const scale = fit(width, height);
    const radius = Math.max(1.5, Math.min(6, 7 * scale));

    function line(ends, strokeStyle, lineWidth, globalAlpha) {
      Object.assign(pen, { strokeStyle, lineWidth, globalAlpha }).beginPath();
      for (const end of ends) pen.lineTo(...place(end));
      pen.stroke();
    }
    for (const ends of unfinished) line(ends, orange, 1, 0.45);
    for (const link of links) {
      line(endsOf(link), accent, 0.5 + (link.value * radius) / 2, 0.2 + 0.6 * link.value);
    }
    const stressed = links.filter((link) => link.pair === chosen || link === pointed?.link);
    for (const link of stressed) line(endsOf(link), text, 3.5, 1);

    Object.assign(pen, { globalAlpha: 1, strokeStyle: surface, lineWidth: radius / 4 });
    for (const node of nodes) {
      const [x, y] = place(node);
      pen.beginPath();
      if (node.past) pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
      else pen.arc(x, y, node.linked ? radius : 0.75 * radius, 0, 2 * Math.PI);
      pen.fillStyle = node.linked ? accent : grey;
      pen.fill();
      pen.stroke();
    }

    const linked = nodes.filter((node) => node.linked);
    const roomy = linked.length <= MAX_LABELS || scale >= LABELS_FROM_SCALE;
    const named = [...(pointed?.ends ?? []), ...stressed.flatMap(endsOf), ...(roomy ? linked : [])];
    Object.assign(pen, { font: "11px system-ui", textAlign: "center", fillStyle: text });
    Object.assign(pen, { lineWidth: 3, lineJoin: "round" });
    label(pen, new Set(named), radius);
  }

  /** Write each name above its dot, or below it, where no earlier name lies. */
  function label(pen, named, radius) {
    const taken = [];
    for (const node of named) {
      const [x, centre] = place(node);
      const half = pen.measureText(node.name).width / 2;
      const isFree = (y) =>
        !taken.some((box) => Math.abs(box.y - y) < 12 && Math.abs(box.x - x) < box.half + half);
      const y = [centre - radius - 4, centre + radius + 12].find(isFree);
      if (y === undefined) continue;
      taken.push({ x, y, half });
      pen.strokeText(node.name, x, y);
      pen.fillText(node.name, x, y);
    }
  }

  return {
    element,
    zoomBy: (factor) => d3.select(canvas).call(zoom.scaleBy, factor),
    choose(pair) {
      chosen = pair;
      draw();
    },
    reset() {
      [nodes, links, unfinished, chosen] = [[], [], [], undefined];
      simulation.stop();
      d3.select(canvas).call(zoom.transform, d3.zoomIdentity);
    },
    show(data) {
      const isFresh = !nodes.length;
      // A wide canvas gets a wide cloud.
      const aspect = Math.min(3, element.clientWidth / element.clientHeight || 1);
      const shape = `${aspect} ${data.edges.map(([a, b]) => `${a}-${b}`)}`;
      nodes = data.nodes.map((node, index) => Object.assign(nodes[index] ?? {}, node));
      links = data.edges.map(([source, target, value, pair]) => ({ source, target, value, pair }));
      unfinished = data.unfinished.map((ends) => ends.map((index) => nodes[index]));
      pointed = null;
      pull.links([]);
      simulation.nodes(nodes);
      pull.links(links);
      simulation.force("y", d3.forceY().strength(GRAVITY * aspect));
      if (isFresh || shape !== laidOut) simulation.alpha(isFresh ? 1 : 0.6).restart();
      laidOut = shape;
      draw();
    },
  };
}

const endsOf = ({ source, target }) => [source, target];

function distanceToSegment([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)));
  return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
}
