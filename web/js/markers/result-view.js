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
const CAUTION = "Cells are not replicates: per-cell p-values overstate certainty between samples.";

/** The finished run, a group at a time; before there is one, what to do next. */
export function resultView({ onError }) {
  let shown = null;
  const advice = el("div.placeholder");
  const subject = el("p.hint");
  const treatment = el("p.hint");
  const download = downloadButton("Download CSV", {
    make: (control) => call("markers.download_csv", { result: shown.id }, control),
    onError,
  });
  const warnings = notices();
  const views = explorer({ onError });
  const ranOn = el("p.hint");
  const methods = el("p");
  const about = el(
    "details",
    {},
    el("summary", {}, "Methods", el("span.hint", {}, CAUTION)),
    el("div.row", {}, methods, copyButton("Copy methods", { text: () => shown.methods, onError })),
  );
  const footer = el("footer", {}, about, ranOn);
  const content = el("div.marker-result", {}, warnings.element, views.element, footer);
  const element = el(
    "section.card",
    { "aria-label": "Results" },
    el(
      "div.row.result-head",
      {},
      el("div.grow", {}, el("h2", {}, "Results"), subject, treatment),
      download,
    ),
    advice,
    content,
  );

  function update([title, text], running = false) {
    advice.replaceChildren(el("div.marker-sketch"), el("h3", {}, title), el("p", {}, text));
    content.hidden = download.disabled = running || shown === null;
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
    clear() {
      shown = null;
      views.clear();
      update(NOT_RUN);
    },
    async show(result) {
      shown = result;
      warnings.clear();
      for (const warning of result.warnings) warnings.warning(warning);
      ranOn.textContent = result.ran_on;
      methods.textContent = result.methods;
      update(NOT_RUN);
      await views.show(result);
      await call("markers.release_others", { result: result.id });
      element.scrollIntoView({ block: "nearest" });
    },
  };
}
