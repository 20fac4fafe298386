// The Markers tab: joins the data, the options and the result to Python's app/markers/actions.py.
import { chosenBackend } from "../backend.js";
import { call, onCrash } from "../python.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { runBar } from "../ui/run-bar.js";
import { dataStep } from "./data-step.js";
import { intake } from "./intake.js";
import { cellsCard } from "./map/card.js";
import { optionsStep } from "./options-step.js";
import { resultView } from "./result-view.js";

const UNSAVED = "Your edited labels are not exported yet, and other data would replace them.";
// The longest that the map waits for a table, since both need Python.
const TABLE_FIRST_MS = 400;
const wordsFor = (files) => `Opening ${files.length === 1 ? files[0].name : "the files"}…`;

export function mount(panel) {
  let opening = Promise.resolve();
  let isOpening = false;
  let stopper = null;
  // The last run's matrix, and the kinds of test that are quick on it.
  let quick = { matrix: null, tests: [] };
  let usedColumns = [];
  let onAnswer = () => {};

  const messages = notices();
  const data = dataStep({
    onFiles: (files, paths) =>
      replace(wordsFor(files), () => opener.openFiles(files, paths), files),
    onLabels: (files) => open(wordsFor(files), () => opener.openLabels(files)),
    onExample: () => replace("Simulating the example…", opener.openExample),
    onCancel: () => stopper.abort(),
    test: () => options.read().options,
    onError: messages.onlyError,
  });
  const options = optionsStep({
    onTest: data.redescribe,
    onColumn: (column) => cells.showColumn(column, nextAnswer()),
    onReadiness,
    onError: messages.onlyError,
  });
  const cells = cellsCard({ source, onSelection, onEdit });
  const opener = intake({
    ask: (question, answers) => data.ask(question, answers, (task) => open("Opening…", task)),
    onData,
    onLabels,
    onWaiting: data.showWaiting,
    control: () => ({ signal: stopper.signal, onProgress: data.showProgress }),
  });
  const result = resultView({ onError: messages.onlyError });
  const inputs = el("fieldset", {}, data.element, options.element);
  const form = el("form.card", { "aria-label": "Set-up" }, inputs);
  const bar = runBar(form, {
    read,
    job: run,
    result: result.element,
    isQuick,
    onError: messages.onlyError,
  });
  form.append(bar.element);
  const outcome = el("div.outcome", {}, messages.element, result.element);
  panel.append(el("div.job", {}, form, cells.element, outcome));
  result.element.addEventListener("genechosen", ({ detail }) => cells.showGene(detail));
  data.element.addEventListener("change", ({ target }) => target.files || cells.matrixChanged());
  onCrash(clearResult);

  function clearResult() {
    result.clear();
    bar.resultCleared();
  }

  function onReadiness() {
    // A name given now would be lost with the data, unasked.
    cells.element.inert = isOpening;
    bar.setReady(!isOpening && options.isReady());
  }

  async function onData(summary, tableNames) {
    const lapsed = [
      ...tableNames,
      options.isNarrowed() && "the choice of reference, groups and subset",
      data.hasOverrides() && "the settings under Normalising",
    ]
      .filter(Boolean)
      .join("; ");
    clearResult();
    const note = lapsed && `Closed with the data before: ${lapsed}.`;
    await Promise.all([options.show(summary), data.show(summary, note), cells.show(summary)]);
  }

  /** Say that these columns now hold other labels. */
  function columnsChanged(names) {
    if (names.some((name) => usedColumns.includes(name))) bar.inputsChanged();
  }

  async function onLabels(summary) {
    columnsChanged(summary.replaced);
    result.columnsChanged();
    data.showMatched(summary.matched);
    cells.addTable(summary);
    await options.addColumns(summary);
  }

  function onSelection(found) {
    if (found) columnsChanged([found.column]);
    return options.showSelection(found);
  }

  function onEdit(found) {
    columnsChanged([found.before, found.after].filter(Boolean));
    result.columnsChanged();
    return options.showEdit(found);
  }

  /** Like `open`, but ask first if edited labels would be lost. Label tables lose none. */
  function replace(words, task, files) {
    open(words, async () => {
      if (!cells.hasUnsavedLabels()) return task();
      const kinds = files && (await call("markers.sort_files", {}, { files }));
      if (kinds?.every((kind) => kind === "labels")) return task();
      const answers = [
        { label: "Keep them", task: () => {} },
        { label: "Discard and open", task },
      ];
      data.ask(UNSAVED, answers, (chosen) => open(words, chosen));
    });
  }

  /** Files open one after another, so the page always describes the one that Python holds. */
  function open(words, task) {
    isOpening = true;
    bar.cancel();
    onReadiness();
    data.setBusy(words);
    result.stopReading();
    const mine = opening.then(async () => {
      messages.clear();
      stopper = new AbortController();
      try {
        await task();
      } catch (error) {
        if (error !== stopper.signal.reason) messages.onlyError(error);
      }
      if (opening !== mine) return;
      data.setBusy(stopper.signal.aborted ? "Opening was cancelled." : "");
      isOpening = false;
      onReadiness();
    });
    opening = mine;
  }

  function read() {
    const { scale, ...matrix } = data.read();
    const comparison = options.read();
    return { ...matrix, ...comparison, options: { ...comparison.options, ...scale } };
  }

  /** The matrix that the map reads its genes from. */
  function source() {
    const { scale, ...matrix } = data.read();
    return { ...matrix, options: { ...scale, preset: options.read().options.preset } };
  }

  function nextAnswer() {
    return new Promise((resolve) => {
      onAnswer = resolve;
      setTimeout(resolve, result.shownId() === null ? 0 : TABLE_FIRST_MS);
    });
  }

  /** What decides which values are loaded, and where. */
  function matrixOf({ matrix, max_memory_mb, options: { normalize, log_base, preset } }) {
    return JSON.stringify([matrix, max_memory_mb, normalize, log_base, preset, chosenBackend()]);
  }

  function isQuick(settings) {
    const { sample, within, block } = settings.options;
    const kind = sample ? "samples" : within || block ? "strata" : "cells";
    const isLoaded = quick.matrix === matrixOf(settings);
    return isLoaded && quick.tests.includes(kind) && options.isComplete();
  }

  /** A run that was not asked for leaves the form free, and the last result in its place. */
  async function run(settings, { isAsked, ...control }) {
    const request = { ...settings, backend: chosenBackend(), shown: result.shownId() };
    const matrix = matrixOf(settings);
    const { sample, pair, block, within } = settings.options;
    const columns = [settings.column, settings.subset?.[0], sample, pair, block, within];
    // Until it ends, the result before it still counts too.
    usedColumns = [...usedColumns, ...columns];
    messages.clear();
    result.stopReading();
    result.element.ariaBusy = "true";
    inputs.disabled = isAsked;
    if (isAsked) result.setRunning(true);
    try {
      const found = await call("markers.run", request, control);
      [quick, usedColumns] = [{ matrix, tests: found.quick }, columns];
      if (isAsked) cells.makeRoom();
      await result.show(found);
    } finally {
      inputs.disabled = false;
      result.element.ariaBusy = "false";
      result.setRunning(false);
      // After the frame that shows the table.
      requestAnimationFrame(() => setTimeout(onAnswer));
    }
  }
}
