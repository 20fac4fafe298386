import { call } from "../python.js";
import { el, idOf } from "../ui/element.js";
import { refillOptions, setOptions } from "../ui/fields.js";
import { virtualTable } from "../ui/virtual-table.js";
import { copyButton } from "./copy-button.js";
import { figureView } from "./figure-view.js";
import { geneChoice } from "./gene-choice.js";

const VIEWS = {
  overview: "Overview",
  table: "Table",
  volcano: "Volcano",
  samples: "Samples",
  dots: "Dot plot",
  heatmap: "Heatmap",
  distribution: "Distribution",
};
const GENE_VIEWS = ["samples", "distribution"];
const LIST_LENGTHS = [20, 50, 100, 500].map((value) => ({ value, label: `First ${value}` }));

/** A result's table and figures, which share one chosen group and one chosen gene. */
export function explorer({ onError }) {
  let result = null;
  let view = "table";
  let chosen = null;
  let tableShows = null;
  let lastQuery = null;
  let turn = 0;
  let lastRefresh = 0;

  const group = el("select", { onchange: changeGroup });
  const heading = el("label", { for: idOf(group) });
  const within = el("select", { "aria-label": "Show within", onchange: changeWithin });
  const withinChoice = el("div.row.marker-within", {}, "in", within);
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

  const figure = figureView({ onPick, onError });
  const choice = geneChoice({ onChange: refresh, onError });

  const element = el(
    "div.marker-result",
    {},
    el(
      "div.row.marker-group",
      {},
      heading,
      group,
      withinChoice,
      comparison,
      el("p.hint.chosen-gene", { title: "Click a gene in the table or a plot" }, "Gene ", geneName),
    ),
    el("div.marker-views", { role: "group", "aria-label": "View" }, ...Object.values(buttons)),
    table.element,
    choice.element,
    figure.element,
  );

  const source = () => ({ result: result.id, group: group.value, within: within.value || null });
  const isWhole = () => result.within !== null && !within.value;

  function geneList() {
    const count = Number(listLength.value) || null;
    return call("markers.results.gene_list", { ...source(), query: lastQuery, count });
  }

  function onPick(picked) {
    if ("gene" in picked) return choose(picked);
    within.value = picked.within;
    view = "table";
    return choose({});
  }

  function changeGroup() {
    const { parts } = result.groups[group.selectedIndex];
    refillOptions(within, [{ value: "", label: `each ${result.within}` }, ...parts]);
    return choose({});
  }

  /** A figure of one gene stays on that gene. */
  function changeWithin() {
    const isOfGene = chosen && GENE_VIEWS.includes(view);
    return choose(isOfGene ? { gene: chosen.gene } : {});
  }

  /** Offer the views that this result has, and leave one that it lacks. */
  function offerViews() {
    buttons.overview.hidden = result.within === null;
    buttons.volcano.hidden = !result.has_fold_changes || isWhole();
    buttons.samples.hidden = !result.has_samples;
    if (buttons[view].hidden || (view === "overview" && !isWhole())) view = "table";
    for (const [id, button] of Object.entries(buttons)) button.ariaPressed = String(id === view);
    table.element.hidden = view !== "table";
    figure.element.hidden = view === "table";
  }

  /** Choose a gene by its `gene` number or its table `row`, or else the group's first. */
  async function choose(which) {
    const mine = ++turn;
    const own = result.groups[group.selectedIndex];
    comparison.textContent = (own.parts[within.selectedIndex - 1] ?? own).comparison;
    offerViews();
    const isClick = Object.keys(which).length > 0;
    if (!isClick && view === "table") showTable({ row: 0 });
    try {
      const found = await call("markers.results.find_gene", { ...source(), ...which });
      if (mine !== turn) return;
      chosen = { ...found, isFromFigure: "gene" in which };
      geneName.textContent = found.name;
      if (isClick)
        element.dispatchEvent(new CustomEvent("genechosen", { bubbles: true, detail: found.name }));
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
      return call("markers.results.table_page", { ...wanted, query });
    }, row);
    if (isFromFigure && row !== null) table.reveal(row);
    return showing;
  }

  function open(id) {
    view = id;
    if (id !== "overview" || isWhole()) return refresh();
    within.value = "";
    return choose({});
  }

  async function refresh() {
    if (!result) return;
    offerViews();
    const hasList = view === "dots" || view === "heatmap";
    const hasRows = hasList || view === "distribution";
    const mine = ++lastRefresh;
    const listed = await choice.read(result, { hasList, maySplit: hasRows && !isWhole() });
    if (!chosen || mine !== lastRefresh) return;
    if (view === "table") return showTable(chosen);
    const request = {
      ...source(),
      ...listed,
      kind: view,
      gene: GENE_VIEWS.includes(view) ? chosen.gene : null,
    };
    const style = { isHeatmap: view === "heatmap", isScaled: choice.isScaled() };
    figure.show(request, style, { gene: chosen.gene, group: group.value });
  }

  return {
    element,
    stop: figure.stop,
    /** A figure may be split by a column that the result does not rest on. */
    columnsChanged() {
      if (choice.forgetSplits()) figure.forget();
      if (!choice.element.hidden) refresh();
    },
    clear() {
      turn++;
      [view, result, chosen] = ["table", null, null];
      table.reset();
    },
    show(next) {
      if (next.within !== null && next.within !== result?.within)
        [view, within.value] = ["overview", ""];
      // A restarted Python gives other results the same numbers.
      [result, chosen, tableShows] = [next, null, null];
      figure.forget();
      refillOptions(group, next.groups, next.first_group);
      heading.textContent = next.heading;
      withinChoice.hidden = next.within === null;
      return changeGroup();
    },
  };
}
