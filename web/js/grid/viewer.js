import { call } from "../python.js";
import { el, idOf } from "../ui/element.js";
import { setFacts, setOptions } from "../ui/fields.js";
import { outOfDateMark } from "../ui/out-of-date.js";
import { cellGrid } from "./cells.js";
import { player } from "./player.js";

/** Shows a recording, asking Python for one frame at a time. */
export function viewer({ onExplanation, onError }) {
  let recording = null;
  let cell = null;
  let drawnStep = null;
  let lastRequest = 0;
  let drawing = Promise.resolve();
  const title = el("h2.grow", {}, "Grid");
  const about = el("p.hint");
  const channel = el("select", { onchange: draw });
  const channelLabel = el("label.hint", { for: idOf(channel) }, "Channel");
  const caption = el("p.caption");
  const facts = el("dl.facts");
  const legend = el("ul.legend.hint", { "aria-label": "Legend" });
  const source = el("p.hint.source");
  const progress = el("progress", { "aria-label": "Tracing" });
  const controls = player(draw);
  const grid = cellGrid((place) => {
    cell = place;
    draw();
  });
  const body = el(
    "div.recording",
    { hidden: true },
    el(
      "div.step.stack",
      {},
      el("div.row", {}, title, el("div.row", {}, channelLabel, channel)),
      about,
      controls.element,
      caption,
    ),
    grid.element,
    facts,
    el("div.step.key", {}, legend, source),
  );
  const element = el("section.card.viewer", { "aria-label": "Trace" }, progress, body);
  const mark = outOfDateMark(element);

  /** Frames are fetched one at a time, and those that were overtaken while waiting are skipped. */
  function draw() {
    const mine = ++lastRequest;
    drawing = drawing.then(() => mine === lastRequest && drawLatest()).catch(onError);
    return drawing;
  }

  async function drawLatest() {
    const request = {
      recording: recording.id,
      step: controls.step(),
      channel: channel.value,
      cell,
    };
    const frame = await call("grid.frame", request);
    if (request.recording !== recording.id) return;
    grid.paint(frame, request.step !== drawnStep);
    drawnStep = request.step;
    caption.replaceChildren(el("strong", {}, frame.stage), " ", frame.caption);
    setFacts(facts, frame.facts);
    onExplanation(frame.explanation);
  }

  return {
    element,
    pause: controls.pause,
    shownId: () => recording?.id ?? null,
    showProgress({ fraction }) {
      progress.value = fraction;
    },
    /** "tracing", "current", or "stale" when the recording is not of what the form holds. */
    setStatus(status) {
      element.dataset.status = status;
      if (status !== "tracing") mark(status === "stale" && recording ? "stopped" : null);
      progress.removeAttribute("value");
      if (status === "tracing") controls.pause();
    },
    show(traced) {
      const kept = traced.channels.find(({ value }) => value === channel.value);
      [recording, cell] = [traced, null];
      title.textContent = recording.title;
      about.textContent = recording.about;
      source.textContent = recording.source;
      setOptions(channel, recording.channels);
      if (kept) channel.value = kept.value;
      const keys = Object.entries(recording.legend);
      legend.replaceChildren(...keys.map(([kind, name]) => el("li", {}, el(`i.${kind}`), name)));
      grid.lay(recording);
      body.hidden = false;
      return controls.load(recording.steps);
    },
  };
}
