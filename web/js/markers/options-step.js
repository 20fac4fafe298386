import { el } from "../ui/element.js";
import { disclosure, field, numberIn, setOptions } from "../ui/fields.js";
import { comparison } from "./comparison.js";

const DIRECTIONS = [
  { value: "both", label: "Up and down" },
  { value: "up", label: "Up in the group" },
  { value: "down", label: "Down in the group" },
];
const PRESETS = [
  { value: "", label: "Tilewave", note: "Tie-corrected, with scanpy’s fold change." },
  {
    value: "scanpy",
    label: "scanpy",
    note: "The numbers of rank_genes_groups’ Wilcoxon test: it takes raw, and does not normalise.",
  },
  {
    value: "seurat",
    label: "Seurat",
    note: "Continuity correction and Seurat 5’s fold change. Either side may meet the % filter.",
  },
];

/** What to compare, and how. */
export function optionsStep({ onTest, onColumn, onReadiness, onError }) {
  let conventions;
  const cells = comparison({ onSample: onTest, onColumn, onReadiness, onError });
  const preset = el("select", { onchange: choosePreset });
  const presetNote = el("p.hint");
  const limit = (range) =>
    el("input", { type: "number", step: "any", placeholder: "Any", ...range });
  const [maxP, minFold, minShare] = [{ min: 0, max: 1 }, { min: 0 }, { min: 0, max: 100 }].map(
    limit,
  );
  const direction = el("select", { onchange: countFilters });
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
      field(
        "Direction",
        direction,
        el(
          "p.hint",
          {},
          "The fold change’s limit holds either way. Going down, the % is of the other cells.",
        ),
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
  setOptions(direction, DIRECTIONS);

  /** Data with no labels has nothing to compare until one of these brings some. */
  const enabling = (bring) => (found) => {
    element.disabled = false;
    return bring(found);
  };

  function choosePreset() {
    followPreset();
    onTest();
  }

  function followPreset() {
    presetNote.textContent = PRESETS[preset.selectedIndex].note;
    const { keep_unlabelled, tie_correct, corr_method } = conventions[preset.value];
    cells.keepUnlabelledByDefault(keep_unlabelled);
    cells.setPreset(preset.value !== "");
    tieCorrect.checked = tie_correct;
    correction.value = corr_method;
  }

  function countFilters() {
    const set = [maxP, minFold, minShare, topGenes].filter(({ value }) => value !== "");
    if (direction.value !== "both") set.push(direction);
    filterTally.textContent = set.length ? `${set.length} set` : "";
  }

  return {
    element,
    show(file) {
      const { columns, choices } = file;
      conventions = file.presets;
      if (!correction.length) {
        setOptions(correction, choices.corr_method);
        setOptions(sort, choices.sort);
        setOptions(mode, choices.mode);
        followPreset();
      }
      element.disabled = !columns.length;
      return cells.reset(file);
    },
    addColumns: enabling(cells.addColumns),
    showSelection: enabling(cells.showSelection),
    showEdit: enabling(cells.showEdit),
    isReady: cells.isReady,
    isComplete: cells.isComplete,
    isNarrowed: cells.isNarrowed,
    read() {
      const { options: compared, ...which } = cells.read();
      const options = {
        ...compared,
        direction: direction.value,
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
