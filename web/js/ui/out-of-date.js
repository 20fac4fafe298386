import { el } from "./element.js";

const REASONS = {
  changed:
    "The files or settings have changed since this result. Press Run to bring it up to date.",
  stopped: "The last run did not finish. This is the result of the one before it.",
};

/**
 * Return a function that marks a result's card with a key of REASONS, or as current with null.
 * A result whose settings have changed cannot be exported, until they are put back.
 */
export function outOfDateMark(card) {
  const words = el("span");
  const banner = el("p.out-of-date", { role: "status" }, el("strong", {}, "Out of date"), words);

  return (reason) => {
    if ((card.dataset.outOfDate ?? null) === reason) return;
    if (reason) {
      card.dataset.outOfDate = reason;
      words.textContent = REASONS[reason];
      card.insertBefore(banner, card.querySelector(".result-head + *") ?? card.firstChild);
    } else {
      delete card.dataset.outOfDate;
      banner.remove();
    }
    for (const button of card.querySelectorAll(".export")) {
      button.ariaDisabled = isLocked(button) ? "true" : null;
    }
  };
}

/** Whether this button would export a result that no longer fits the form. */
export function isLocked(button) {
  return button.matches('[data-out-of-date="changed"] .export');
}
