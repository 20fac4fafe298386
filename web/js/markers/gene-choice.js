import { call } from "../python.js";
import { el } from "../ui/element.js";
import { refillOptions } from "../ui/fields.js";

// A list may cost a pass over the file, so it is not read at every key.
const TYPING_MS = 500;

/** The controls above a dot plot, a heatmap or violins: which genes, and what splits the rows. */
export function geneChoice({ onChange, onError }) {
  let typing = 0;
  let listed = "";
  let splitsOf = null;

  const genes = el("input.grow", {
    type: "search",
    placeholder: "Paste your genes, in place of the top ones",
    "aria-label": "Genes to plot",
    spellcheck: "false",
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(takeList, TYPING_MS);
    },
    onchange: takeList,
  });
  const split = el("select", { "aria-label": "Split by", onchange: onChange });
  const isScaled = el("input", { type: "checkbox", checked: true, onchange: onChange });
  const scaling = el("label.check", {}, isScaled, "Scale each gene");
  const element = el("div.row.gene-choice", {}, genes, split, scaling);

  function takeList() {
    clearTimeout(typing);
    if (genes.value === listed) return;
    listed = genes.value;
    onChange();
  }

  async function offerSplits(result) {
    splitsOf = result;
    const columns = await call("markers.figures.split_columns", { result: result.id });
    const options = columns.map((value) => ({ value, label: `Split by ${value}` }));
    refillOptions(split, [{ value: "", label: "No split" }, ...options]);
  }

  return {
    element,
    /** Show the controls that apply, and return what they ask for. */
    async read(result, { hasList, maySplit }) {
      genes.hidden = scaling.hidden = !hasList;
      if (maySplit && splitsOf !== result) await offerSplits(result).catch(onError);
      split.hidden = !maySplit || split.length < 2;
      element.hidden = genes.hidden && split.hidden;
      return { genes: hasList ? listed : "", split: (maySplit && split.value) || null };
    },
    /** Ask for the columns again, and say whether one is in use. */
    forgetSplits() {
      splitsOf = null;
      return split.value !== "";
    },
    isScaled: () => isScaled.checked,
  };
}
