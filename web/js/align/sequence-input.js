import { dropZone } from "../ui/drop-zone.js";
import { el } from "../ui/element.js";

const TYPING_PAUSE_MS = 300;

/** The query or the target: a file or pasted text, and what was read. Switching keeps both. */
export function sequenceInput(title, { onFiles, onInput, onChange }) {
  const side = title.toLowerCase();
  let hasFile = false;
  let source = "file";
  let pause;

  const zone = dropZone({
    label: `Choose or drop a ${side} file`,
    hint: "FASTA, FASTQ, GenBank, EMBL, SnapGene or .ab1; one file or many",
    multiple: true,
    onFiles: (files) => onFiles(side, files),
  });
  const text = el("textarea", {
    rows: 4,
    spellcheck: "false",
    placeholder: "Letters alone, or FASTA",
    "aria-label": `${title} text`,
    oninput() {
      clearTimeout(pause);
      pause = setTimeout(onChange, TYPING_PAUSE_MS);
      onInput();
    },
    ondragover: takeFiles,
    ondrop(event) {
      if (takeFiles(event)) onFiles(side, [...event.dataTransfer.files]);
    },
  });
  const toggle = el("button.link", { type: "button", onclick: switchSource });
  const name = el("h3");
  const about = el("p.hint");
  const summary = el("div", {}, name, about);
  const problem = el("p.hint.problem", { role: "status" });
  const element = el(
    "div.sequence-input",
    { role: "group", "aria-label": title },
    el("div.row", {}, el("strong.grow", {}, title), toggle),
    zone.element,
    text,
    summary,
    problem,
  );

  /** A file may be dropped on the text, which is kept. */
  function takeFiles(event) {
    const takes = event.dataTransfer.types.includes("Files") && text.matches(":enabled");
    if (takes) event.preventDefault();
    return takes;
  }

  function switchSource() {
    use(source === "file" ? "text" : "file");
    if (source === "text") text.focus();
    onInput();
    onChange();
  }

  function use(next) {
    source = next;
    text.hidden = source === "file";
    zone.element.hidden = !text.hidden;
    toggle.textContent = text.hidden ? "Paste text" : "Use a file";
  }

  function describe(found) {
    summary.hidden = !found.name;
    name.textContent = found.name ?? "";
    about.textContent = found.about ?? "";
    problem.textContent = found.problem ?? "";
  }

  use("file");
  describe({});
  return {
    element,
    describe,
    isFilled: () => (source === "file" ? hasFile : text.value.trim() !== ""),
    /** The pasted text, or null if the open file is meant. */
    pasted: () => (source === "text" ? text.value : null),
    useOpenedFile() {
      hasFile = true;
      zone.shrink();
      use("file");
    },
  };
}
