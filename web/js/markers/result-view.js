import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { copyButton } from "./copy-button.js";
import { explorer } from "./explorer.js";

const NO_DATA = [
  "Find each cell type’s marker genes",
  "Drop your data anywhere on this page, or load the example. Every gene is tested in " +
    "every group with the Wilcoxon rank-sum test, on your own computer.",
];
const NOT_RUN = [
  "No markers yet",
  "Choose the column that holds your cell types or clusters, then press Run.",
];
const RUNNING = ["Ranking genes…", "Each group’s markers will appear here."];
// More warnings than this would leave no room for the result.
const MOST_OPEN_WARNINGS = 2;

/** The finished run, a group at a time; before there is one, what to do next. */
export function resultView({ onError }) {
  let shown = null;
  const advice = el("div.placeholder");
  const subject = el("p.hint");
  const treatment = el("p.hint");
  const download = downloadButton("Download CSV", {
    make: (control) => call("markers.results.download_csv", { result: shown.id }, control),
    onError,
  });
  const sums = downloadButton("Sums for DESeq2", {
    make: (control) => call("markers.results.download_sums", { result: shown.id }, control),
    onError,
  });
  sums.title = "Each sample’s summed counts, and a table of the samples";
  const warnings = notices();
  const warningCount = el("summary");
  const warningFold = el("details.result-warnings", {}, warningCount, warnings.element);
  const suggestion = el("p.hint.result-suggestion");
  const caution = el("span.hint");
  const views = explorer({ onError });
  const ranOn = el("p.hint");
  const methods = el("p.methods-text");
  const about = el(
    "details",
    {},
    el("summary", {}, "Methods", caution),
    el("div.row", {}, methods, copyButton("Copy methods", { text: () => shown.methods, onError })),
  );
  const footer = el("footer", {}, suggestion, about, ranOn);
  const content = el("div.marker-result", {}, warningFold, views.element, footer);
  const element = el(
    "section.card.marker-results",
    { "aria-label": "Results" },
    el(
      "div.row.result-head",
      {},
      el("div.grow", {}, el("h2", {}, "Results"), subject, treatment),
      el("div.result-downloads", {}, download, sums),
    ),
    advice,
    content,
  );

  function update([title, text], running = false) {
    advice.replaceChildren(el("div.marker-sketch"), el("h3", {}, title), el("p", {}, text));
    content.hidden = download.disabled = sums.disabled = running || shown === null;
    sums.hidden = !shown?.has_samples;
    advice.hidden = !content.hidden;
    subject.textContent = content.hidden ? "" : shown.subject;
    treatment.textContent = content.hidden ? "" : shown.summary;
  }

  update(NO_DATA);
  return {
    element,
    shownId: () => shown?.id ?? null,
    setRunning: (running) => update(running ? RUNNING : NOT_RUN, running),
    stopReading: views.stop,
    columnsChanged: views.columnsChanged,
    clear() {
      shown = null;
      views.clear();
      update(NOT_RUN);
    },
    async show(result) {
      // A result that takes another's place unasked must not move the page.
      const wasAwaited = content.hidden;
      shown = result;
      warnings.clear();
      for (const warning of result.warnings) warnings.warning(warning);
      warningCount.textContent = `${result.warnings.length} warnings`;
      warningFold.open = warningCount.hidden = result.warnings.length <= MOST_OPEN_WARNINGS;
      caution.textContent = result.caution;
      suggestion.textContent = result.suggestion;
      ranOn.textContent = result.ran_on;
      methods.textContent = result.methods;
      update(NOT_RUN);
      await views.show(result);
      call("markers.release_others", { result: result.id }).catch(onError);
      if (wasAwaited) element.scrollIntoView({ block: "nearest" });
    },
  };
}
