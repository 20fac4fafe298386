import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el } from "../ui/element.js";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const EXPORT_SIZE = { width: 720, height: 520, isSaved: true };
const DRAWN_BY = { dots: "levels", heatmap: "levels" };
const PNG_SCALE = 3;
// A larger canvas fails in some browsers.
const MOST_PNG_PIXELS = 2 ** 26;
const MOST_PNG_SIDE = 2 ** 14;

/**
 * One figure at a time, with its exports.
 * `onPick` hears of a click on a `gene`, or on a value of `within`.
 */
export function figureView({ onPick, onError }) {
  let shown = null;
  let request = null;
  let fetching = null;
  let chosen = {};
  let look = {};

  const canvas = el("div.figure-canvas", {
    tabindex: 0,
    role: "group",
    "aria-label": "Figure",
    onclick: pick,
  });
  const note = el("p.hint.grow");
  const remark = el("p.hint.figure-remark", { role: "status" });
  const bar = el("progress", { "aria-label": "Reading" });
  const stage = el("p");
  const cancel = el(
    "button.button",
    { type: "button", "aria-label": "Cancel reading", onclick: () => fetching.abort() },
    "Cancel",
  );
  const again = el("button.button", { type: "button", onclick: load }, "Draw it");
  const waiting = el("div.placeholder.figure-wait", { hidden: true }, stage, bar, cancel, again);
  const saves = Object.entries({
    SVG: () => saved("svg", svgBlob),
    PNG: () => saved("png", pngBlob),
    CSV: () => call("markers.figures.download_csv", request),
  }).map(([format, make]) => {
    const button = downloadButton(format, { make, onError });
    button.ariaLabel = `Save figure as ${format}`;
    return button;
  });
  const tools = el("div.row.figure-tools", {}, note, el("div.row", {}, ...saves));
  const element = el("div.figure-view", {}, remark, canvas, waiting, tools);
  new ResizeObserver(draw).observe(canvas);
  darkScheme.addEventListener("change", draw);

  function draw() {
    if (!shown || shown.data.is_empty || !canvas.clientWidth) return;
    const size = { width: canvas.offsetWidth - 16, height: canvas.offsetHeight - 4 };
    const theme = darkScheme.matches ? shown.frame.DARK : shown.frame.LIGHT;
    canvas.replaceChildren(shown.draw(shown.data, { ...size, theme, ...look, ...chosen }));
  }

  function pick({ target }) {
    const { within, gene = canvas.firstChild?.value?.gene } = {
      ...target.closest("[data-gene], [data-within]")?.dataset,
    };
    if (within !== undefined) onPick({ within });
    else if (gene !== undefined) onPick({ gene: Number(gene) });
  }

  /** An export is on white, whatever the window, with its notes and source and nothing chosen. */
  function exported() {
    const { LIGHT, captioned } = shown.frame;
    const { note, subject } = shown.data;
    const plot = shown.draw(shown.data, { ...EXPORT_SIZE, theme: LIGHT, ...look });
    return captioned(plot, [note, subject].filter(Boolean).join("\n"), LIGHT);
  }

  async function saved(extension, toBlob) {
    const name = `${shown.data.file_name}.${extension}`;
    const blob = await toBlob(exported());
    return new File([blob], name, { type: blob.type });
  }

  function setState(state) {
    element.ariaBusy = String(state === "busy");
    canvas.hidden = state !== "drawn";
    waiting.hidden = state === "drawn";
    bar.hidden = cancel.hidden = state !== "busy";
    again.hidden = state !== "stopped";
    for (const button of saves) button.disabled = state !== "drawn";
  }

  async function load() {
    fetching?.abort();
    const mine = new AbortController();
    [fetching, shown] = [mine, null];
    note.textContent = remark.textContent = "";
    stage.textContent = "Drawing…";
    bar.value = 0;
    setState("busy");
    function onProgress(progress) {
      bar.value = progress.fraction;
      stage.textContent = [progress.stage, progress.left].filter(Boolean).join(" · ");
    }
    try {
      const [data, { draw: drawFigure }, frame] = await Promise.all([
        call("markers.figures.figure", request, { signal: mine.signal, onProgress }),
        import(`./figures/${DRAWN_BY[request.kind] ?? request.kind}.js`),
        import("./figures/frame.js"),
      ]);
      mine.signal.throwIfAborted();
      shown = { data, draw: drawFigure, frame };
      note.textContent = data.note;
      remark.textContent = data.remark ?? "";
      stage.textContent = data.subtitle;
      setState(data.is_empty ? "empty" : "drawn");
      draw();
    } catch (error) {
      if (fetching !== mine) return;
      stage.textContent = "This figure was not drawn.";
      setState("stopped");
      if (!mine.signal.aborted) onError(error);
    }
  }

  return {
    element,
    /**
     * Show the figure that `wanted` asks Python for, drawn as `style` says. `highlight`'s gene and
     * group are marked, but only on the screen.
     */
    show(wanted, style, highlight) {
      [look, chosen] = [style, highlight];
      if (shown && JSON.stringify(wanted) === JSON.stringify(request)) return draw();
      request = wanted;
      load();
    },
    stop: () => fetching?.abort(),
    forget() {
      shown = null;
    },
  };
}

export function svgBlob(svg) {
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

export async function pngBlob(svg) {
  const image = el("img", { src: URL.createObjectURL(svgBlob(svg)) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const { width, height } = image;
  const largest = [
    Math.sqrt(MOST_PNG_PIXELS / (width * height)),
    MOST_PNG_SIDE / Math.max(width, height),
  ];
  const scale = Math.min(PNG_SCALE, ...largest);
  const sheet = new OffscreenCanvas(width * scale, height * scale);
  sheet.getContext("2d").drawImage(image, 0, 0, sheet.width, sheet.height);
  return sheet.convertToBlob();
}
