import { el } from "./element.js";
import { disclosure } from "./fields.js";

/** A folded list of checkboxes, all ticked at first, that can be filtered when it is long. */
export function checklist(label) {
  let entries = [];
  const tally = el("span.hint");
  const list = el("div.checklist", { role: "group", "aria-label": label, onchange: count });
  const filter = el("input.grow", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter ${label.toLowerCase()}`,
    oninput: applyFilter,
    // Enter would submit the form that holds the list.
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  const tickShown = (text, checked) =>
    el("button.link", { type: "button", onclick: () => tick(checked) }, text);
  const element = disclosure(
    el("span", {}, label, " ", tally),
    el("div.row", {}, filter, tickShown("All", true), tickShown("None", false)),
    list,
  );

  function applyFilter() {
    const wanted = filter.value.trim().toLowerCase();
    for (const { value, row } of entries) row.hidden = !value.toLowerCase().includes(wanted);
  }

  function tick(checked) {
    for (const { box, row } of entries) if (!row.hidden) box.checked = checked;
    count();
  }

  function count() {
    const some = chosen();
    tally.textContent = some ? `${some.length} of ${entries.length}` : "all";
  }

  /** The ticked values, or null when all are. */
  function chosen() {
    const ticked = entries.filter(({ box }) => box.checked);
    return ticked.length === entries.length ? null : ticked.map(({ value }) => value);
  }

  /** List `items` ({value, note, checked}). */
  function show(items) {
    entries = items.map(({ value, note, checked = true }) => {
      const box = el("input", { type: "checkbox", checked });
      const name = el("span.grow", {}, value);
      return { value, box, row: el("label.check", {}, box, name, " ", el("span.hint", {}, note)) };
    });
    filter.value = "";
    list.replaceChildren(...entries.map(({ row }) => row));
    count();
  }

  count();
  return { element, show, chosen };
}
