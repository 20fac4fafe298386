// The Compare tab: joins the class, its grouping and the result to Python's app/compare.py.
import { chosenBackend } from "../backend.js";
import { call, onCrash, remember } from "../python.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { runBar } from "../ui/run-bar.js";
import { classStep } from "./class-step.js";
import { groupingView } from "./grouping-view.js";
import { methodStep } from "./method-step.js";
import { resultView } from "./result-view.js";

export function mount(panel) {
  let changing = Promise.resolve();
  let stillReading = 0;
  let ready = false;

  const messages = notices();
  const sources = classStep({
    onFiles: (role, files, paths) => read("open_files", { role, paths }, files),
    onRemove: (role) => read("remove_files", { role }),
    onExample: () => read("open_example"),
    onError: messages.onlyError,
  });
  const method = methodStep();
  const grouping = groupingView({
    onLayout: (layout) => read("choose_layout", { layout }),
    onEdit: (edit) => change("edit_submission", edit).catch(messages.onlyError),
  });
  const result = resultView({ grouping: grouping.element, onHide, onError: messages.onlyError });
  const inputs = el("fieldset", {}, sources.element, method.element);
  const form = el("form.card", { "aria-label": "Set-up" }, inputs);
  const bar = runBar(form, {
    read: method.read,
    job: run,
    result: result.element,
    onError: messages.onlyError,
  });
  form.append(bar.element);
  const outcome = el("div.outcome", {}, messages.element, result.element);
  panel.append(el("div.job.tall.compare", {}, form, outcome));
  call("compare.describe_method").then(method.describe, messages.onlyError);
  onCrash(() => {
    result.clear();
    bar.resultCleared();
  });

  /** Changes go one after another, so the page always describes the class that Python holds. */
  function change(action, args, files) {
    const done = changing.then(async () => {
      const found = await call(`compare.${action}`, args, { files });
      // Each change builds on those before it, so none replaces another.
      remember(Symbol(action), `compare.${action}`, args, files);
      sources.describe(found.sources);
      grouping.describe(found.grouping);
      result.setFilled(found.grouping !== null);
      ready = found.ready;
      if (action === "hide_names") return;
      bar.inputsChanged();
      updateRun();
    });
    changing = done.catch(() => {});
    return done;
  }

  async function read(action, args, files) {
    stillReading += 1;
    messages.clear();
    updateRun();
    await change(action, args, files).then(result.showGrouping, messages.onlyError);
    stillReading -= 1;
    updateRun();
  }

  function updateRun() {
    bar.setReady(ready && !stillReading, stillReading ? "Reading…" : "");
  }

  function onHide(hidden) {
    // An error may quote a name.
    messages.clear();
    return change("hide_names", { hidden });
  }

  async function run(settings, { signal, onProgress }) {
    const request = { ...settings, backend: chosenBackend(), shown: result.shownId() };
    const hear = (news) => (news.graph ? result.showGrowing(news.graph) : onProgress(news));
    messages.clear();
    inputs.disabled = true;
    result.setRunning(true);
    try {
      await changing;
      await result.show(await call("compare.run", request, { signal, onProgress: hear }));
    } finally {
      inputs.disabled = false;
      result.setRunning(false);
    }
  }
}
