import { call } from "../python.js";
import { dropZone } from "../ui/drop-zone.js";
import { el } from "../ui/element.js";
import { disclosure, field, setFacts, setOptions } from "../ui/fields.js";

/** Choosing the data and its labels, what they hold, and which matrix to test. */
export function dataStep({ onFiles, onLabels, onExample, onError }) {
  let matrices = [];
  let turn = 0;
  const zone = dropZone({
    label: "Choose or drop expression data",
    hint: ".h5ad, 10x, Loom or CSV. It is read here, and never uploaded.",
    wholePage: true,
    folderLabel: "Choose a 10x folder",
    onFiles,
    onError,
  });
  const busy = el("p.hint", { role: "status" });
  const question = el("div.stack.marker-question", { hidden: true, role: "status" });
  const waiting = el("p.hint", { role: "status" });
  const name = el("h3");
  const facts = el("dl.facts");
  const about = el("p.hint");
  const lapsed = el("p.hint", { role: "status" });
  const matrix = el("select", { onchange: () => describeMatrix().catch(onError) });
  const matrixNote = el("p.hint");
  const matrixField = field("Matrix", matrix, matrixNote);
  const geneNames = el("select");
  const geneNamesField = field("Gene names", geneNames);
  const normalize = el("input", { type: "checkbox" });
  const counts = el(
    "div.marker-counts",
    { hidden: true },
    el("p.hint", {}, "These look like counts, but fold changes need log scale."),
    el("label.check", {}, normalize, "Normalise (10,000 per cell, log1p)"),
  );
  const labelZone = dropZone({
    label: "Choose or drop a label table",
    hint: "CSV, TSV or xlsx, with a barcode in each row.",
    onFiles: (files) => onLabels(files),
  });
  const matched = el("div.stack", { role: "status" });
  const labels = disclosure("Labels from a table", labelZone.element, matched);
  const summary = el(
    "div.stack",
    { hidden: true },
    el("div.file-summary", {}, name, about, facts),
    lapsed,
    matrixField,
    geneNamesField,
    counts,
    labels,
  );
  const example = el("button.link", { type: "button", onclick: onExample }, "Load example");
  const element = el(
    "div.step.stack",
    {},
    el("div.row", {}, el("h2.grow", {}, "Data"), example),
    zone.element,
    busy,
    question,
    waiting,
    summary,
  );

  async function describeMatrix() {
    const mine = ++turn;
    const chosen = matrices[matrix.selectedIndex];
    matrixNote.textContent = chosen.note;
    setFacts(facts, chosen.facts);
    setOptions(geneNames, chosen.gene_names);
    geneNamesField.hidden = chosen.gene_names.length < 2;
    [counts.hidden, normalize.checked] = [true, false];
    const holdsCounts = await call("markers.holds_counts", { matrix: matrix.selectedIndex });
    if (mine === turn) counts.hidden = !holdsCounts;
  }

  return {
    element,
    read: () => ({
      matrix: matrix.selectedIndex,
      gene_names: geneNames.length ? geneNames.value : null,
      normalize: normalize.checked,
    }),
    normalise() {
      [counts.hidden, normalize.checked] = [false, true];
    },
    setBusy(words) {
      busy.textContent = words;
      if (words) question.hidden = true;
    },
    /** Offer `answers` ({label, task}), and hand the chosen one's task to `perform`. */
    ask(words, answers, perform) {
      const buttons = answers.map(({ label, task }) =>
        el("button.button", { type: "button", onclick: () => perform(task) }, label),
      );
      question.replaceChildren(el("p", {}, words), el("div.row", {}, ...buttons));
      question.hidden = false;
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
      lapsed.textContent = lapsedNote;
      matrices = file.matrices;
      name.textContent = file.name;
      about.textContent = file.about;
      setOptions(matrix, matrices);
      matrixField.hidden = matrices.length < 2;
      matched.replaceChildren();
      labels.open = !file.columns.length;
      summary.hidden = false;
      zone.shrink();
      return describeMatrix();
    },
  };
}
