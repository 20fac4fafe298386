import { call } from "../python.js";
import { el, idOf } from "../ui/element.js";
import { changesView } from "./changes-view.js";

const SVG = "http://www.w3.org/2000/svg";

/** Several reads of one target: the verdict, the reads stacked, and their traces at one base. */
export function cloneView({ onError }) {
  let result = null;
  let lastRequest = 0;
  const verdict = el("div.verdict", { role: "status" });
  const changes = changesView({
    label: "Changes in the clone",
    saves: "clone",
    onChoose: showBase,
    onError,
  });
  const base = el("input", { type: "number", min: 1, required: true, oninput: typeBase });
  const about = el("span.hint");
  const rows = el("div.traces", { role: "img", "aria-label": "Reads at the chosen base" });
  const element = el(
    "div.clone",
    {},
    verdict,
    changes.element,
    el(
      "div.row.pane-head.base",
      {},
      el("label", { for: idOf(base) }, "Reads at base"),
      base,
      about,
    ),
    rows,
  );

  function typeBase() {
    if (!base.validity.valid) return;
    changes.point(base.valueAsNumber);
    showBase(base.valueAsNumber).catch(onError);
  }

  async function showBase(position) {
    const mine = ++lastRequest;
    base.value = position;
    const found = await call("align.reads_at", { result, position });
    if (mine !== lastRequest) return;
    about.textContent = found.about;
    rows.replaceChildren(...[found.target, ...found.reads].map(row));
  }

  return {
    element,
    async show(id, found) {
      const [headline, ...reasons] = found.verdict;
      result = id;
      base.max = found.length;
      verdict.dataset.state = found.state;
      verdict.replaceChildren(
        el("h3", {}, headline),
        ...reasons.map((reason) => el("p", {}, reason)),
        el("p.hint", {}, found.note),
      );
      await changes.show({ result, hit: null }, found);
      changes.point(found.first_position);
      await showBase(found.first_position);
    },
  };
}

function row({ name, about = "target", letters, curves }) {
  const cells = letters.map(([letter, share, look]) =>
    el("span", { class: look, style: `left: ${100 * share}%`, "data-base": letter }, letter),
  );
  return el(
    "div.trace",
    {},
    el("div", {}, el("strong", {}, name), el("p.hint", {}, about)),
    el("div.bases", {}, ...(curves ? [peaks(curves)] : []), el("div.letters", {}, ...cells)),
  );
}

function peaks(curves) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 -2 ${curves.A.length - 1} 104`);
  picture.setAttribute("preserveAspectRatio", "none");
  for (const [base, heights] of Object.entries(curves)) {
    const line = document.createElementNS(SVG, "polyline");
    line.setAttribute("points", heights.map((height, at) => `${at},${100 - height}`).join(" "));
    line.dataset.base = base;
    picture.append(line);
  }
  return picture;
}
