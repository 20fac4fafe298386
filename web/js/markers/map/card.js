// The Cells card: the map, and choosing and naming cells. Its Python is app/markers/choosing.
import { call, onCrash } from "../../python.js";
import { downloadButton } from "../../ui/download.js";
import { el } from "../../ui/element.js";
import { setOptions } from "../../ui/fields.js";
import { notices } from "../../ui/notices.js";
import { pngBlob, svgBlob } from "../figure-view.js";
import { keepChoice } from "../keep-choice.js";
import { colourChoice } from "./colour-choice.js";
import { key } from "./key.js";
import { naming } from "./naming.js";
import { sides } from "./sides.js";

const ADVICE = {
  map: "Draw around cells or pick them below, to test, rename or merge them.",
  none: "This data has no map. Pick cells below, to test, rename or merge them.",
};
const GESTURES =
  "Drag to select, with Shift to add. Scroll to zoom, drag with Alt or the right button to move, double-click to see all.";
const isWide = matchMedia("(width >= 1600px)");
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function unpack(text, Type) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Type(bytes.buffer);
}

/**
 * `source()` names the matrix that genes are read from. `onSelection` hears Python's account of the
 * selection, or null when there is none, and `onEdit` that of a change to the labels.
 */
export function cellsCard({ source, onSelection, onEdit }) {
  let [layout, colouring, variable, isPicked] = [null, null, null, null];
  let [view, loading, selecting] = [null, null, null];
  let isInUse = false;

  const messages = notices();
  const onError = messages.onlyError;
  const colour = colourChoice({ source, onChange: load, onError });
  const embedding = el("select", { "aria-label": "Embedding", onchange: load });
  const plot = el("div.map-plot", {
    role: "img",
    "aria-label": "Map of the cells",
    title: GESTURES,
  });
  const reading = el("progress", { "aria-label": "Reading the gene", hidden: true });
  const advice = el("p.hint");
  const unplaced = el("p.hint");
  const selection = sides({ onChange: select, onTurn: () => legend.markPicked() });
  const legend = key(selection);
  const names = naming({
    target: () => ({ picks: selection.read()[0], column: colour.column() }),
    onEdit: showEdit,
    onError,
  });
  const saves = Object.entries({
    SVG: () => saved("svg", svgBlob),
    PNG: () => saved("png", pngBlob),
    CSV: () => call("markers.choosing.download_map", { variable, embedding: layout.name }),
  }).map(([format, make]) => {
    const button = downloadButton(format, { make, onError, savesOwnWork: true });
    return Object.assign(button, { className: "link", ariaLabel: `Save map as ${format}` });
  });
  const hide = el(
    "button.link",
    { type: "button", "aria-label": "Hide cells", onclick: () => turn(false) },
    "Hide",
  );
  const card = el(
    "section.card.map-card",
    { "aria-label": "Cells", onpointerdown: use, onkeydown: use },
    el("div.row.map-head", {}, el("h2.grow", {}, "Cells"), ...saves, hide),
    el("div.row.map-tools", {}, ...colour.elements, embedding),
    reading,
    messages.element,
    plot,
    el("div.map-choice", {}, advice, unplaced, selection.element, ...names.elements),
    legend.element,
  );
  const strip = el("button.card.map-strip", { type: "button", onclick: () => turn(true) });
  const element = el("div.outcome.marker-cells", { hidden: true }, card, strip);
  darkScheme.addEventListener("change", () => colouring && load());
  onCrash(() => selection.read()[0].length && deselect());

  function use() {
    isInUse = true;
  }

  function setOpen(isOpen) {
    [card.hidden, strip.hidden] = [!isOpen, isOpen];
    strip.textContent = embedding.length ? "Show cells and map" : "Show cells";
  }

  function turn(isOpen) {
    use();
    setOpen(isOpen);
    (isOpen ? hide : strip).focus();
    load();
  }

  /** Await Python's answer, unless `controller` is aborted, with a bar if it reads the file. */
  function ask(action, request, { signal }) {
    function onProgress({ fraction }) {
      [reading.hidden, reading.value] = [false, fraction];
    }
    return call(`markers.choosing.${action}`, request, { signal, onProgress }).finally(() => {
      reading.hidden = true;
    });
  }

  /** Bring the map and its key up to date. A card that is folded away costs nothing. */
  async function load() {
    loading?.abort();
    if (card.hidden) return;
    const mine = new AbortController();
    loading = mine;
    card.ariaBusy = "true";
    messages.clear();
    names.describe();
    plot.hidden = !embedding.length;
    advice.textContent = plot.hidden ? ADVICE.none : ADVICE.map;
    for (const button of saves) button.hidden = plot.hidden;
    const [name, wanted] = [embedding.value || null, colour.read()];
    try {
      const [{ mapView, coloursOf }, { numbersOf }, placed, found] = await Promise.all([
        import("./view.js"),
        import("./labels.js"),
        name && name !== layout?.name && ask("places", { embedding: name }, mine),
        ask("colours", { variable: wanted, embedding: name }, mine),
      ]);
      mine.signal.throwIfAborted();
      if (placed) layout = { ...placed, name, places: unpack(placed.places, Float32Array) };
      unplaced.textContent = name && layout.unplaced;
      colouring = { ...found, shades: unpack(found.shades, Uint16Array) };
      variable = wanted?.gene ? { ...wanted, gene: found.name } : wanted;
      legend.show(variable, colouring, coloursOf(colouring), numbersOf(found.groups ?? []));
      for (const button of saves) button.disabled = false;
      if (name) view ??= mapView(plot, { onLasso });
      await draw();
    } catch (error) {
      if (!mine.signal.aborted) onError(error);
    }
    if (loading === mine) card.ariaBusy = "false";
  }

  async function draw() {
    const map = await view;
    if (!map || !layout || !colouring) return;
    const outlines = selection.read().flatMap((picks, side) => {
      const lasso = picks.find((pick) => pick.embedding === layout.name);
      return lasso?.outlines.map((points) => ({ side, points })) ?? [];
    });
    plot.ariaLabel = `${layout.axis}: ${colouring.title}, ${layout.tally}`;
    await map.show({ layout, colouring, isPicked, outlines });
  }

  function onLasso(outline, isAdded) {
    const pick = { embedding: layout.name };
    const others = (isAdded && selection.like(pick)?.outlines) || [];
    selection.put({ ...pick, outlines: [...others, outline] });
  }

  /** The test is started before the map is painted again, so that both go on at once. */
  async function select() {
    selecting?.abort();
    const mine = new AbortController();
    selecting = mine;
    const picks = selection.read();
    messages.clear();
    legend.markPicked();
    names.describe();
    advice.hidden = picks[0].length > 0;
    try {
      const found = picks[0].length ? await ask("select", { sides: picks }, mine) : null;
      if (found) selection.show(found);
      isPicked = found && unpack(found.is_picked, Uint8Array);
      await onSelection(found);
      await draw();
    } catch (error) {
      if (!mine.signal.aborted) onError(error);
    }
  }

  function deselect() {
    selection.reset();
    return select();
  }

  /** Picks by label would now mean other cells, so they go. */
  function forgetSelection() {
    selecting?.abort();
    selection.reset();
    [isPicked, advice.hidden] = [null, false];
  }

  function showEdit(found) {
    forgetSelection();
    colour.offer({ columns: found.columns });
    colour.showColumn(found.after ?? colour.column());
    return Promise.all([onEdit(found), load()]);
  }

  async function saved(extension, toBlob) {
    const { figureOf } = await import("./figure.js");
    const blob = await toBlob(figureOf(layout, colouring));
    return new File([blob], `${colouring.file_name}.${extension}`, { type: blob.type });
  }

  return {
    element,
    hasUnsavedLabels: names.isUnsaved,
    /** Start afresh with other data. */
    show({ columns, numbers, embeddings, likely_column }) {
      forgetSelection();
      names.reset();
      [layout, colouring, isInUse, element.hidden] = [null, null, false, false];
      for (const button of saves) button.disabled = true;
      setOptions(embedding, embeddings);
      embedding.hidden = embeddings.length < 2;
      colour.forgetGene();
      colour.offer({ columns, numbers });
      colour.showColumn(likely_column);
      setOpen(embeddings.length > 0);
      load();
    },
    /** Offer a label table's columns and maps too. It may have replaced those that picks rest on. */
    addTable({ columns, numbers, embeddings, replaced, has_maps }) {
      const isFirstMap = !embedding.length && has_maps;
      keepChoice(embedding, embeddings);
      if (isFirstMap) setOpen(true);
      embedding.hidden = embeddings.length < 2;
      colour.offer({ columns, numbers });
      layout = null;
      const isStale = ({ labels, numbers, outlines }) =>
        outlines ? has_maps : replaced.includes(labels ?? numbers);
      if (selection.read().flat().some(isStale)) deselect();
      load();
    },
    /** Colour by a column, once the promise `when` has settled. */
    showColumn(name, when) {
      colour.showColumn(name);
      when.then(load);
    },
    showGene(name) {
      colour.showGene(name);
      load();
    },
    matrixChanged: () => variable?.gene && load(),
    /** Leave a result the room that it needs, unless the user is working here. */
    makeRoom() {
      if (!isInUse && !isWide.matches) setOpen(false);
    },
  };
}
