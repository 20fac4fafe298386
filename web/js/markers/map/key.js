import { el } from "../../ui/element.js";
import { numberIn } from "../../ui/fields.js";

const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

/** The key to the map's colours, which also picks cells into `selection`, by group or by level. */
export function key(selection) {
  const element = el("div.map-key");
  let markPicked = () => {};

  function groupKey(variable, groups, colours, numbers) {
    function toggle(name) {
      const values = new Set(selection.like(variable)?.values);
      if (!values.delete(name)) values.add(name);
      if (values.size) selection.put({ ...variable, values: [...values] });
      else selection.remove(variable);
    }
    const buttons = groups.map(({ name, size }, index) =>
      el(
        "button",
        { type: "button", onclick: () => toggle(name) },
        el("span.swatch", { style: `background: ${colours[index + 1]}` }),
        el("span.grow", {}, numbers[index] ? `${numbers[index]} · ${name}` : name),
        " ",
        el("span.hint", {}, size.toLocaleString("en")),
      ),
    );
    markPicked = () => {
      const values = new Set(selection.like(variable)?.values);
      for (const [index, { name }] of groups.entries())
        buttons[index].ariaPressed = values.has(name);
    };
    // Long names get wider columns. The rest of the width is for the swatch and the count.
    const letters = Math.max(0, ...groups.map(({ name }) => name.length));
    const list = {
      role: "group",
      "aria-label": "Pick groups",
      style: `--letters: ${letters + 9}ch`,
    };
    return [el("div.map-groups", list, ...buttons)];
  }

  function levelKey(variable, { ends, unit }, colours) {
    const limit = () => el("input", { type: "number", step: "any", placeholder: "Any", onchange });
    const [above, upTo] = [limit(), limit()];
    function onchange() {
      if (above.value + upTo.value === "") selection.remove(variable);
      else selection.put({ ...variable, above: numberIn(above), up_to: numberIn(upTo) });
    }
    markPicked = () => {
      const pick = selection.like(variable);
      for (const [input, value] of [
        [above, pick?.above],
        [upTo, pick?.up_to],
      ]) {
        // An answer must not undo what is being typed.
        if (input !== document.activeElement) input.value = value ?? "";
      }
    };
    const ramp = el("span.ramp.grow", {
      style: `background: linear-gradient(90deg, ${colours.slice(1)})`,
    });
    return [
      el("div.row.hint", {}, brief(ends[0]), ramp, brief(ends[1]), el("span", {}, unit)),
      el(
        "div.row.map-limits",
        {},
        el("label.row", {}, "Pick above", above),
        el("label.row", {}, "up to", upTo),
      ),
    ];
  }

  return {
    element,
    markPicked: () => markPicked(),
    show(variable, { groups, ramp }, colours, numbers) {
      const parts = groups
        ? groupKey(variable, groups, colours, numbers)
        : levelKey(variable, ramp, colours);
      element.replaceChildren(...parts);
      markPicked();
    },
  };
}
