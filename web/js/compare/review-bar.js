import { call, remember } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el } from "../ui/element.js";

export function openReviewButton(onOpen) {
  const input = el("input", {
    type: "file",
    accept: ".json",
    onchange() {
      const files = [...input.files];
      input.value = "";
      if (files.length) onOpen(files);
    },
  });
  return el("label.button.file-button", {}, "Open review", input);
}

/**
 * Saves the marks and notes. `earlier` asks what is to become of another class's unsaved ones.
 * `typing` is the note field: its `isPending()` and its `commit()`.
 */
export function reviewBar({ resultId, typing, onError }) {
  let unsaved = false;
  const counts = el("span.hint.grow", { role: "status" });
  const save = saveButton("Save review", "compare.save_review");
  const earlierWords = el("span.grow", { role: "status" });
  const discard = () => act("compare.discard_earlier_review").catch(onError);
  const saveEarlier = saveButton("Save them", "compare.save_earlier_review");
  saveEarlier.disabled = false;
  const earlier = el(
    "div.row.notice.warning.earlier-review",
    { hidden: true },
    earlierWords,
    saveEarlier,
    el("button.button", { type: "button", onclick: discard }, "Discard them"),
  );
  addEventListener("beforeunload", (event) => {
    if (unsaved || typing.isPending()) event.preventDefault();
  });

  function saveButton(label, action) {
    return downloadButton(label, { savesOwnWork: true, make: () => act(action), onError });
  }

  async function act(action) {
    await typing.commit();
    const result = resultId();
    const answer = await call(action, { result });
    describe(await call("compare.describe_review", { result }));
    return answer;
  }

  function describe(review) {
    unsaved = review.unsaved;
    counts.textContent = review.counts;
    save.disabled = review.is_empty && !typing.isPending();
    earlierWords.textContent = review.earlier;
    earlier.hidden = !review.earlier;
    backUp().catch(onError);
  }

  /** Marks and notes are the one thing that no run can bring back after a crash. */
  async function backUp() {
    const file = await call("compare.back_up_review");
    remember("compare review", "compare.restore_review", { unsaved }, [file]);
  }

  return {
    element: el("div.row.review-bar", {}, el("h3", {}, "Review"), counts, save),
    earlier,
    save,
    describe,
    backUp,
    /** Say that there is something to save, of which Python has yet to hear. */
    expectChange() {
      unsaved = true;
      save.disabled = false;
    },
  };
}
