import { el, idOf } from "./element.js";

/** A control under its label, with an optional element below that describes it. */
export function field(label, control, hint) {
  const element = el("div.field", {}, el("label", { for: idOf(control) }, label), control);
  if (hint) {
    control.setAttribute("aria-describedby", idOf(hint));
    element.append(hint);
  }
  return element;
}

/** Fill a select with `options` ({value, label}) and choose the first. */
export function setOptions(select, options) {
  select.replaceChildren(...options.map(({ value, label }) => new Option(label, value)));
}

/** Like `setOptions`, but the choice stays if it is still among them, or else is `first`. */
export function refillOptions(select, options, first) {
  const previous = select.value;
  setOptions(select, options);
  if (options.some(({ value }) => value === previous)) select.value = previous;
  else if (first !== undefined) select.value = first;
}

/** Fields that stay folded away until they are wanted. */
export function disclosure(summary, ...content) {
  const element = el("details", {}, el("summary", {}, summary), el("div.stack", {}, ...content));
  // The browser cannot point at a wrong value that is folded away.
  element.addEventListener("invalid", () => element.toggleAttribute("open", true), true);
  return element;
}

/** A number field's value, or null when it is empty. */
export function numberIn(input) {
  return input.value === "" ? null : input.valueAsNumber;
}

/** Fill a `dl.facts` with [term, value] pairs. */
export function setFacts(list, facts) {
  list.replaceChildren(
    ...facts.map(([term, value]) => el("div", {}, el("dt.hint", {}, term), el("dd", {}, value))),
  );
}
