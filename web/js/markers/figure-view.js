import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el } from "../ui/element.js";
import { timeLeft } from "../ui/time-left.js";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const EXPORT_SIZE = { width: 900, height: 560 };
const PNG_SCALE = 3;

/** One figure at a time, with its exports. `controls` stand beside them. */
export function figureView({ controls, onGene, onError }) {
  let shown = null;
  let request = null;
  let fetching = null;
  let chosen = {};

  const canvas = el("div.figure-canvas", {
    tabindex: 0,
    role: "group",
    "aria-label": "Figure",
    onclick: pick,
  });
  const note = el("p.hint.grow");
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
    CSV: () => call("markers.figure_actions.download_csv", request),
  }).map(([format, make]) => {
    const button = downloadButton(format, { make, onError });
    button.ariaLabel = `Save figure as ${format}`;
    return button;
  });
  const tools = el("div.row.figure-tools", {}, controls, note, el("div.row", {}, ...saves));
  const element = el("div.figure-view", {}, canvas, waiting, tools);
  new ResizeObserver(draw).observe(canvas);
  darkScheme.addEventListener("change", draw);

  function draw() {
    if (!shown || !canvas.clientWidth) return;
    const size = { width: canvas.offsetWidth - 16, height: canvas.offsetHeight - 4 };
    const theme = darkScheme.matches ? shown.frame.DARK : shown.frame.LIGHT;
    canvas.replaceChildren(shown.draw(shown.data, { ...size, theme, ...chosen }));
  }

  function pick({ target }) {
    const gene = target.dataset.gene ?? canvas.firstChild?.value?.gene;
    if (gene !== undefined) onGene(Number(gene));
  }

  /** An export is on white, at one size whatever the window's, and says what it came from. */
  function exported() {
    const { LIGHT, CAPTION_HEIGHT, captioned } = shown.frame;
    const size = { ...EXPORT_SIZE, height: EXPORT_SIZE.height - CAPTION_HEIGHT };
    const plot = shown.draw(shown.data, { ...size, theme: LIGHT, ...chosen });
    return captioned(plot, shown.data.subject, LIGHT);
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
    note.textContent = "";
    stage.textContent = "Drawing…";
    bar.value = 0;
    setState("busy");
    const estimate = timeLeft();
    function onProgress(progress) {
      bar.value = progress.fraction;
      stage.textContent = [progress.stage, estimate(progress)].filter(Boolean).join(" · ");
    }
    try {
      const [data, { draw: drawFigure }, frame] = await Promise.all([
        call("markers.figure_actions.figure", request, { signal: mine.signal, onProgress }),
        import(`./figures/${request.kind}.js`),
        import("./figures/frame.js"),
      ]);
      mine.signal.throwIfAborted();
      shown = { data, draw: drawFigure, frame };
      note.textContent = data.note;
      setState("drawn");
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
    /** Show the figure that `wanted` asks Python for, with `highlight`'s gene and group marked. */
    show(wanted, highlight) {
      chosen = highlight;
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

function svgBlob(svg) {
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

async function pngBlob(svg) {
  const image = el("img", { src: URL.createObjectURL(svgBlob(svg)) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const sheet = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  sheet.getContext("2d").drawImage(image, 0, 0, sheet.width, sheet.height);
  return sheet.convertToBlob();
}
