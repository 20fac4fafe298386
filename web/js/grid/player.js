import { el } from "../ui/element.js";

// A recording takes about this long, unless its frames would then be too slow or too quick to follow.
const PLAYING_MS = 25_000;
const FRAME_MS = { least: 40, most: 900 };

/** Play, pause, step and scrub. `onStep` returns a promise of the step having been drawn. */
export function player(onStep) {
  let playing = null;
  const button = (label, onclick) => el("button.button", { type: "button", onclick }, label);
  const play = button("Play", () => (playing ? pause() : run()));
  const slider = el("input.grow", {
    type: "range",
    min: 0,
    "aria-label": "Step",
    oninput: () => jump(step()),
  });
  const counter = el("span.hint.counter");
  const back = button("Back", () => jump(step() - 1));
  const next = button("Next", () => jump(step() + 1));
  const step = () => slider.valueAsNumber;
  const last = () => Number(slider.max);
  play.classList.add("primary");

  function go(to) {
    slider.value = to;
    counter.textContent = `Step ${step()} of ${last()}`;
    return onStep();
  }

  function jump(to) {
    pause();
    return go(to);
  }

  function pause() {
    playing = null;
    play.textContent = "Play";
  }

  async function run() {
    const mine = Symbol();
    const delay = Math.min(Math.max(PLAYING_MS / last(), FRAME_MS.least), FRAME_MS.most);
    playing = mine;
    play.textContent = "Pause";
    while (playing === mine) {
      const drawn = go(step() === last() ? 0 : step() + 1);
      if (step() === last()) pause();
      await Promise.all([drawn, new Promise((resolve) => setTimeout(resolve, delay))]);
    }
  }

  return {
    element: el("div.row.player", {}, play, back, next, slider, counter),
    step,
    pause,
    /** Take a new recording, and show how it ends. */
    load(steps) {
      slider.max = steps - 1;
      return jump(last());
    },
  };
}
