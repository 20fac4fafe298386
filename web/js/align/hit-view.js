import { chosenBackend } from "../backend.js";
import { call } from "../python.js";
import { el } from "../ui/element.js";
import { setFacts } from "../ui/fields.js";
import { alignmentView } from "./alignment-view.js";
import { changesView } from "./changes-view.js";
import { dotPlot } from "./dot-plot.js";

/** One hit: its figures, its dot plot, its letters and its pair's changes. */
export function hitView({ onChoose, onShown, onError }) {
  let source = null;
  let row = null;
  let listed = null;
  let plotted = null;
  let scoring = null;
  const title = el("h3");
  const about = el("p.hint");
  const noEvalue = el("p.hint");
  const facts = el("dl.facts");
  const caveats = el("ul.caveats");
  const plot = dotPlot({ label: "Dot plot", onChoose });
  const scoreTiles = el("button.link", { type: "button", hidden: true, onclick: toggleScoring });
  const alignment = alignmentView({ onPlace: plot.setPlace, onError });
  const changes = changesView({ onChoose: jumpTo, onError });
  const enlarge = el("button.link.enlarge", { type: "button", onclick: toggleSize }, "Enlarge");
  plot.addTool(enlarge);
  plot.element.append(scoreTiles);
  const element = el(
    "div.align-hit",
    {},
    el("div.hit-facts", {}, title, about, facts, noEvalue, caveats),
    changes.element,
    el("div.hit-panes", {}, plot.element, alignment.element),
  );

  function toggleSize() {
    enlarge.textContent = element.classList.toggle("enlarged") ? "Shrink" : "Enlarge";
  }

  /** A change may lie in another piece of the query, which is then shown. */
  async function jumpTo(position, located) {
    const mine = source;
    const columns = located ?? (await call("align.locate_position", { ...mine, position }));
    if (mine !== source) return;
    if (columns.hit !== mine.hit) onShown(await show(mine.result, columns.hit));
    if (source.hit !== columns.hit) return;
    alignment.jumpTo(columns);
    alignment.element.scrollIntoView({ block: "nearest" });
    plot.panTo(columns.place);
  }

  /** A run of many pairs keeps no tile scores, so the chosen pair is scored again alone. */
  async function startScoring() {
    const mine = new AbortController();
    const onProgress = (news) => news.plot && plot.setLayers(news.plot.layers);
    scoring = mine;
    scoreTiles.textContent = "Stop scoring tiles";
    try {
      const request = { ...source, hit: row, backend: chosenBackend() };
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

  /** Resolves to the hit's row in the table, unless another hit was asked for meanwhile. */
  async function show(result, hit) {
    const mine = { result, hit };
    source = mine;
    const found = await call("align.describe_hit", mine);
    const isPlotted = found.plot === plotted;
    const other = isPlotted ? null : await call("align.describe_plot", { result, hit: found.row });
    if (mine !== source) return null;
    row = found.row;
    title.textContent = found.title;
    about.textContent = found.about;
    noEvalue.textContent = found.evalue_note;
    setFacts(facts, found.facts);
    caveats.replaceChildren(...found.caveats.map((words) => el("li", {}, words)));
    element.classList.toggle("by-chance", found.by_chance);
    if (other) showPlot(found.plot, other);
    plot.choose(found.chosen);
    alignment.show(found, (range) => call("align.alignment_blocks", { ...mine, ...range }));
    changes.element.hidden = !found.changes;
    const isListed = found.changes?.name === listed;
    listed = found.changes?.name;
    if (found.changes && !isListed) await changes.show(mine, found.changes);
    return found.row;
  }

  return {
    element,
    stopScoring,
    show,
    /** A restarted Python gives other plots and tables the same names. */
    clear() {
      stopScoring();
      plotted = listed = null;
    },
  };
}
