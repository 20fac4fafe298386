import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el, idOf } from "../ui/element.js";
import { isLocked } from "../ui/out-of-date.js";
import { findings } from "./findings.js";
import { openReviewButton } from "./review-bar.js";

const NO_DATA = [
  "See whose code is similar",
  "Drop the zip from your course site, or load the example. Every pair of submissions is " +
    "compared on your own computer. New names, comments and layout do not hide a match.",
];
const RUNNING = ["Comparing…", "The graph will grow here."];
const WITHOUT_COMMENTS = "Names are blotted. Comments and notes are left out.";
const WITH_COMMENTS = "Comments may hold names that cannot be known, such as nicknames.";
const REPORTS = {
  chosen: ["This pair", "The pair shown side by side."],
  follow_up: ["Pairs to follow up", "Those that you marked, with your notes."],
  above: ["Similar pairs", "All from the threshold up, less those dismissed."],
};

/** The card on the right: what to do next, then the `grouping` element, then the findings. */
export function resultView({ grouping, onHide, onOpenReview, onError }) {
  let shown = null;
  let filled = false;
  let running = false;
  let growing = false;
  let wantsGrouping = false;
  let heading = { title: "", details: "" };

  const found = findings({
    onHeading(told) {
      heading = told;
      update();
    },
    onError,
  });
  const openReview = openReviewButton(onOpenReview);
  const advice = el("div.placeholder");
  const title = el("h2");
  const origin = el("p.hint.origin");
  const swap = el("button.link", { type: "button", onclick: () => showGrouping(!wantsGrouping) });
  const hide = el("input", { type: "checkbox", role: "switch", onchange: changePrivacy });
  const comments = el("input", { type: "checkbox", onchange: changePrivacy });
  const [csv, key] = Object.entries({ "Download CSV": "csv", "Download key": "key" }).map(
    ([label, kind]) =>
      downloadButton(label, {
        make: () => call(`compare.download_${kind}`, { result: shown.id }),
        onError,
      }),
  );
  const privacyWords = el("span.hint.grow");
  const privacy = el(
    "div.row.privacy",
    {},
    privacyWords,
    el("label.check", {}, comments, "Show comments and notes"),
    key,
  );
  const reports = el(
    "div.card.menu",
    { popover: true },
    el("p", {}, "One HTML file with the code side by side. It opens offline and prints."),
    ...Object.entries(REPORTS).map(reportRow),
  );
  const report = el(
    "button.button.export",
    {
      type: "button",
      popovertarget: idOf(reports),
      onclick: (event) => isLocked(report) && event.preventDefault(),
    },
    "Report",
  );
  const element = el(
    "section.card",
    { "aria-label": "Results" },
    el(
      "div.row.result-head",
      {},
      el("div.grow", {}, title, swap, origin),
      el("label.check", {}, hide, "Hide names"),
      csv,
      report,
    ),
    privacy,
    reports,
    advice,
    grouping,
    found.element,
  );

  async function changePrivacy() {
    // Showing comments is chosen anew each time that names are hidden.
    comments.checked &&= hide.checked;
    update();
    await onHide({ hidden: hide.checked, comments: comments.checked }).then(refresh).catch(onError);
  }

  function refresh() {
    return shown && !running && found.refresh();
  }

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
    const [advised, text] = running ? RUNNING : NO_DATA;
    advice.replaceChildren(el("div.compare-sketch"), el("h3", {}, advised), el("p", {}, text));
    advice.hidden = isGrouping || isFinished || growing;
    const neighbour = isFinished ? found.saveButton : csv;
    if (openReview.nextSibling !== neighbour) neighbour.before(openReview);
    openReview.hidden = running;
    grouping.hidden = !isGrouping;
    found.element.hidden = !isFinished && !growing;
    csv.disabled = key.disabled = report.disabled = !isFinished;
    const results = isFinished && heading.title ? `Results for ${heading.title}` : "Results";
    title.textContent = isGrouping ? "Check the grouping" : results;
    origin.textContent = isFinished ? heading.details : "";
    privacy.hidden = !hide.checked;
    privacyWords.textContent = comments.checked ? WITH_COMMENTS : WITHOUT_COMMENTS;
    swap.textContent = isGrouping ? "Back to the last results" : "Show the grouping";
    swap.hidden = running || !shown || !filled;
  }

  function showGrouping(wanted) {
    wantsGrouping = wanted;
    update();
  }

  function show(result) {
    shown = result;
    heading = { title: "", details: "" };
    running = growing = false;
    showGrouping(false);
    return found.show(result);
  }

  update();
  return {
    element,
    refresh,
    commitNote: found.commitNote,
    backUpReview: found.backUpReview,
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
