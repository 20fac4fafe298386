import { call } from "../python.js";
import { dropZone } from "../ui/drop-zone.js";
import { el } from "../ui/element.js";
import { disclosure, field, numberIn, setFacts, setOptions } from "../ui/fields.js";
import { notices } from "../ui/notices.js";
import { keepChoice } from "./keep-choice.js";

const AUTOMATIC = { value: "", label: "Automatic" };
const NORMALISING = [
  { ...AUTOMATIC, normalize: null },
  { value: "yes", label: "Yes", normalize: true },
  { value: "no", label: "No", normalize: false },
];

/** Choosing the data and its labels, what they hold, and which matrix to test. */
export function dataStep({ onFiles, onLabels, onExample, onCancel, test, onError }) {
  let describing = null;
  const zone = dropZone({
    label: "Choose or drop expression data",
    hint: ".h5ad, Seurat .rds, a Cell Ranger folder, GEO files, Loom or CSV. Read here, never uploaded.",
    wholePage: true,
    folderLabel: "Choose a folder of expression data",
    onFiles,
    onError,
  });
  const busy = el("p.hint", { role: "status" });
  const bar = el("progress.grow", { "aria-label": "Progress of opening" });
  const cancel = el("button.button", { type: "button", onclick: onCancel }, "Cancel opening");
  const reading = el("div.row", { hidden: true }, bar, cancel);
  const question = el("div.stack.marker-question", { hidden: true, role: "status" });
  const waiting = el("p.hint", { role: "status" });
  const name = el("h3");
  const facts = el("dl.facts");
  const about = el("p.hint");
  const lapsed = el("p.hint", { role: "status" });
  const warnings = notices();
  const plan = el("p.hint", { role: "status" });
  const redescribe = () => describeMatrix().catch(onError);
  const matrix = el("select", { onchange: redescribe });
  const matrixField = field("Matrix", matrix);
  const geneNames = el("select");
  const geneNamesField = field("Gene names", geneNames);
  const normalise = el("select", { onchange: redescribe });
  setOptions(normalise, NORMALISING);
  const logBase = el("input", {
    type: "number",
    min: 1,
    step: "any",
    placeholder: "Automatic",
    onchange: redescribe,
  });
  const valuesTally = el("span.hint");
  const values = disclosure(
    el("span", {}, "Normalising ", valuesTally),
    el(
      "p.hint",
      {},
      "Counts are scaled to 10,000 per cell, then log1p. Logarithms are left alone.",
    ),
    el("div.pair", {}, field("Normalise", normalise), field("Log base", logBase)),
  );
  const labelZone = dropZone({
    label: "Choose or drop a label table",
    hint: "CSV, TSV or xlsx: a barcode in each row, with labels or coordinates.",
    onFiles: (files) => onLabels(files),
  });
  const matched = el("div.stack", { role: "status" });
  const labels = disclosure("Labels from a table", labelZone.element, matched);
  const summary = el(
    "div.stack",
    { hidden: true },
    el("div.file-summary", {}, name, about, facts),
    plan,
    lapsed,
    warnings.element,
    matrixField,
    geneNamesField,
    values,
    labels,
  );
  const example = el("button.link", { type: "button", onclick: onExample }, "Load example");
  const element = el(
    "div.step.stack",
    {},
    el("div.row", {}, el("h2.grow", {}, "Data"), example),
    zone.element,
    busy,
    reading,
    question,
    waiting,
    summary,
  );

  const chosenGeneNames = () => (geneNames.selectedIndex > 0 ? geneNames.value : null);
  const scale = () => ({
    normalize: NORMALISING[normalise.selectedIndex].normalize,
    log_base: numberIn(logBase),
  });
  const countOverrides = () => [normalise, logBase].filter(({ value }) => value !== "").length;

  /** Say which matrix a run would test, and what it would do with the values. */
  async function describeMatrix() {
    describing?.abort();
    describing = new AbortController();
    const { signal } = describing;
    valuesTally.textContent = countOverrides() ? `${countOverrides()} set` : "";
    const { preset, sample } = test();
    const request = { matrix: matrix.value || null, sample, options: { ...scale(), preset } };
    try {
      const found = await call("markers.describe_matrix", request, { signal });
      plan.textContent = found.plan;
      setFacts(facts, found.facts);
      const kept = chosenGeneNames();
      if (kept === null) setOptions(geneNames, found.gene_names);
      else keepChoice(geneNames, found.gene_names);
      geneNamesField.hidden = geneNames.length < 2;
    } catch (error) {
      if (signal.aborted) return;
      plan.textContent = "";
      throw error;
    }
  }

  return {
    element,
    redescribe,
    hasOverrides: () => countOverrides() > 0,
    read: () => ({ matrix: matrix.value || null, gene_names: chosenGeneNames(), scale: scale() }),
    setBusy(words) {
      busy.textContent = words;
      reading.hidden = true;
      if (words) question.hidden = true;
    },
    /** Show how much of the file has been read, and offer to stop. */
    showProgress({ fraction }) {
      reading.hidden = false;
      bar.value = fraction;
    },
    /** Offer `answers` ({label, task}), and hand the chosen one's task to `perform`. */
    ask(words, answers, perform) {
      const buttons = answers.map(({ label, task }) =>
        el("button.button", { type: "button", onclick: () => perform(task) }, label),
      );
      question.replaceChildren(el("p", {}, words), el("div.row", {}, ...buttons));
      question.hidden = false;
      question.scrollIntoView({ block: "nearest" });
    },
    showWaiting(names) {
      const words = `Labels waiting for their expression data: ${names.join(", ")}.`;
      waiting.textContent = names.length ? words : "";
    },
    showMatched(lines) {
      matched.replaceChildren(...lines.map((line) => el("p.hint", {}, line)));
      labels.open = true;
      labelZone.shrink();
    },
    show(file, lapsedNote) {
      reading.hidden = true;
      lapsed.textContent = lapsedNote;
      name.textContent = file.name;
      about.textContent = file.about;
      warnings.clear();
      for (const warning of file.warnings) warnings.warning(warning);
      setFacts(facts, []);
      plan.textContent = "Looking at the values…";
      setOptions(matrix, [AUTOMATIC, ...file.matrices]);
      matrixField.hidden = file.matrices.length < 2;
      setOptions(geneNames, []);
      normalise.value = logBase.value = "";
      matched.replaceChildren();
      labels.open = !file.columns.length;
      summary.hidden = false;
      zone.shrink();
      return describeMatrix();
    },
  };
}
