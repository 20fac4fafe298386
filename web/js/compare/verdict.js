import { call, onCrash } from "../python.js";
import { el } from "../ui/element.js";

const MARKS = { follow_up: "Follow up", dismissed: "Dismiss" };

/**
 * The teacher's mark and note. They belong to a pair from the moment that it is chosen, so both
 * work while its code is still loading.
 */
export function verdict({ onEdit, onReviewed, onError }) {
  let current = null;
  const marks = Object.entries(MARKS).map(([value, label]) =>
    el("button.button", { type: "button", value, onclick: () => toggle(value) }, label),
  );
  const note = el("textarea.grow", {
    rows: 2,
    placeholder: "Note",
    "aria-label": "Note",
    oninput() {
      current.isTyped = true;
      onEdit();
    },
    onchange: commit,
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      commit();
    },
  });
  const changedWords = el("span.grow", { role: "status" });
  const changed = el(
    "div.row.notice.warning.changed",
    { hidden: true },
    changedWords,
    el("button.button", { type: "button", onclick: () => save({}) }, "My review still holds"),
  );
  onCrash(() => {
    if (current) current.isLost = true;
  });

  function press(mark) {
    current.mark = mark;
    for (const button of marks) button.ariaPressed = String(button.value === mark);
  }

  function toggle(value) {
    press(current.mark === value ? "none" : value);
    current.wasPressed = true;
    onEdit();
    save({ mark: current.mark });
  }

  /** Until a pair has loaded, the field does not hold the note that it may already have. */
  async function commit() {
    if (!current?.isTyped) return;
    current.isTyped = false;
    await save({ [current.isLoaded ? "note" : "addition"]: note.value });
  }

  async function save(change) {
    const { result, pair, isLost } = current;
    if (isLost) return;
    changed.hidden = true;
    await call("compare.review_pair", { result, pair, ...change }).then(onReviewed, onError);
  }

  function lockNote(isLocked) {
    note.readOnly = isLocked;
    note.placeholder = isLocked ? "The note is hidden" : "Note";
  }

  return {
    element: el("div.verdict", {}, changed, el("div.row", {}, ...marks, note)),
    commit,
    isPending: () => Boolean(current?.isTyped),
    turnTo(result, pair) {
      commit();
      const isSame = current?.result === result && current.pair === pair && !current.isLost;
      const mark = isSame ? current.mark : undefined;
      current = { result, pair };
      press(mark);
      note.value = "";
      changed.hidden = true;
      lockNote(false);
    },
    /** Show what Python holds, along with what was pressed or typed meanwhile. */
    fill(found) {
      press(current.wasPressed ? current.mark : found.mark);
      changedWords.textContent = found.changed;
      changed.hidden = !found.changed || Boolean(current.wasPressed);
      const typed = note.value;
      if (found.note_is_masked) {
        commit();
        note.value = found.note;
      } else if (!typed.includes(found.note)) {
        note.value = found.note.includes(typed) ? found.note : `${found.note} | ${typed}`;
      }
      current.isLoaded = true;
      lockNote(found.note_is_masked);
    },
  };
}
