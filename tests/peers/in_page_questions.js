// What question_costs.py calls in the real page. Times are in seconds.
{
  const now = () => performance.now() / 1000;
  const find = (selector) => document.querySelector(`#panel-markers ${selector}`);
  const labelled = (name) => find(`[aria-label="${name}"]`);
  const nextFrame = () => new Promise(requestAnimationFrame);
  const isIdle = (element) => element?.ariaBusy !== "true";

  const until = async (isDone) => {
    while (!isDone()) {
      const error = document.querySelector('[role="alert"]');
      if (error) throw new Error(error.textContent);
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  };

  const isCalm = () => isIdle(labelled("Cells")) && !find(".run-bar .primary").disabled;

  const untilCalm = async () => {
    await until(isCalm);
    // As long as a person takes, so that the GPU has gone idle.
    await new Promise((resolve) => setTimeout(resolve, 2200));
  };

  const set = (control, value) => {
    control.value = value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  };

  /** Time from `change` until `card` has been busy and is no longer, and one frame more. */
  const timed = async (card, change) => {
    await until(isCalm);
    let hasBegun = false;
    const watcher = new MutationObserver(() => {
      hasBegun = true;
    });
    watcher.observe(card, { attributeFilter: ["aria-busy"] });
    const started = now();
    change();
    await until(() => {
      if (!hasBegun && now() - started > 10) throw new Error("The page did not answer by itself.");
      return hasBegun && isIdle(card) && isIdle(labelled("Marker genes"));
    });
    await nextFrame();
    watcher.disconnect();
    return now() - started;
  };

  const act = async (name, args) => {
    const { call } = await import(document.querySelector('link[href$="js/python.js"]').href);
    return call(`peers.${name}`, args);
  };

  const question = async (change) => {
    await untilCalm();
    await act("forget_times");
    const seconds = await timed(labelled("Results"), change);
    if (!labelled("Marker genes").querySelector("tbody tr")) throw new Error("No table is shown.");
    return { seconds, ...(await act("note_answer")) };
  };

  /** An event's place on the map, from shares of its width and height. */
  const at = (x, y) => {
    const { left, top, width, height } = find(".map-plot").getBoundingClientRect();
    const mouse = { pointerId: 1, isPrimary: true, bubbles: true, cancelable: true };
    return { ...mouse, clientX: left + x * width, clientY: top + y * height };
  };
  const send = (event) => find(".map-plot svg").dispatchEvent(event);
  const columnAt = (turn) => (turn % 2 ? "group" : "other");

  window.peers = {
    act,
    untilParsed: () => until(() => document.readyState !== "loading"),
    untilReady: () => until(() => document.getElementById("startup").dataset.state === "ready" && find("input")),

    async untilOpen(name) {
      await until(() => find(".file-summary h3").textContent === name);
      await untilCalm();
    },

    run: () => timed(labelled("Results"), () => find(".run-bar .primary").click()),

    regroup(turn) {
      const label = [...document.querySelectorAll("label")].find((each) => each.textContent === "Group by");
      return question(() => set(label.control, columnAt(turn)));
    },

    lasso(turn) {
      const corner = (step) => at(0.4 + 0.05 * turn + 0.2 * Math.cos(step / 16), 0.5 + 0.3 * Math.sin(step / 16));
      send(new PointerEvent("pointerdown", corner(0)));
      for (let step = 1; step < 100; step++) send(new PointerEvent("pointermove", corner(step)));
      return question(() => send(new PointerEvent("pointerup", corner(100))));
    },

    async showGene(name) {
      await new Promise((resolve) => setTimeout(resolve, 500));
      set(labelled("Colour by"), "gene");
      await until(isCalm);
      return timed(labelled("Cells"), () => set(labelled("Gene on the map"), name));
    },

    async drawMap(rounds) {
      const [colourings, frames] = [[], []];
      for (let turn = 0; turn < rounds; turn++) {
        const value = JSON.stringify({ labels: columnAt(turn) });
        colourings.push(await timed(labelled("Cells"), () => set(labelled("Colour by"), value)));
      }
      for (let frame = 0; frame < 120; frame++) {
        const started = now();
        send(new WheelEvent("wheel", { ...at(0.5, 0.5), deltaY: frame < 60 ? -10 : 10 }));
        await nextFrame();
        frames.push(now() - started);
      }
      return { colourings, frames, painter: find(".map-plot").dataset.painter };
    },
  };
}
