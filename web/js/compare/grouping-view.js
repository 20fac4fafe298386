import { el } from "../ui/element.js";
import { disclosure, field, setOptions } from "../ui/fields.js";

const ADVICE = "Untick a submission to leave it out. Give two the same name to merge them.";

/** Who handed in what, to be checked and changed before the run. */
export function groupingView({ onLayout, onEdit }) {
  let rows = [];
  const layout = el("select", { onchange: () => onLayout(layout.value) });
  const counts = el("h3", { role: "status" });
  const list = el("ul.submission-list", { "aria-label": "Grouping" });
  const skippedCount = el("span");
  const skippedList = el("ul.skipped-list", { "aria-label": "Skipped" });
  const skipped = disclosure(skippedCount, skippedList);
  const element = el(
    "fieldset.grouping",
    {},
    el(
      "div.row.grouping-head",
      {},
      el("div.grow", {}, counts, el("p.hint", {}, ADVICE)),
      field("Layout", layout),
    ),
    list,
    skipped,
  );

  function makeRow() {
    let index;
    const box = el("input", {
      type: "checkbox",
      onchange: () => onEdit({ index, included: box.checked }),
    });
    const name = el("input", {
      type: "text",
      spellcheck: "false",
      onchange: () => onEdit({ index, name: name.value }),
    });
    const files = el("span.hint.grow");
    const note = el("span.tag");
    function fill(row, locked) {
      index = row.index;
      box.checked = row.included;
      box.ariaLabel = `Include ${row.label}`;
      name.ariaLabel = `Name of ${row.label}`;
      // The answer to an edit above may come while this name is being typed.
      if (locked || name !== document.activeElement) name.value = row.name;
      name.readOnly = locked;
      files.textContent = files.title = row.files;
      note.textContent = row.note;
    }
    return { element: el("li.check", {}, box, name, files, note), fill };
  }

  return {
    element,
    describe(grouping) {
      if (!grouping) return;
      setOptions(layout, grouping.layouts);
      layout.value = grouping.layout;
      counts.textContent = grouping.counts;
      if (rows.length !== grouping.rows.length) {
        rows = grouping.rows.map(makeRow);
        list.replaceChildren(...rows.map((row) => row.element));
      }
      for (const [index, row] of rows.entries()) row.fill(grouping.rows[index], grouping.locked);
      skipped.hidden = !grouping.skipped.length;
      skippedCount.textContent = grouping.skipped_count;
      skippedList.replaceChildren(
        ...grouping.skipped.map(([path, why]) => el("li", {}, path, " ", el("span.hint", {}, why))),
      );
    },
  };
}
