import { el } from "../ui/element.js";

const ZOOM_STEP = 4;
const percent = (share) => `${100 * share}%`;
const across = ([from, to]) => `left: ${percent(from)}; width: ${percent(to - from)}`;
const heading = (strand) => (strand > 0 ? "forward" : "reverse");

/** Features, coverage and queries along a target (see app/align/target_map.py). */
export function targetMap({ onChoose, onError }) {
  let source = null;
  let stretch = [0, 1];
  let position = null;
  let lastRequest = 0;
  const tracks = el("div");
  const pointer = el("div.pointer", { hidden: true });
  const element = el(
    "div.target-map",
    { role: "img", "aria-label": "Map of the target", onclick: choose },
    tracks,
    pointer,
  );
  const note = el("span.hint");
  const tool = (text, label, onclick) =>
    el("button.link", { type: "button", "aria-label": label, onclick }, text);
  const tools = el(
    "div.row",
    {},
    note,
    tool("+", "Zoom the map in", () => zoom(1 / ZOOM_STEP)),
    tool("−", "Zoom the map out", () => zoom(ZOOM_STEP)),
    tool("Fit", "Fit the whole target", () => draw([0, source.length]).catch(onError)),
  );

  function choose({ clientX }) {
    const { left, width } = element.getBoundingClientRect();
    const [start, stop] = stretch;
    const at = Math.floor(start + ((clientX - left) / width) * (stop - start)) + 1;
    point(Math.min(Math.max(at, 1), source.length));
    onChoose(position);
  }

  function zoom(factor) {
    const [start, stop] = stretch;
    const middle = position ?? (start + stop) / 2;
    const half = ((stop - start) * factor) / 2;
    draw([Math.round(middle - half), Math.round(middle + half)]).catch(onError);
  }

  function point(next) {
    position = next;
    if (position <= stretch[0] || position > stretch[1]) zoom(1);
    else placePointer();
  }

  function placePointer() {
    const share = (position - 0.5 - stretch[0]) / (stretch[1] - stretch[0]);
    pointer.hidden = position === null || share < 0 || share > 1;
    pointer.style.left = percent(share);
  }

  async function draw(wanted) {
    const mine = ++lastRequest;
    const found = await source.fetch(wanted);
    if (mine !== lastRequest) return;
    stretch = found.window;
    note.textContent = found.note;
    const ticks = found.ticks.map(([at, text]) => el("span", { style: across([at, at]) }, text));
    tracks.replaceChildren(
      el("div.ticks", {}, ...ticks),
      ...inLanes("features", found.features, feature),
      ...(found.coverage ? [coverage(found.coverage)] : []),
      ...inLanes(found.reads[0]?.is_named ? "reads" : "reads.packed", found.reads, read),
    );
    placePointer();
  }

  return {
    element,
    tools,
    point,
    /** `fetch(window)` resolves to the map of a stretch, or for null of the usual one. */
    show(length, fetch) {
      [source, position] = [{ length, fetch }, null];
      return draw(null);
    },
  };
}

function inLanes(kind, items, drawItem) {
  const lanes = [];
  for (const item of items) {
    lanes[item.lane] ??= el(`div.lane.${kind}`);
    lanes[item.lane].append(...drawItem(item));
  }
  return lanes.filter(Boolean);
}

function feature({ name, about, is_coding, strand, place }) {
  const look = `span.bar.${heading(strand)}${is_coding ? ".coding" : ""}`;
  return [el(look, { style: across(place), title: about }, el("span", {}, name))];
}

function read({ name, strand, places, marks, is_named }) {
  const bar = (place) => el(`span.bar.${heading(strand)}`, { style: across(place), title: name });
  const [from, to] = [places[0][0], places.at(-1)[1]];
  // The name stands beside the read, on the side that has more room, or else above it.
  const side = from > 1 - to ? `right: ${percent(1 - from)}` : `left: ${percent(to)}`;
  const isBeside = Math.max(from, 1 - to) > 0.2;
  const label = el(isBeside ? "span.name" : "span.name.above", { style: isBeside && side }, name);
  return [...places.map(bar), ...marks.map(mark), ...(is_named ? [label] : [])];
}

function mark([look, ...place]) {
  return el(`span.mark.${look}`, { style: across(place) });
}

function coverage({ most, heights, marks }) {
  const corners = heights.flatMap((height, at) =>
    [at, at + 1].map((edge) => `${percent(edge / heights.length)} ${percent(1 - height)}`),
  );
  return el(
    "div.lane.coverage",
    {},
    el("span.depth", { style: `clip-path: polygon(0 100%, ${corners.join()}, 100% 100%)` }),
    el("span.name", {}, `Coverage, up to ${most}`),
    ...marks.map(mark),
  );
}
