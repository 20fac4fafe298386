import { el } from "./element.js";
import { isLocked } from "./out-of-date.js";
import { progressWords } from "./progress-words.js";

// The browser goes on reading the address after the click, and never says when it is done.
const KEEP_MS = 60_000;
// Most files are made sooner than this, and a bar would only flicker.
const QUIET_MS = 300;

/**
 * A button that saves the File that `make({ signal, onProgress })` resolves to. It starts disabled.
 * If `make` reports progress, that is shown before the button, with a way to cancel.
 * `savesOwnWork` is for what the user wrote, which can be saved even from an out-of-date result.
 */
export function downloadButton(label, { make, onError, savesOwnWork = false }) {
  const button = el("button.button", { type: "button", disabled: true, onclick: download }, label);
  button.classList.toggle("export", !savesOwnWork);

  async function download() {
    if (button.ariaBusy === "true" || isLocked(button)) return;
    button.ariaBusy = "true";
    const { element, ...control } = progressBefore(button);
    try {
      const file = await make(control);
      const href = URL.createObjectURL(file);
      el("a", { href, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
    } catch (error) {
      if (!control.signal.aborted) onError(error);
    }
    if (element.contains(document.activeElement)) button.focus();
    element.remove();
    button.ariaBusy = "false";
  }

  return button;
}

function progressBefore(button) {
  const [making, begun] = [new AbortController(), performance.now()];
  const bar = el("progress", { "aria-label": "Download" });
  const words = el("span.hint", { "aria-hidden": "true" });
  const cancel = { type: "button", "aria-label": "Cancel download", onclick: () => making.abort() };
  const element = el("span.row.download", {}, words, bar, el("button.link", cancel, "Cancel"));

  function onProgress(progress) {
    bar.value = progress.fraction;
    words.textContent = progressWords(progress);
    if (!element.isConnected && performance.now() - begun > QUIET_MS) button.before(element);
  }

  return { element, signal: making.signal, onProgress };
}
