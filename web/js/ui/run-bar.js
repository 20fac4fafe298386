import { el } from "./element.js";
import { fasterGpuAdvice } from "./faster-gpu.js";
import { outOfDateMark } from "./out-of-date.js";
import { progressWords } from "./progress-words.js";

const FINISHED = "Finished.";
const LONG_RUN_SECONDS = 15;

/**
 * Run, Cancel and progress, for the foot of a form: submitting the form awaits
 * `job(read(), { signal, onProgress, isAsked })`. What it throws goes to `onError`, unless it was cancelled.
 *
 * `read()` returns the settings that decide the result, as plain data. While they, or the inputs,
 * differ from those of the last finished run, the `result` card is marked as out of date. Where
 * `isQuick(settings)` holds, such a change runs by itself, and `isAsked` is false.
 */
export function runBar(form, { read, job, result, isQuick, onError }) {
  let running = null;
  let inputsVersion = 0;
  let finished = null;
  let tried = null;
  let wasStopped = false;
  const mark = outOfDateMark(result);
  const request = () => JSON.stringify([inputsVersion, read()]);
  let ready = false;
  const advice = fasterGpuAdvice();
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
    advice.element,
  );

  function update() {
    run.disabled = !ready || running !== null;
    cancel.disabled = bar.hidden = percent.hidden = running === null;
    const isShown = finished !== null && running === null;
    const hasChanged = isShown && finished !== request();
    mark(hasChanged ? "changed" : isShown && wasStopped ? "stopped" : null);
    if (running) return;
    if (stage.textContent === FINISHED) stage.textContent = "";
    if (isShown && !hasChanged && !wasStopped) stage.textContent ||= FINISHED;
  }

  function onProgress(progress) {
    // Rewriting the same words would make a screen reader repeat them.
    if (stage.textContent !== progress.stage) stage.textContent = progress.stage;
    bar.value = progress.fraction;
    percent.textContent = progressWords(progress);
    if (progress.seconds_left > LONG_RUN_SECONDS) advice.offer();
  }

  function follow() {
    update();
    if (!isQuick || finished === null || run.disabled || tried === request()) return;
    if (isQuick(read()) && !form.matches(":invalid")) start(false);
  }

  async function start(isAsked) {
    running = new AbortController();
    onProgress({ stage: "Starting", fraction: 0 });
    update();
    if (isAsked) cancel.focus({ preventScroll: true });
    try {
      tried = request();
      await job(read(), { signal: running.signal, onProgress, isAsked });
      [finished, wasStopped, stage.textContent] = [tried, false, ""];
    } catch (error) {
      wasStopped = true;
      stage.textContent = running.signal.aborted ? "Cancelled." : "Stopped by an error.";
      if (!running.signal.aborted) onError(error);
    }
    const hadFocus = document.activeElement === cancel;
    running = null;
    update();
    if (hadFocus) run.focus({ preventScroll: true });
    follow();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // `requestSubmit` takes no notice of a disabled button.
    if (!run.disabled) start(true);
  });
  // A number that is still being typed is no choice yet.
  form.addEventListener("input", update);
  form.addEventListener("change", follow);
  form.addEventListener("click", ({ target }) => (target.type === "button" ? follow() : update()));
  update();
  return {
    element,
    /** Say that a setting changed by itself, such as after an answer from Python. */
    settingsChanged: update,
    /** Say that Python now holds other files, or holds them grouped in another way. */
    inputsChanged() {
      inputsVersion += 1;
      update();
    },
    /** Say that the result is no longer shown. */
    resultCleared() {
      finished = null;
      update();
    },
    /** Stop a run whose inputs are about to change. */
    cancel: () => running?.abort(),
    /** Allow or forbid Run, with a few words to show below it. */
    setReady(isReady, words = "") {
      ready = isReady;
      stage.textContent = words;
      follow();
    },
  };
}
