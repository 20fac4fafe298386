import { dropZone } from "../ui/drop-zone.js";
import { el } from "../ui/element.js";

/** The names that exist, and the wheels that can be installed. `onCode` runs a line of Python. */
export function sidebar({ onCode, onFiles }) {
  const names = el("dl.console-names");
  const wheelList = el("ul.console-wheels", { "aria-label": "Wheels" });
  const zone = dropZone({
    label: "Add wheels",
    hint: "Drop .whl files, with those that they depend on. Nothing is downloaded.",
    accept: ".whl",
    wholePage: true,
    onFiles,
  });
  zone.element.querySelector("input").multiple = true;
  const wheels = el("fieldset.stack", {}, zone.element, wheelList);
  const about = "What you load or run in Markers, Align and Compare gets a name here.";
  const element = el(
    "div.card",
    {},
    el("div.step.stack", {}, el("h2", {}, "Names"), el("p.hint", {}, about), names),
    el("div.step.stack", {}, el("h2", {}, "Packages"), wheels),
  );

  const nameRow = ([name, meaning]) =>
    el("div", {}, el("dt", {}, name), el("dd.hint", {}, meaning));

  function wheelRow({ file, code }) {
    const install = {
      type: "button",
      "aria-label": `Install ${file}`,
      onclick: () => onCode(code),
    };
    return el("li.row", {}, el("span.hint.grow", {}, file), el("button.link", install, "Install"));
  }

  return {
    element,
    wheels,
    show(found) {
      names.replaceChildren(...found.names.map(nameRow));
      wheelList.replaceChildren(...found.wheels.map(wheelRow));
    },
  };
}
