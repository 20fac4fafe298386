import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el, idOf } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { virtualTable } from "../ui/virtual-table.js";
import { cloneView } from "./clone-view.js";
import { dotPlot } from "./dot-plot.js";
import { hitView } from "./hit-view.js";

const NO_DATA = [
  "Align DNA or proteins, exactly",
  "Give a query and a target, or load the example. Two proteins, two genomes, or reads against " +
    "a database: every cell of the Smith-Waterman matrix is scored, on your own computer.",
];
const NOT_RUN = ["No alignment yet", "Check the mode and the scoring, then press Run."];
const RUNNING = ["Aligning…", "The hits will appear here."];

/** The finished run; before there is one, the wave's progress or what to do next. */
export function resultView({ onError }) {
  let shown = null;
  let filled = false;
  let running = false;
  let unfolded = false;
  const advice = el("div.placeholder");
  const subject = el("p.hint");
  const download = (label, format) =>
    downloadButton(label, {
      make: () => call("align.download", { result: shown.id, format }),
      onError,
    });
  const csv = download("Download CSV", "csv");
  const formats = el("div.card.menu", { popover: true });
  const more = el(
    "button.button",
    { type: "button", popovertarget: idOf(formats) },
    "Other formats",
  );
  const wave = dotPlot({ label: "Tile scores so far" });
  wave.element.append(el("p.hint.wave-note", {}, "Grey is where the wave has not been yet."));
  const live = el("div.align-wave", {}, wave.element);
  const warnings = notices();
  const hit = hitView({ onChoose: chooseFromPlot, onShown: revealRow, onError });
  const clone = cloneView({ onError });
  const table = virtualTable({
    label: "Hits",
    searchLabel: "Search hits",
    onChoose: (id) => hit.show(shown.id, id).catch(onError),
    onError,
  });
  const hits = el("div.align-hits", {}, table.element);
  const eachRead = el(
    "button.link.each-read",
    { type: "button", onclick: () => unfoldHits(hits.hidden).catch(onError) },
    "Each read’s alignment",
  );
  const ranOn = el("footer.hint");
  const element = el(
    "section.card",
    { "aria-label": "Results" },
    el(
      "div.row.result-head",
      {},
      el("div.grow", {}, el("h2", {}, "Results"), subject),
      csv,
      more,
      formats,
    ),
    warnings.element,
    advice,
    live,
    clone.element,
    eachRead,
    hits,
    hit.element,
    ranOn,
  );

  function update() {
    const finished = !running && shown !== null;
    const hasHits = finished && !shown.nothing;
    const [title, text] = running ? RUNNING : (shown?.nothing ?? (filled ? NOT_RUN : NO_DATA));
    advice.replaceChildren(el("div.align-sketch"), el("h3", {}, title), el("p", {}, text));
    advice.hidden = hasHits;
    live.hidden = true;
    csv.disabled = more.disabled = !hasHits;
    hits.hidden = hit.element.hidden = !(hasHits && unfolded);
    clone.element.hidden = eachRead.hidden = !(hasHits && shown.clone);
    eachRead.ariaExpanded = String(unfolded);
    warnings.element.hidden = ranOn.hidden = subject.hidden = !finished;
  }

  /** Under a clone's verdict, the hits wait until they are asked for. */
  async function unfoldHits(isUnfolded) {
    const result = shown.id;
    unfolded = isUnfolded;
    update();
    if (!unfolded) return;
    const listing = table.show((query) => call("align.table_page", { result, query }), 0);
    await Promise.all([listing, hit.show(result, 0)]);
  }

  function revealRow(id) {
    if (id !== null) table.reveal(id);
  }

  function chooseFromPlot(id) {
    table.reveal(id);
    hit.show(shown.id, id).catch(onError);
  }

  function formatRow({ value, label, note, offered }) {
    const button = download(label, value);
    button.disabled = !offered;
    return el("div.row", {}, button, el("p.hint", {}, note));
  }

  update();
  return {
    element,
    shownId: () => shown?.id ?? null,
    clear() {
      shown = null;
      hit.clear();
      update();
    },
    setFilled(isFilled) {
      filled = isFilled;
      if (!running) update();
    },
    setRunning(isRunning) {
      running = isRunning;
      if (running) hit.stopScoring();
      update();
    },
    showWave(plot) {
      advice.hidden = true;
      live.hidden = false;
      wave.setAxes(plot.axes);
      wave.setLayers(plot.layers);
    },
    async show(result) {
      shown = result;
      running = false;
      subject.textContent = result.subject;
      ranOn.textContent = result.ran_on;
      formats.replaceChildren(...result.formats.map(formatRow));
      warnings.clear();
      for (const warning of result.warnings) warnings.warning(warning);
      hits.classList.toggle("one-pair", result.one_pair);
      hits.style.setProperty("--span-letters", result.span_letters);
      table.reset();
      hit.element.classList.toggle("plot-first", result.plot_first);
      // Of all blocks, the plot is the answer, so their table goes under it.
      if (result.hits_last) hit.element.append(hits);
      else hit.element.before(hits);
      await unfoldHits(!result.nothing && !result.clone);
      if (result.clone) await clone.show(result.id, result.clone);
      element.firstChild.scrollIntoView({ block: "nearest" });
    },
  };
}
