import { el } from "./element.js";
import { progressWords } from "./time-left.js";

/**
 * Run, Cancel and progress, for the foot of a form: submitting the form awaits
 * `job({ signal, onProgress })`. What it throws goes to `onError`, unless it was cancelled.
 */
export function runBar(form, { job, onError }) {
  let running = null;
  let ready = false;
  let describe = null;
  const run = el("button.button.primary", { type: "submit" }, "Run");
  const cancel = el("button.button", { type: "button", onclick: () => running.abort() }, "Cancel");
  const bar = el("progress", { "aria-label": "Progress" });
  const stage = el("span.hint.grow", { role: "status" });
  const percent = el("span.hint", { "aria-hidden": "true" });
  const element = el(
    "div.step.run-bar",
    {},
    el("div.row", {}, run, cancel),
    bar,
    el("div.row", {}, stage, percent),
  );

  function update() {
    run.disabled = !ready || running !== null;
    cancel.disabled = bar.hidden = percent.hidden = running === null;
  }

  function onProgress(progress) {
    // Rewriting the same words would make a screen reader repeat them.
    if (stage.textContent !== progress.stage) stage.textContent = progress.stage;
    bar.value = progress.fraction;
    percent.textContent = describe(progress);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // `requestSubmit` takes no notice of a disabled button.
    if (run.disabled) return;
    running = new AbortController();
    describe = progressWords();
    onProgress({ stage: "Starting", fraction: 0 });
    update();
    cancel.focus({ preventScroll: true });
    try {
      await job({ signal: running.signal, onProgress });
      stage.textContent = "Finished.";
    } catch (error) {
      stage.textContent = running.signal.aborted ? "Cancelled." : "Stopped by an error.";
      if (!running.signal.aborted) onError(error);
    }
    const hadFocus = document.activeElement === cancel;
    running = null;
    update();
    if (hadFocus) run.focus({ preventScroll: true });
  });

  update();
  return {
    element,
    /** Allow or forbid Run, with a few words to show below it. */
    setReady(isReady, words = "") {
      ready = isReady;
      stage.textContent = words;
      update();
    },
  };
}
