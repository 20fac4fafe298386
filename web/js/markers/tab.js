// The Markers tab: joins the data, the options and the result to Python's app/markers.py.
import { chosenBackend } from "../backend.js";
import { call, forget, onCrash, remember } from "../python.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { runBar } from "../ui/run-bar.js";
import { dataStep } from "./data-step.js";
import { optionsStep } from "./options-step.js";
import { resultView } from "./result-view.js";

const wordsFor = (files) => `Opening ${files.length === 1 ? files[0].name : "the files"}…`;

export function mount(panel) {
  let opening = Promise.resolve();

  const messages = notices();
  const data = dataStep({
    onFiles: (files, orientation) => open(wordsFor(files), () => openFiles(files, orientation)),
    onLabels: (files) => open(wordsFor(files), () => openLabels(files)),
    onExample: () => open("Simulating the example…", openExample),
    onError: messages.onlyError,
  });
  const options = optionsStep({ onError: messages.onlyError });
  const result = resultView({ onNormalise, onError: messages.onlyError });
  const inputs = el("fieldset", {}, data.element, options.element);
  const form = el("form.card", { "aria-label": "Set-up" }, inputs);
  const bar = runBar(form, { read, job: run, result: result.element, onError: messages.onlyError });
  form.append(bar.element);
  panel.append(el("div.job", {}, form, el("div.outcome", {}, messages.element, result.element)));
  onCrash(clearResult);

  function clearResult() {
    result.clear();
    bar.resultCleared();
  }

  function onNormalise() {
    data.normalise();
    form.requestSubmit();
  }

  async function openFiles(files, orientation) {
    const summary = await call("markers.open_files", { orientation }, { files });
    if (summary.question) return data.ask(summary.question, files);
    remember("markers data", "markers.open_files", { orientation }, files);
    return adopt(summary);
  }

  async function openExample() {
    const summary = await call("markers.open_example");
    remember("markers data", "markers.open_example");
    return adopt(summary);
  }

  async function openLabels(files) {
    const summary = await call("markers.open_labels", {}, { files });
    remember("markers labels", "markers.open_labels", {}, files);
    bar.inputsChanged();
    data.showMatched(summary.matched);
    await options.show(summary);
  }

  function adopt(summary) {
    forget("markers labels");
    clearResult();
    return Promise.all([data.show(summary), options.show(summary)]);
  }

  /** Files open one after another, so the page always describes the one that Python holds. */
  function open(words, task) {
    bar.setReady(false);
    data.setBusy(words);
    result.stopReading();
    const mine = opening.then(async () => {
      messages.clear();
      try {
        await task();
      } catch (error) {
        messages.onlyError(error);
      }
      if (opening !== mine) return;
      data.setBusy("");
      bar.setReady(options.hasLabels());
    });
    opening = mine;
  }

  function read() {
    const { normalize, ...matrix } = data.read();
    const comparison = options.read();
    return { ...matrix, ...comparison, options: { ...comparison.options, normalize } };
  }

  async function run(settings, control) {
    const request = { ...settings, backend: chosenBackend(), shown: result.shownId() };
    messages.clear();
    inputs.disabled = true;
    result.stopReading();
    result.setRunning(true);
    try {
      await result.show(await call("markers.run", request, control));
    } finally {
      inputs.disabled = false;
      result.setRunning(false);
    }
  }
}
