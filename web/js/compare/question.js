import { el, idOf } from "../ui/element.js";

/** Ask in a dialog inside `parent`. Resolves to the chosen answer's value, or "" for none. */
export function ask(parent, { title, text, answers }) {
  const heading = el("h3", {}, title);
  const buttons = [...answers, { value: "", label: "Cancel" }].map(({ value, label }, index) =>
    el(index ? "button.button" : "button.button.primary", { value }, label),
  );
  const dialog = el(
    "dialog.card.question",
    { "aria-labelledby": idOf(heading) },
    heading,
    el("p", {}, text),
    el("form.row", { method: "dialog" }, ...buttons),
  );
  parent.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}
