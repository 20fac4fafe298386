import { el } from "../ui/element.js";
import { disclosure, field, setOptions } from "../ui/fields.js";

const ADVICE = "Untick a submission to leave it out. Give two the same name to merge them.";

/** Who handed in what, to be checked and changed before the run. */
export function groupingView({ onLayout, onEdit, onAside }) {
  let rows = [];
  let described = null;
  // The class is the first choice, and the past years follow.
  const group = el("select", { onchange: showGroup });
  const groupField = field("Year", group);
  const year = () => (group.selectedIndex > 0 ? group.selectedIndex - 1 : null);
  const layout = el("select", { onchange: () => onLayout({ layout: layout.value, year: year() }) });
  const asides = el("ul.aside-list", { "aria-label": "Files that may be nobody's work" });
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
      groupField,
      field("Layout", layout),
    ),
    asides,
    list,
    skipped,
  );

  function makeRow() {
    let index;
    const box = el("input", {
      type: "checkbox",
      onchange: () => onEdit({ year: year(), index, included: box.checked }),
    });
    const name = el("input", {
      type: "text",
      spellcheck: "false",
      onchange: () => onEdit({ year: year(), index, name: name.value }),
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

  function asideRow({ key, name, reason, is_aside }) {
    const label = is_aside ? "Bring back" : "Set aside";
    const onclick = () => onAside({ key, is_aside: !is_aside });
    return el(
      "li.row",
      {},
      el("span.grow", {}, el("strong", {}, name), " ", el("span.hint", {}, reason)),
      el("span.tag", {}, is_aside ? "Not compared" : ""),
      el("button.link", { type: "button", "aria-label": `${label} ${name}`, onclick }, label),
    );
  }

  function showAsides() {
    const focused = [...asides.children].findIndex((row) => row.contains(document.activeElement));
    asides.hidden = !described.asides.length || year() !== null;
    asides.replaceChildren(...described.asides.map(asideRow));
    asides.children[focused]?.querySelector("button").focus();
  }

  function showGroup() {
    const shown = described.groups[group.selectedIndex];
    layout.value = shown.layout;
    counts.textContent = shown.counts;
    if (rows.length !== shown.rows.length) {
      rows = shown.rows.map(makeRow);
      list.replaceChildren(...rows.map((row) => row.element));
    }
    for (const [index, row] of rows.entries()) row.fill(shown.rows[index], described.locked);
    showAsides();
  }

  return {
    element,
    describe(grouping) {
      if (!grouping) return;
      const kept = grouping.groups.length === group.length ? group.selectedIndex : 0;
      described = grouping;
      setOptions(
        group,
        grouping.groups.map(({ title }, value) => ({ value, label: title })),
      );
      group.selectedIndex = kept;
      groupField.hidden = grouping.groups.length === 1;
      setOptions(layout, grouping.layouts);
      showGroup();
      skipped.hidden = !grouping.skipped.length;
      skippedCount.textContent = grouping.skipped_count;
      skippedList.replaceChildren(
        ...grouping.skipped.map(([path, why]) => el("li", {}, path, " ", el("span.hint", {}, why))),
      );
    },
  };
}
