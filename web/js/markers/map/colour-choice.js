import { call } from "../../python.js";
import { el, idOf } from "../../ui/element.js";
import { setOptions } from "../../ui/fields.js";

const GENE = { value: "gene", label: "Gene" };

/** What colours the map: a column, or a gene of the matrix that `source()` names. */
export function colourChoice({ source, onChange, onError }) {
  let offered = { columns: [], numbers: [] };
  // The column of labels that was shown last.
  let column = null;
  const select = el("select.grow", { "aria-label": "Colour by", onchange: choose });
  const suggestions = el("datalist");
  const gene = el("input.grow", {
    type: "text",
    placeholder: "Name",
    "aria-label": "Gene on the map",
    list: idOf(suggestions),
    hidden: true,
    oninput: () => suggest().catch(onError),
    onchange: onChange,
  });
  const option = (kind) => (name) => ({ value: JSON.stringify({ [kind]: name }), label: name });

  function choose() {
    update();
    if (gene.hidden || gene.value) onChange();
    if (!gene.hidden) gene.focus();
  }

  function update() {
    gene.hidden = select.value !== GENE.value;
    if (gene.hidden) column = JSON.parse(select.value).labels ?? column;
  }

  async function suggest() {
    const start = gene.value.trim();
    const names = await call("markers.choosing.suggest_genes", { start, source: source() });
    if (start === gene.value.trim())
      setOptions(
        suggestions,
        names.map((value) => ({ value, label: "" })),
      );
  }

  function showColumn(name) {
    column = name;
    select.value = name === null ? GENE.value : option("labels")(name).value;
    update();
  }

  return {
    elements: [el("label", { for: idOf(select) }, "Colour by"), select, gene, suggestions],
    column: () => column,
    showColumn,
    showGene(name) {
      [select.value, gene.value] = [GENE.value, name];
      update();
    },
    /** Offer other `columns` or `numbers`, and keep the choice if it is still there. */
    offer(changes) {
      offered = { ...offered, ...changes };
      const [before, names] = [select.value, offered.columns.map(({ value }) => value)];
      const numbers = offered.numbers.filter((name) => !names.includes(name));
      const options = [GENE, ...names.map(option("labels")), ...numbers.map(option("numbers"))];
      setOptions(select, options);
      showColumn(names.includes(column) ? column : (names[0] ?? null));
      if (options.some(({ value }) => value === before)) select.value = before;
      update();
    },
    forgetGene() {
      gene.value = "";
    },
    /** The variable (see app/markers/choosing/picks.py), or null if there is none to show. */
    read() {
      if (gene.hidden) return JSON.parse(select.value);
      if (gene.value.trim()) return { gene: gene.value, source: source() };
      return column === null ? null : { labels: column };
    },
  };
}
