import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el, idOf } from "../ui/element.js";
import { findings } from "./findings.js";

const NO_DATA = [
  "See whose code is similar",
  "Drop the zip from your course site, or load the example. Every pair of submissions is " +
    "compared on your own computer. New names, comments and layout do not hide a match.",
];
const RUNNING = ["Comparing…", "The graph will grow here."];
const REPORTS = {
  chosen: ["This pair", "The pair shown side by side."],
  follow_up: ["Pairs to follow up", "Those that you marked, with your notes."],
  above: ["Similar pairs", "All from the threshold up, less those dismissed."],
};

/** The card on the right: what to do next, then the `grouping` element, then the findings. */
export function resultView({ grouping, onHide, onError }) {
  let shown = null;
  let filled = false;
  let running = false;
  let growing = false;
  let wantsGrouping = false;

  const found = findings({ onError });
  const advice = el("div.placeholder");
  const title = el("h2");
  const swap = el("button.link", { type: "button", onclick: () => showGrouping(!wantsGrouping) });
  const hide = el("input", {
    type: "checkbox",
    role: "switch",
    onchange: () =>
      onHide(hide.checked)
        .then(() => shown && !running && found.refresh())
        .catch(onError),
  });
  const csv = downloadButton("Download CSV", {
    make: () => call("compare.download_csv", { result: shown.id }),
    onError,
  });
  const reports = el(
    "div.card.menu",
    { popover: true },
    el("p", {}, "One HTML file with the code side by side. It opens offline and prints."),
    ...Object.entries(REPORTS).map(reportRow),
  );
  const report = el("button.button", { type: "button", popovertarget: idOf(reports) }, "Report");
  const element = el(
    "section.card",
    { "aria-label": "Results" },
    el(
      "div.row.result-head",
      {},
      el("div.grow", {}, title, swap),
      el("label.check", {}, hide, "Hide names"),
      csv,
      report,
    ),
    reports,
    advice,
    grouping,
    found.element,
  );

  function reportRow([which, [label, note]]) {
    const button = downloadButton(label, {
      make: () =>
        call("compare.download_report", { ...found.readView(), which, pair: found.chosenPair() }),
      onError(error) {
        reports.hidePopover();
        onError(error);
      },
    });
    button.disabled = false;
    return el("div.row", {}, button, el("p.hint", {}, note));
  }

  function update() {
    const isGrouping = !running && filled && (wantsGrouping || !shown);
    const isFinished = !running && !isGrouping && shown !== null;
    const [heading, text] = running ? RUNNING : NO_DATA;
    advice.replaceChildren(el("div.compare-sketch"), el("h3", {}, heading), el("p", {}, text));
    advice.hidden = isGrouping || isFinished || growing;
    grouping.hidden = !isGrouping;
    found.element.hidden = !isFinished && !growing;
    csv.disabled = report.disabled = !isFinished;
    title.textContent = isGrouping ? "Check the grouping" : "Results";
    swap.textContent = isGrouping ? "Back to the last results" : "Show the grouping";
    swap.hidden = running || !shown || !filled;
  }

  function showGrouping(wanted) {
    wantsGrouping = wanted;
    update();
  }

  function show(result) {
    shown = result;
    running = growing = false;
    showGrouping(false);
    return found.show(result);
  }

  update();
  return {
    element,
    shownId: () => shown?.id ?? null,
    showGrouping: () => showGrouping(true),
    clear() {
      shown = null;
      update();
    },
    setFilled(isFilled) {
      filled = isFilled;
      update();
    },
    setRunning(isRunning) {
      const wasStopped = running && !isRunning;
      running = isRunning;
      growing = false;
      if (running || wasStopped) found.clearGraph();
      if (wasStopped && shown) found.show(shown).catch(onError);
      update();
    },
    showGrowing(graph) {
      if (!growing) {
        growing = true;
        update();
      }
      found.showGrowing(graph);
    },
    show,
  };
}
