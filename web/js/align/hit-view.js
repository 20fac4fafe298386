import { chosenBackend } from "../backend.js";
import { call } from "../python.js";
import { el } from "../ui/element.js";
import { setFacts } from "../ui/fields.js";
import { virtualTable } from "../ui/virtual-table.js";
import { alignmentView } from "./alignment-view.js";
import { dotPlot } from "./dot-plot.js";

/** One hit: its figures, its dot plot, its letters and its differences. */
export function hitView({ onChoose, onError }) {
  let source = null;
  let plotted = null;
  let scoring = null;
  const title = el("h3");
  const facts = el("dl.facts");
  const caveats = el("ul.caveats");
  const plot = dotPlot({ label: "Dot plot", onChoose });
  const scoreTiles = el("button.link", { type: "button", hidden: true, onclick: toggleScoring });
  const alignment = alignmentView({ onPlace: plot.setPlace, onError });
  const differences = virtualTable({
    label: "Differences",
    searchLabel: "Search differences",
    onChoose: (id) => jumpTo(id).catch(onError),
    onError,
  });
  const enlarge = el("button.link.enlarge", { type: "button", onclick: toggleSize }, "Enlarge");
  plot.addTool(enlarge);
  plot.element.append(scoreTiles);
  const element = el(
    "div.align-hit",
    {},
    el("div.hit-facts", {}, title, facts, caveats),
    el(
      "div.hit-panes",
      {},
      plot.element,
      alignment.element,
      el("div.differences", {}, differences.element),
    ),
  );

  function toggleSize() {
    enlarge.textContent = element.classList.toggle("enlarged") ? "Shrink" : "Enlarge";
  }

  async function jumpTo(difference) {
    const mine = source;
    const columns = await call("align.locate_difference", { ...mine, difference });
    if (mine !== source) return;
    alignment.jumpTo(columns);
    plot.panTo(columns.place);
  }

  /** A run of many pairs keeps no tile scores, so the chosen pair is scored again alone. */
  async function startScoring() {
    const mine = new AbortController();
    const onProgress = (news) => news.plot && plot.setLayers(news.plot.layers);
    scoring = mine;
    scoreTiles.textContent = "Stop scoring tiles";
    try {
      const request = { ...source, backend: chosenBackend() };
      plot.setLayers(await call("align.score_tiles", request, { signal: mine.signal, onProgress }));
      scoreTiles.hidden = true;
    } catch (error) {
      if (!mine.signal.aborted) onError(error);
    }
    if (scoring === mine) stopScoring();
  }

  function stopScoring() {
    scoring?.abort();
    scoring = null;
    scoreTiles.textContent = "Show tile scores (aligns this pair again)";
  }

  function toggleScoring() {
    if (scoring) stopScoring();
    else startScoring();
  }

  function showPlot(name, found) {
    stopScoring();
    plotted = name;
    plot.setAxes(found.axes);
    plot.setPaths(found.paths, found.note);
    plot.resetZoom();
    plot.setLayers(found.layers);
    scoreTiles.hidden = found.layers.length > 0 || !found.has_tile_scores;
    if (!scoreTiles.hidden && found.is_small) startScoring();
  }

  return {
    element,
    stopScoring,
    /** A restarted Python gives other plots the same names. */
    clear() {
      stopScoring();
      plotted = null;
    },
    async show(result, hit) {
      const mine = { result, hit };
      source = mine;
      const found = await call("align.describe_hit", mine);
      const other = found.plot === plotted ? null : await call("align.describe_plot", mine);
      if (mine !== source) return;
      title.textContent = found.title;
      setFacts(facts, found.facts);
      caveats.replaceChildren(...found.caveats.map((words) => el("li", {}, words)));
      element.classList.toggle("by-chance", found.by_chance);
      if (other) showPlot(found.plot, other);
      plot.choose(found.chosen);
      alignment.show(found, (range) => call("align.alignment_blocks", { ...mine, ...range }));
      differences.reset();
      await differences.show((query) => call("align.difference_page", { ...mine, query }));
    },
  };
}
