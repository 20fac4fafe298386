import { el } from "../ui/element.js";
import { graph } from "./graph.js";
import { histogram } from "./histogram.js";

/** The class at a glance: the graph, the threshold and the clusters that it makes. */
export function overview({ onThreshold, onChoose, onCluster }) {
  const drawing = graph({ onChoose });
  const note = el("p.hint.graph-note");
  const zoomButton = (sign, label, factor) =>
    el(
      "button.link",
      { type: "button", "aria-label": label, onclick: () => drawing.zoomBy(factor) },
      sign,
    );
  const distribution = histogram({ onThreshold });
  const counts = el("h3", { role: "status" });
  const clusters = el("ul.clusters", { "aria-label": "Clusters" });
  const element = el(
    "div.overview",
    {},
    el(
      "div.graph-pane",
      {},
      el(
        "div.row",
        {},
        el("h3.grow", {}, "Who is similar to whom"),
        el("span.key.finished-key", {}, "Similar"),
        el("span.key.unfinished-key", {}, "Not finished"),
        zoomButton("+", "Zoom in", 2),
        zoomButton("−", "Zoom out", 0.5),
      ),
      drawing.element,
      note,
    ),
    el("div.threshold-pane", {}, distribution.element, counts, clusters),
  );

  function showGraph(data, isGrowing) {
    element.classList.toggle("growing", isGrowing);
    note.textContent = data.note;
    drawing.show(data);
  }

  function clusterRow({ size, names, member }) {
    const content = [el("span.tag", {}, size), " ", el("span.grow", {}, names)];
    const attributes = { type: "button", title: names, onclick: () => onCluster(member) };
    return el("li", {}, el("button.row", attributes, ...content));
  }

  return {
    element,
    reset: drawing.reset,
    choose: drawing.choose,
    showGrowing: (data) => showGraph(data, true),
    show(found) {
      showGraph(found.graph, false);
      distribution.show(found.histogram);
      counts.textContent = found.counts;
      clusters.replaceChildren(...found.clusters.map(clusterRow));
    },
  };
}
