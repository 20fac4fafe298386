import { call, remember } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el } from "../ui/element.js";

/** Saves the marks and notes, and opens saved ones. */
export function reviewBar({ onOpened, onError }) {
  let unsaved = false;
  const tally = el("span.hint.grow", { role: "status" });
  const save = downloadButton("Save review", {
    savesOwnWork: true,
    async make() {
      const file = await call("compare.save_review");
      unsaved = false;
      return file;
    },
    onError,
  });
  const input = el("input", {
    type: "file",
    accept: ".json",
    onchange() {
      const files = [...input.files];
      input.value = "";
      if (!files.length) return;
      call("compare.open_review", {}, { files }).then(onOpened).catch(onError);
    },
  });
  const open = el("label.button.file-button", {}, "Open review", input);
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  function describe(review) {
    tally.textContent = review.tally;
    save.disabled = review.is_empty;
    backUp().catch(onError);
  }

  /** Marks and notes are the one thing that no run can bring back after a crash. */
  async function backUp() {
    const file = await call("compare.save_review");
    remember("compare review", "compare.open_review", {}, [file]);
  }

  return {
    element: el("div.row.review-bar", {}, el("h3", {}, "Review"), tally, open, save),
    describe,
    describeChange(review) {
      unsaved = !review.is_empty;
      describe(review);
    },
  };
}
