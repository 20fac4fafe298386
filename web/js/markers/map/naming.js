import { call, forget, onCrash, remember } from "../../python.js";
import { downloadButton } from "../../ui/download.js";
import { el } from "../../ui/element.js";

const KEPT = "markers edits";

/**
 * Naming the selected cells, which renames, merges or makes a group; undo; and the export.
 * `target()` gives the `picks` and the `column`. `onEdit` hears Python's account of each change.
 */
export function naming({ target, onEdit, onError }) {
  // The edited columns now and at the last export, as text. Empty if there are none.
  let [edited, exported] = ["", ""];
  const name = el("input.grow", {
    type: "text",
    required: true,
    "aria-label": "Name of the selected cells",
  });
  const apply = el("button.button", { type: "submit" });
  const form = el("form.row", { hidden: true, onsubmit }, name, apply);
  const status = el("span.hint.grow", { role: "status" });
  const undo = el("button.link", { type: "button", onclick: () => edit("undo") }, "Undo");
  const save = downloadButton("Export labels", { make, onError, savesOwnWork: true });
  const edits = el("div.row", { hidden: true }, status, undo, save);
  const isUnsaved = () => edited !== "" && edited !== exported;
  addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
  onCrash(() => {
    undo.disabled = true;
  });

  function onsubmit(event) {
    event.preventDefault();
    if (!apply.disabled) edit("name_cells", { ...target(), name: name.value });
  }

  async function edit(action, request) {
    apply.disabled = true;
    try {
      const found = await call(`markers.choosing.${action}`, request);
      remember(KEPT, "markers.choosing.restore", { edited: found.edited });
      edited = Object.keys(found.edited).length ? JSON.stringify(found.edited) : "";
      [name.value, undo.disabled] = ["", !found.can_undo];
      update();
      await onEdit(found);
    } catch (error) {
      onError(error);
    }
    apply.disabled = false;
  }

  async function make(control) {
    const asked = edited;
    const file = await call("markers.choosing.download_labels", {}, control);
    exported = asked;
    update();
    return file;
  }

  function update() {
    edits.hidden = save.disabled = edited === "";
    status.textContent = isUnsaved() ? "Not exported yet" : "Exported";
  }

  return {
    elements: [form, edits],
    isUnsaved,
    /** Say what naming would do to the selection as it is now. */
    describe() {
      const { picks, column } = target();
      const groups = picks.length === 1 && picks[0].labels === column ? picks[0].values : [];
      form.hidden = !picks.length;
      apply.textContent = ["Keep as group", "Rename"][groups.length] ?? "Merge";
      name.placeholder = column === null ? "Name" : `Name in ${column}`;
    },
    reset() {
      forget(KEPT);
      edited = exported = name.value = "";
      update();
    },
  };
}
