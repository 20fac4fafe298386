import { call } from "../python.js";
import { el } from "../ui/element.js";
import { setFacts } from "../ui/fields.js";
import { colourOf, sideBySide } from "./side-by-side.js";

/** One pair: its figures, the teacher's `verdict` on it, and its code. */
export function pairView(verdict) {
  let asking = null;
  const facts = el("dl.facts");
  const passages = el("div.passages", { role: "group", "aria-label": "Matched passages" });
  const code = sideBySide();
  const element = el(
    "section.pair-view",
    { "aria-label": "Side by side" },
    el("div.pair-head", {}, facts, verdict.element),
    passages,
    code.element,
  );

  function passageButton(label, index) {
    const attributes = { type: "button", onclick: () => code.goTo(index + 1) };
    const number = el("strong", {}, String(index + 1));
    return el(`button.${colourOf(index + 1)}`, attributes, number, " · ", label);
  }

  return {
    element,
    async show(result, pair) {
      // Each pair is aligned again to be shown, so one that was only stepped over is given up.
      asking?.abort();
      asking = new AbortController();
      const { signal } = asking;
      element.ariaBusy = "true";
      verdict.turnTo(result, pair);
      const found = await call("compare.describe_pair", { result, pair }, { signal }).catch(
        (error) => {
          if (!signal.aborted) throw error;
        },
      );
      if (signal.aborted) return;
      setFacts(facts, found.facts);
      verdict.fill(found);
      passages.replaceChildren(...found.passages.map(passageButton));
      if (!found.passages.length) passages.append(el("p.hint", {}, "No passage matches."));
      code.show(found.sides);
      element.ariaBusy = "false";
    },
  };
}
