// The map on the screen: its dots and labels, zooming, and the lasso.
import { el } from "../../ui/element.js";
import { DARK, d3, LIGHT } from "../figures/frame.js";
import { dotsOf, frameOf, paletteOf } from "./dots.js";
import { gpuPainter } from "./gpu-painter.js";
import { labelsOf } from "./labels.js";
import { pixelPainter } from "./pixel-painter.js";

// In pixels: a shorter move adds no corner to a lasso, and a smaller lasso was a click.
const [LEAST_STEP, LEAST_AREA] = [3, 12];
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const theme = () => (darkScheme.matches ? DARK : LIGHT);

export const coloursOf = (colouring) => paletteOf(colouring, theme()).map(String);

/** Fill `element`. `onLasso(outline, isAdded)` hears of a lasso, in the layout's coordinates. */
export async function mapView(element, { onLasso }) {
  let [shown, dots, frame, lasso] = [null, null, null, null];
  const canvas = el("canvas");
  const overlay = d3.create("svg").attr("aria-hidden", "true");
  const labels = overlay.append("g");
  const outlines = overlay.append("g").attr("class", "lassos");
  element.replaceChildren(canvas, overlay.node());
  let painter = (await gpuPainter(canvas, useNoGpu)) ?? pixelPainter(canvas);

  const zoom = d3
    .zoom()
    .scaleExtent([1, 200])
    .filter(
      ({ type, button, altKey, touches }) =>
        type === "wheel" || button > 0 || altKey || touches?.length > 1,
    )
    .on("zoom", reframe)
    .on("end", label);
  overlay.call(zoom).on("dblclick.zoom", showAll);
  overlay.on("contextmenu", (event) => event.preventDefault());
  overlay.on("pointerdown", beginLasso).on("pointermove", extendLasso);
  overlay.on("pointerup pointercancel", endLasso);
  new ResizeObserver(() => {
    reframe();
    label();
  }).observe(element);

  function useNoGpu() {
    painter = pixelPainter(canvas);
    reframe();
    paint();
  }

  function showAll() {
    overlay.call(zoom.transform, d3.zoomIdentity);
  }

  function reframe() {
    const { clientWidth: width, clientHeight: height } = element;
    if (!shown || !width || !height) return;
    zoom.translateExtent([
      [0, 0],
      [width, height],
    ]);
    frame = frameOf(shown.layout, width, height, d3.zoomTransform(overlay.node()));
    painter.frame(frame);
    labels.node().replaceChildren();
    outline();
  }

  function label() {
    const groups = shown?.colouring.groups;
    if (groups && frame) labels.node().replaceChildren(labelsOf(groups, dots, frame, theme()));
  }

  function outline() {
    const onScreen = ([x, y]) => [frame.left + frame.scale * x, frame.top - frame.scale * y];
    const kept = shown.outlines.map(({ side, points }) => ({ side, points: points.map(onScreen) }));
    outlines
      .selectAll("polygon")
      .data(lasso ? [...kept, { side: "open", points: lasso }] : kept)
      .join("polygon")
      .attr("data-side", ({ side }) => side)
      .attr("points", ({ points }) => points.join(" "));
  }

  function beginLasso(event) {
    // A second finger means a pinch.
    lasso = frame && event.isPrimary && !event.button && !event.altKey ? [d3.pointer(event)] : null;
    if (lasso) overlay.node().setPointerCapture(event.pointerId);
  }

  function extendLasso(event) {
    if (!lasso) return;
    const [[x, y], [lastX, lastY]] = [d3.pointer(event), lasso.at(-1)];
    if (Math.hypot(x - lastX, y - lastY) < LEAST_STEP) return;
    lasso.push([x, y]);
    outline();
  }

  function endLasso({ type, shiftKey }) {
    if (!lasso) return;
    const [points, hull] = [lasso, d3.polygonHull(lasso)];
    lasso = null;
    if (type === "pointercancel" || !hull || d3.polygonArea(hull) < LEAST_AREA) return outline();
    const { left, top, scale } = frame;
    onLasso(
      points.map(([x, y]) => [(x - left) / scale, (top - y) / scale]),
      shiftKey,
    );
  }

  async function paint() {
    const mine = dotsOf(shown.layout, shown.colouring, theme(), shown.isPicked);
    dots = mine;
    label();
    await painter.show(mine);
    element.dataset.painter = painter.name;
  }

  return {
    /** Show {layout, colouring, isPicked, outlines}, and resolve once it is painted. */
    show(next) {
      const isNew = next.layout !== shown?.layout;
      if (isNew) {
        shown = null;
        showAll();
      }
      shown = next;
      reframe();
      return paint();
    },
  };
}
