import { el } from "./element.js";

/** A place for errors and warnings. Each method takes an Error or a string. */
export function notices() {
  const element = el("div.notices");

  function add(kind, role, title, problem) {
    const text = el("p", {}, el("strong", {}, title), " ", problem.message ?? problem);
    const notice = el(`div.notice.${kind}`, { role }, text);
    element.append(notice);
    return notice;
  }

  function error(problem) {
    const notice = add("error", "alert", "Error", problem);
    const dismiss = { type: "button", onclick: () => notice.remove() };
    notice.prepend(el("button.link", dismiss, "Dismiss"));
    notice.scrollIntoView({ block: "nearest" });
  }

  return {
    element,
    error,
    /** Show an error in place of all that is there. */
    onlyError(problem) {
      element.replaceChildren();
      error(problem);
    },
    warning: (problem) => add("warning", "status", "Warning", problem),
    clear: () => element.replaceChildren(),
  };
}
