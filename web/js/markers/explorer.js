import { call } from "../python.js";
import { el, idOf } from "../ui/element.js";
import { setOptions } from "../ui/fields.js";
import { virtualTable } from "../ui/virtual-table.js";
import { copyButton } from "./copy-button.js";
import { figureView } from "./figure-view.js";
import { keepChoice } from "./keep-choice.js";

const VIEWS = {
  table: "Table",
  volcano: "Volcano",
  dots: "Dot plot",
  distribution: "Distribution",
  embedding: "UMAP",
};
const LIST_LENGTHS = [20, 50, 100, 500].map((value) => ({ value, label: `First ${value}` }));

/** A result's table and figures, which share one chosen group and one chosen gene. */
export function explorer({ onError }) {
  let result = null;
  let view = "table";
  let chosen = null;
  let tableShows = null;
  let lastQuery = null;
  let turn = 0;

  const group = el("select", { onchange: () => choose({}) });
  const comparison = el("p.hint");
  const geneName = el("output", { "aria-label": "Chosen gene" });
  const buttons = Object.fromEntries(
    Object.entries(VIEWS).map(([id, label]) => [
      id,
      el("button", { type: "button", onclick: () => open(id) }, label),
    ]),
  );
  const table = virtualTable({
    label: "Marker genes",
    searchLabel: "Search genes",
    onChoose(row) {
      tableShows.row = row;
      choose({ row });
    },
    onError,
  });
  const listLength = el("select", { "aria-label": "Genes to copy" });
  setOptions(listLength, [...LIST_LENGTHS, { value: "", label: "All" }]);
  const copy = copyButton("Copy genes", { text: geneList, onError });
  table.element.firstChild.append(el("div.row.gene-list", {}, listLength, copy));

  const embedding = el("select", { "aria-label": "Embedding", onchange: refresh });
  const colour = el("select", { "aria-label": "Colour by", onchange: refresh });
  setOptions(colour, [
    { value: "group", label: "Colour by group" },
    { value: "gene", label: "Colour by gene" },
  ]);
  const mapControls = el("div.row", {}, colour, embedding);
  const figure = figureView({ controls: mapControls, onGene: (gene) => choose({ gene }), onError });

  const element = el(
    "div.marker-result",
    {},
    el(
      "div.row.marker-group",
      {},
      el("label", { for: idOf(group) }, "Markers of"),
      group,
      comparison,
    ),
    el(
      "div.marker-views",
      {},
      el("div", { role: "group", "aria-label": "View" }, ...Object.values(buttons)),
      el("p.hint", { title: "Click a gene in the table or a plot" }, "Gene ", geneName),
    ),
    table.element,
    figure.element,
  );

  const source = () => ({ result: result.id, group: group.value });

  function geneList() {
    const count = Number(listLength.value) || null;
    return call("markers.gene_list", { ...source(), query: lastQuery, count });
  }

  /** Choose a gene by its `gene` number or its table `row`, or else the group's first. */
  async function choose(which) {
    const mine = ++turn;
    comparison.textContent = result.groups[group.selectedIndex].comparison;
    const isClick = Object.keys(which).length > 0;
    if (isClick) colour.value = "gene";
    else if (view === "table") showTable({ row: 0 });
    try {
      const found = await call("markers.find_gene", { ...source(), ...which });
      if (mine !== turn) return;
      chosen = { ...found, isFromFigure: "gene" in which };
      geneName.textContent = found.name;
      await refresh();
    } catch (error) {
      if (mine === turn) onError(error);
    }
  }

  function showTable({ row, isFromFigure }) {
    const wanted = source();
    if (JSON.stringify({ ...wanted, row }) === JSON.stringify(tableShows)) return;
    tableShows = { ...wanted, row };
    const showing = table.show((query) => {
      lastQuery = query;
      return call("markers.table_page", { ...wanted, query });
    }, row);
    if (isFromFigure && row !== null) table.reveal(row);
    return showing;
  }

  function open(id) {
    view = id;
    return refresh();
  }

  function refresh() {
    for (const [id, button] of Object.entries(buttons)) button.ariaPressed = String(id === view);
    table.element.hidden = view !== "table";
    figure.element.hidden = view === "table";
    mapControls.hidden = view !== "embedding";
    buttons.embedding.textContent = embedding.selectedOptions[0]?.label ?? VIEWS.embedding;
    if (!chosen) return;
    if (view === "table") return showTable(chosen);
    const isMap = view === "embedding";
    const needsGene = view === "distribution" || (isMap && colour.value === "gene");
    const request = {
      ...source(),
      kind: view,
      gene: needsGene ? chosen.gene : null,
      embedding: isMap ? embedding.value : null,
    };
    figure.show(request, { gene: chosen.gene, group: group.value });
  }

  return {
    element,
    stop: figure.stop,
    clear() {
      turn++;
      [view, chosen, colour.value] = ["table", null, "group"];
      setOptions(embedding, []);
      table.reset();
    },
    show(next) {
      const previous = group.value;
      // A restarted Python gives other results the same numbers.
      [result, chosen, tableShows] = [next, null, null];
      figure.forget();
      setOptions(group, next.groups);
      if (next.groups.some(({ value }) => value === previous)) group.value = previous;
      keepChoice(embedding, next.embeddings);
      embedding.hidden = next.embeddings.length < 2;
      buttons.volcano.hidden = !next.has_fold_changes;
      if (view === "volcano" && !next.has_fold_changes) view = "table";
      buttons.embedding.hidden = !next.embeddings.length;
      refresh();
      return choose({});
    },
  };
}
