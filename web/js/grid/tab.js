// The Grid tab: traces whatever the form holds with Python's app/grid/actions.py, and shows the recording.
import { chosenBackend, onBackendChange } from "../backend.js";
import { call, onCrash } from "../python.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { onVisibilityChange } from "../ui/tabs.js";
import { cellTable } from "./cell-table.js";
import { subjectForm } from "./subject-form.js";
import { viewer } from "./viewer.js";

export async function mount(panel) {
  let tracing = new AbortController();
  let backend;
  const messages = notices();
  const table = cellTable();
  const recording = viewer({ onExplanation: table.show, onError: messages.onlyError });
  const outcome = el("div.outcome", {}, messages.element, recording.element);
  const form = subjectForm(await call("grid.subjects"), trace);
  panel.append(el("div.job.grid-tab", {}, form.element, outcome, table.element));
  onBackendChange(catchUp);
  onVisibilityChange(panel, catchUp);
  onCrash(() => {
    recording.pause();
    backend = undefined;
    catchUp();
  });
  catchUp();

  /** Out of sight, the tab leaves Python to the jobs. */
  function catchUp() {
    if (panel.hidden) recording.pause();
    else if (backend !== chosenBackend()) trace(0);
  }

  async function trace(delay) {
    tracing.abort();
    tracing = new AbortController();
    const { signal } = tracing;
    backend = chosenBackend();
    const request = { ...form.read(), backend, shown: recording.shownId() };
    recording.setStatus("tracing");
    try {
      await new Promise((resolve) => setTimeout(resolve, delay));
      const traced = await call("grid.trace", request, {
        signal,
        onProgress: recording.showProgress,
      });
      messages.clear();
      await recording.show(traced);
      if (!signal.aborted) recording.setStatus("current");
    } catch (error) {
      if (signal.aborted) return;
      recording.setStatus("stale");
      messages.onlyError(error);
    }
  }
}
