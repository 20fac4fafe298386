import { el } from "../ui/element.js";
import { disclosure, field, numberIn, setOptions } from "../ui/fields.js";
import { comparison } from "./comparison.js";

const PRESETS = [
  { value: "", label: "Tilewave", note: "Tie-corrected, with scanpy’s fold change." },
  { value: "scanpy", label: "scanpy", note: "The numbers of rank_genes_groups’ Wilcoxon test." },
  { value: "seurat", label: "Seurat", note: "Continuity correction and Seurat 5’s fold change." },
];

/** What to compare, and how. */
export function optionsStep({ onReadiness, onError }) {
  const cells = comparison({ onReadiness, onError });
  const preset = el("select", { onchange: followPreset });
  const presetNote = el("p.hint");
  const limit = (range) =>
    el("input", { type: "number", step: "any", placeholder: "Any", ...range });
  const [maxP, minFold, minShare] = [{ min: 0, max: 1 }, {}, { min: 0, max: 100 }].map(limit);
  const filterTally = el("span.hint");
  const tieCorrect = el("input", { type: "checkbox", checked: true });
  const correction = el("select");
  const topGenes = el("input", { type: "number", min: 1, placeholder: "All" });
  const sort = el("select");
  const mode = el("select");
  const budget = el("input", { type: "number", min: 0, step: "any", placeholder: "Automatic" });
  const element = el(
    "fieldset.step.stack",
    { disabled: true },
    el("h2", {}, "Comparison"),
    ...cells.elements,
    disclosure(
      el("span", {}, "Filters ", filterTally),
      el(
        "div.pair",
        { oninput: countFilters },
        field("Adjusted p at most", maxP),
        field("log₂ FC at least", minFold),
        field("% of group at least", minShare),
        field("Top genes per group", topGenes),
      ),
    ),
    disclosure(
      "Statistics",
      field("Preset", preset, presetNote),
      field("P-value adjustment", correction),
      el("label.check", {}, tieCorrect, "Tie correction"),
    ),
    disclosure(
      "Advanced",
      el("p.hint", {}, "These change speed and memory use, never the result."),
      el("div.pair", {}, field("Sort", sort), field("Mode", mode)),
      field("Memory budget (MB)", budget),
    ),
  );
  setOptions(preset, PRESETS);

  function followPreset() {
    presetNote.textContent = PRESETS[preset.selectedIndex].note;
    tieCorrect.checked = preset.value !== "scanpy";
    correction.value = preset.value === "seurat" ? "bonferroni" : "benjamini-hochberg";
  }

  function countFilters() {
    const set = [maxP, minFold, minShare, topGenes].filter(({ value }) => value !== "");
    filterTally.textContent = set.length ? `${set.length} set` : "";
  }

  return {
    element,
    show(file) {
      const { columns, choices } = file;
      if (!correction.length) {
        setOptions(correction, choices.corr_method);
        setOptions(sort, choices.sort);
        setOptions(mode, choices.mode);
        followPreset();
      }
      element.disabled = !columns.length;
      return cells.reset(file);
    },
    addColumns(labels) {
      element.disabled = false;
      return cells.addColumns(labels);
    },
    isReady: cells.isReady,
    isNarrowed: cells.isNarrowed,
    read() {
      const { reference, ...which } = cells.read();
      const options = {
        reference,
        preset: preset.value || null,
        max_padj: numberIn(maxP),
        min_logfc: numberIn(minFold),
        min_pct: minShare.value === "" ? null : minShare.valueAsNumber / 100,
        tie_correct: tieCorrect.checked,
        corr_method: correction.value,
        n_genes: numberIn(topGenes),
        sort: sort.value,
        mode: mode.value,
      };
      return { ...which, max_memory_mb: numberIn(budget), options };
    },
  };
}
