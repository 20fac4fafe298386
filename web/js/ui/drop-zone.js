import { el, idOf } from "./element.js";
import { droppedFiles, pathOf } from "./folders.js";

const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");

// Left to itself, the browser opens a file that misses a zone, and the user's work is gone.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!carriesFiles(event) || event.defaultPrevented) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = "none";
  });
}

/**
 * A labelled file input that also takes drops, and calls `onFiles(files)`.
 * With `wholePage`, it takes a drop anywhere but on another zone while its tab is shown.
 * With `folderLabel`, it takes many files and whole folders, has a folder picker of that name, and
 * calls `onFiles(files, paths)`, or `onError` if a folder cannot be read.
 * It is disabled by a disabled fieldset around it.
 */
export function dropZone({
  label,
  hint,
  accept,
  wholePage = false,
  folderLabel,
  multiple = Boolean(folderLabel),
  onFiles,
  onError,
}) {
  const description = el("p.hint", {}, hint);
  const input = el("input", {
    type: "file",
    accept,
    "aria-describedby": idOf(description),
    multiple,
    onchange,
  });
  const element = el(
    "div.drop-zone",
    {},
    el("label", { for: idOf(input) }, label),
    description,
    input,
  );
  if (folderLabel) {
    const attributes = { type: "file", webkitdirectory: true, "aria-label": folderLabel, onchange };
    element.append(el("span.folder-picker", {}, "or choose a folder", el("input", attributes)));
  }

  function onchange({ target: picker }) {
    const files = [...picker.files];
    // Emptied, so that choosing the same file again counts as a change.
    picker.value = "";
    if (files.length) onFiles(files, files.map(pathOf));
  }

  const target = wholePage ? document : element;
  const takes = (event) =>
    carriesFiles(event) &&
    !event.defaultPrevented &&
    input.matches(":enabled") &&
    element.checkVisibility();
  target.addEventListener("dragover", (event) => {
    if (!takes(event)) return;
    event.preventDefault();
    element.classList.add("dragging");
  });
  target.addEventListener("dragleave", () => element.classList.remove("dragging"));
  target.addEventListener("drop", (event) => {
    element.classList.remove("dragging");
    if (!takes(event)) return;
    event.preventDefault();
    if (!folderLabel) return onFiles([...event.dataTransfer.files]);
    droppedFiles(event.dataTransfer).then(({ files, paths }) => onFiles(files, paths), onError);
  });

  return { element, shrink: () => element.classList.add("compact") };
}
