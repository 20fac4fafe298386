// The Align tab: joins the sequences, the options and the result to Python's app/align/actions.py.
import { chosenBackend } from "../backend.js";
import { call, onCrash, remember } from "../python.js";
import { el } from "../ui/element.js";
import { notices } from "../ui/notices.js";
import { runBar } from "../ui/run-bar.js";
import { resultView } from "./result-view.js";
import { scoringStep } from "./scoring-step.js";
import { searchStep } from "./search-step.js";
import { sequenceInput } from "./sequence-input.js";

export function mount(panel) {
  let opening = Promise.resolve();
  let stillOpening = 0;
  let lastDescription = 0;

  const messages = notices();
  const onChange = () => describeForm().catch(messages.onlyError);
  const handlers = { onFiles: openFiles, onInput: onTyping, onChange };
  const sides = {
    query: sequenceInput("Query", handlers),
    target: sequenceInput("Target", handlers),
  };
  const scoring = scoringStep({ onChange, onMatrixFiles: openMatrix });
  const search = searchStep(scoring.element, { onScheme });
  const result = resultView({ onError: messages.onlyError });
  const example = el("button.link", { type: "button", onclick: openExample }, "Load example");
  const inputs = el(
    "fieldset",
    {},
    el(
      "div.step.stack",
      {},
      el("div.row", {}, el("h2.grow", {}, "Sequences"), example),
      sides.query.element,
      sides.target.element,
      scoring.question,
    ),
    search.element,
  );
  const form = el("form.card", { "aria-label": "Set-up" }, inputs);
  const bar = runBar(form, { read, job: run, result: result.element, onError: messages.onlyError });
  form.append(bar.element);
  const outcome = el("div.outcome", {}, messages.element, result.element);
  panel.append(el("div.job.tall.align", {}, form, outcome));
  onChange();
  onCrash(() => {
    result.clear();
    bar.resultCleared();
  });

  function readForm() {
    const pasted = { query: sides.query.pasted(), target: sides.target.pasted() };
    return { pasted, scheme: search.scheme(), ...scoring.read() };
  }

  function onScheme(scheme) {
    scoring.setScheme(scheme);
    onChange();
  }

  async function describeForm() {
    const mine = ++lastDescription;
    const found = await call("align.describe_form", { form: readForm() });
    if (mine !== lastDescription) return;
    sides.query.describe(found.query);
    sides.target.describe(found.target);
    scoring.describe(found.scoring);
    search.describe(found.scoring);
    bar.settingsChanged();
  }

  function onTyping() {
    scoring.forgetAnswer();
    updateRun();
  }

  function updateRun() {
    const filled = sides.query.isFilled() && sides.target.isFilled();
    bar.setReady(filled && !stillOpening, stillOpening ? "Reading…" : "");
    result.setFilled(filled);
  }

  /** Files open one after another, so the page always describes those that Python holds. */
  function open(work) {
    stillOpening += 1;
    messages.clear();
    updateRun();
    opening = opening
      .then(work)
      .then(bar.inputsChanged)
      .then(describeForm)
      .catch(messages.error)
      .then(() => {
        stillOpening -= 1;
        updateRun();
      });
  }

  function openFiles(side, files) {
    open(async () => {
      const args = { side, alphabet: scoring.read().alphabet };
      await call("align.open_files", args, { files });
      remember(`align ${side}`, "align.open_files", args, files);
      sides[side].useOpenedFile();
      scoring.forgetAnswer();
    });
  }

  function openMatrix(files) {
    open(async () => {
      const choice = await call("align.open_matrix", {}, { files });
      remember("align matrix", "align.open_matrix", {}, files);
      await describeForm();
      scoring.chooseMatrix(choice);
    });
  }

  function openExample() {
    open(async () => {
      await call("align.open_example");
      remember("align example", "align.open_example");
      for (const side of Object.values(sides)) side.useOpenedFile();
      scoring.forgetAnswer();
    });
  }

  function read() {
    return { form: readForm(), ...search.read() };
  }

  async function run(settings, { signal, onProgress }) {
    const request = { ...settings, backend: chosenBackend(), shown: result.shownId() };
    const hear = (news) => (news.plot ? result.showWave(news.plot) : onProgress(news));
    messages.clear();
    inputs.disabled = true;
    result.setRunning(true);
    try {
      await result.show(await call("align.run", request, { signal, onProgress: hear }));
    } finally {
      inputs.disabled = false;
      result.setRunning(false);
    }
  }
}
