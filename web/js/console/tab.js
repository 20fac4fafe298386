// The Console tab: joins the editor, the log and the wheels to Python's app/console/actions.py.
import { call, onCrash, remember, restartPython } from "../python.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { onVisibilityChange } from "../ui/tabs.js";
import { editor } from "./editor.js";
import { log } from "./log.js";
import { sidebar } from "./sidebar.js";

// Code that heeds Cancel has stopped well before this.
const PATIENCE_MS = 2000;
const STILL_RUNNING =
  "The code has not stopped. Restarting Python ends it, and drops the variables and every " +
  "tab's results. Your files open again.";

export function mount(panel) {
  let running = null;

  const messages = notices();
  const entries = log();
  const code = editor({ onEnter: runTyped });
  const side = sidebar({ onCode: run, onFiles: addWheels });
  const button = (selector, label, onclick) => el(selector, { type: "button", onclick }, label);
  const runButton = button("button.button.primary", "Run", runTyped);
  const cancel = button("button.button", "Cancel", () => running.abort());
  const restart = button("button.link", "Restart Python", restartPython);
  const clear = button("button.link", "Clear output", entries.clear);
  const prompt = el(
    "div.console-prompt",
    {},
    code.element,
    el("div.row", {}, runButton, cancel, code.hint, clear),
  );
  const card = el("div.card", {}, entries.element, prompt);
  panel.append(el("div.job", {}, side.element, el("div.outcome", {}, messages.element, card)));
  setRunning(null);

  // The other tabs may have loaded something since this one was last shown.
  onVisibilityChange(panel, refresh);
  onCrash(refresh);
  refresh();

  function refresh() {
    if (!panel.hidden) call("console.describe").then(side.show, messages.error);
  }

  function setRunning(controller) {
    running = controller;
    if (prompt.contains(document.activeElement)) code.element.focus();
    runButton.disabled = clear.disabled = side.wheels.disabled = running !== null;
    cancel.disabled = running === null;
  }

  function runTyped() {
    if (!running && code.element.value.trim()) run(code.take());
  }

  async function run(source) {
    messages.clear();
    setRunning(new AbortController());
    const { signal } = running;
    const write = entries.add(source);
    // Revoking it is how Cancel reaches code that never awaits: see bridge/interrupt.js.
    const cancelUrl = URL.createObjectURL(new Blob());
    signal.addEventListener("abort", () => URL.revokeObjectURL(cancelUrl));
    try {
      await call("console.run", { source, cancel_url: cancelUrl }, { signal, onProgress: write });
    } catch (error) {
      write({ kind: "note", text: signal.aborted ? await stopped() : error.message });
    }
    URL.revokeObjectURL(cancelUrl);
    setRunning(null);
  }

  /** Resolves to a few words once cancelled code has really ended. */
  async function stopped() {
    const offer = setTimeout(() => messages.warning(STILL_RUNNING).prepend(restart), PATIENCE_MS);
    const words = await call("console.wait_until_idle").then(
      () => "Cancelled.",
      () => "Python was restarted.",
    );
    clearTimeout(offer);
    messages.clear();
    return words;
  }

  async function addWheels(files) {
    messages.clear();
    try {
      const source = await call("console.add_wheels", {}, { files });
      remember(Symbol("wheels"), "console.add_wheels", {}, files);
      refresh();
      if (!running) await run(source);
    } catch (error) {
      messages.error(error);
    }
  }
}
