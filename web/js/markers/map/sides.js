import { el } from "../../ui/element.js";

const TITLES = ["Test", "Against"];

const rest = () => [
  el("span.hint.unmarked", {}, "all other cells"),
  el("span.hint.marked", {}, "all others, until you pick some"),
];

/** Picks of one variable, or lassos on one map, replace each other. */
const subjectOf = ({ labels, numbers, gene, embedding }) =>
  JSON.stringify([labels, numbers, gene, embedding]);

/**
 * The picks (see app/markers/choosing/picks.py) of the selection, and of the cells that it is tested
 * against. New ones go to the side that is marked. `onChange` hears of picks, `onTurn` of that mark.
 */
export function sides({ onChange, onTurn }) {
  let picks = [[], []];
  const rows = TITLES.map((title, side) => {
    const radio = el("input", {
      type: "radio",
      name: "marker-side",
      checked: !side,
      onchange: onTurn,
    });
    const [chips, size] = [el("div.chips.grow"), el("span.hint")];
    const element = el("div.row.side", {}, el("label.check", {}, radio, title), chips, size);
    return { radio, chips, size, element };
  });
  const problem = el("p.hint.marker-misfit", { role: "status" });
  const element = el(
    "div.sides",
    { role: "group", "aria-label": "Selection", hidden: true },
    ...rows.map((row) => row.element),
    problem,
  );
  const active = () => Number(rows[1].radio.checked);
  const without = (side, pick) => picks[side].filter((each) => subjectOf(each) !== subjectOf(pick));

  function change(side, next) {
    picks = picks.with(side, next);
    if (!picks[0].length) reset();
    onChange();
  }

  function reset() {
    picks = [[], []];
    rows[0].radio.checked = element.hidden = true;
  }

  function chip(side, pick, words) {
    const onclick = () => change(side, without(side, pick));
    const attributes = { type: "button", "aria-label": `Remove ${words}`, title: words, onclick };
    return el("button.chip", attributes, el("span", {}, words), "×");
  }

  return {
    element,
    reset,
    read: () => picks,
    /** The marked side's pick of the same variable or map. */
    like: (pick) => picks[active()].find((each) => subjectOf(each) === subjectOf(pick)),
    put: (pick) => change(active(), [...without(active(), pick), pick]),
    remove: (pick) => change(active(), without(active(), pick)),
    /** Show what Python made of the picks. */
    show(found) {
      element.hidden = false;
      problem.textContent = found.problem || found.note;
      rows.forEach(({ chips, size }, side) => {
        const made = picks[side].map((pick, index) => chip(side, pick, found.words[side][index]));
        chips.replaceChildren(...(made.length ? made : rest()));
        size.textContent = found.sizes[side];
      });
    },
  };
}
