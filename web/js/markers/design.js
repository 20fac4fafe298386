import { el } from "../ui/element.js";
import { disclosure, field } from "../ui/fields.js";
import { keepChoice } from "./keep-choice.js";

const NONE = {
  sample: "None: test the cells",
  pair: "No column",
  block: "None",
  within: "No: all cells at once",
};
const OF_CELLS =
  "Testing the cells takes each for a replicate, and so calls genes that only differ between samples.";

/**
 * The samples, pairs, batches and cell types of a comparison. The samples that Python found are
 * chosen until the user chooses otherwise, and each grouping keeps its own choices.
 */
export function design({ onChange }) {
  const choices = new Map();
  let chosen = {};
  let shown = { columns: [], replicates: null };
  let hasPreset = false;

  const select = (option) =>
    el("select", {
      onchange({ target }) {
        chosen[option] = target.value;
        update();
        onChange();
      },
    });
  const selects = Object.fromEntries(Object.keys(NONE).map((option) => [option, select(option)]));
  const described = (label, option, hint) => field(label, selects[option], el("p.hint", {}, hint));
  const pairField = field("Paired by", selects.pair);
  const blockField = described("Batches", "block", "Finds markers that hold in every batch.");
  const why = el("p.hint", { role: "status" });
  const tally = el("span.hint");
  const folded = disclosure(
    el("span", {}, "Samples and batches ", tally),
    field("Samples", selects.sample),
    pairField,
    blockField,
    described("Repeat within", "within", "Compares in each cell type, say, in one run."),
  );
  folded.hidden = true;

  function read() {
    const found = hasPreset ? null : shown.replicates;
    const sample = chosen.sample ?? found?.sample;
    const pair = chosen.pair ?? (sample === found?.sample ? found?.pair : null);
    return {
      sample: sample || null,
      pair: (sample && pair) || null,
      block: (!sample && chosen.block) || null,
      within: chosen.within || null,
    };
  }

  function update() {
    const now = read();
    const found = shown.replicates;
    const pairsItself = found?.is_paired && !found.pair && now.sample === found.sample;
    const none = pairsItself ? { ...NONE, pair: "The samples themselves" } : NONE;
    for (const [option, label] of Object.entries(none)) {
      keepChoice(selects[option], [{ value: "", label }, ...shown.columns], now[option] ?? "");
    }
    pairField.hidden = !now.sample;
    blockField.hidden = Boolean(now.sample);
    folded.hidden = !shown.columns.length;
    tally.textContent = Object.values(now).filter(Boolean).join(", ");
    why.classList.toggle("marker-misfit", !now.sample || !found?.has_replicates);
    why.textContent = found ? `${found.reason} ${consequence(found, now)}` : "";
  }

  function consequence(found, { sample }) {
    if (!sample) return OF_CELLS;
    if (sample !== found.sample) return `Those of “${sample}” are tested, as you chose.`;
    if (found.has_replicates) return "So samples are tested, not cells.";
    return "To test the cells anyway, choose None under Samples.";
  }

  return {
    why,
    element: folded,
    read,
    withinOf: (column) => choices.get(column)?.within || null,
    isChosen: () => Object.keys(chosen).length > 0,
    /** A preset gives another program's test of cells. */
    setPreset(isSet) {
      hasPreset = isSet;
      update();
    },
    /** An edited copy of a column is tested as the column was. */
    carry(before, after) {
      if (choices.has(before)) choices.set(after, { ...choices.get(before) });
    },
    /** Offer all `columns` but the one that groups, with the `replicates` found for that one. */
    show(column, columns, replicates) {
      if (!choices.has(column)) choices.set(column, {});
      if (replicates && !shown.replicates) folded.open = true;
      chosen = choices.get(column);
      // Pools of samples are tested by their own column.
      const isOffered = ({ value }) => value !== column || value === replicates?.sample;
      shown = { columns: columns.filter(isOffered), replicates };
      update();
    },
    reset() {
      choices.clear();
      [chosen, shown, folded.open] = [{}, { columns: [], replicates: null }, false];
      update();
    },
  };
}
