import { el } from "../ui/element.js";
import { disclosure, field, setOptions } from "../ui/fields.js";

/** The preset and the scheme, each with a line about the choice, and the language. */
export function methodStep() {
  const choices = { preset: explainedSelect("Preset"), scheme: explainedSelect("Scheme") };
  const language = el("select");
  const hint = el("p.hint", {}, "For files whose suffix leaves it open, such as .txt, .m or .h.");
  const more = disclosure("More options", field("Language", language, hint));
  return {
    element: el("div.step.stack", {}, choices.preset.element, choices.scheme.element, more),
    offerLanguages: (options) => setOptions(language, options),
    describe(options) {
      for (const [name, choice] of Object.entries(choices)) choice.offer(options[name]);
    },
    read: () => ({
      preset: choices.preset.select.value,
      scheme: choices.scheme.select.value,
      language: language.value,
    }),
  };
}

function explainedSelect(label) {
  let options = [];
  const hint = el("p.hint");
  const select = el("select", { onchange: explain });
  function explain() {
    hint.textContent = options[select.selectedIndex].about;
  }
  function offer(offered) {
    options = offered;
    setOptions(select, options);
    explain();
  }
  return { element: field(label, select, hint), select, offer };
}
