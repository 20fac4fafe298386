import { el } from "../ui/element.js";
import { fasterGpuAdvice } from "../ui/faster-gpu.js";

/** Each backend's adapter, limits and known-answer checks. */
export function machineView() {
  const body = el("div", {}, el("p.step.hint", { role: "status" }, "Checking each backend…"));
  const head = el("div.result-head", {}, el("h2", {}, "This machine"));
  const advice = fasterGpuAdvice();
  advice.element.classList.add("step");
  advice.offer();
  return {
    element: el(
      "section.card.machine",
      { "aria-label": "This machine" },
      head,
      body,
      advice.element,
    ),
    show: (backends) => body.replaceChildren(...backends.map(backendView)),
    showError: (error) => body.replaceChildren(el("p.step.failed", {}, error.message)),
  };
}

function backendView({ title, adapter, note, limits, checks }) {
  const facts = [
    ...Object.entries(limits).map(([name, value]) => fact(name, value, false)),
    ...checks.map(({ name, outcome, failed }) => fact(name, outcome, failed)),
  ];
  return el(
    "div.step",
    {},
    el("h3", {}, title),
    el("p", {}, adapter),
    el("p.hint", {}, note),
    el("dl", {}, ...facts),
  );
}

function fact(name, value, failed) {
  return el("div", {}, el("dt", {}, name), el(failed ? "dd.failed" : "dd", {}, value));
}
