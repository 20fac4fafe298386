import { el } from "../ui/element.js";
import { isLocked } from "../ui/out-of-date.js";

const CONFIRM_MS = 2000;

/** A button that puts what `text()` resolves to on the clipboard. */
export function copyButton(label, { text, onError }) {
  const button = el(
    "button.button.export",
    { type: "button", "aria-live": "polite", onclick },
    label,
  );

  async function onclick() {
    if (isLocked(button)) return;
    try {
      // Safari allows the write only during the click, so the text is handed over as a promise.
      const blob = Promise.resolve(text()).then((all) => new Blob([all], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
      button.textContent = "Copied";
      setTimeout(() => button.replaceChildren(label), CONFIRM_MS);
    } catch (error) {
      onError(error);
    }
  }

  return button;
}
