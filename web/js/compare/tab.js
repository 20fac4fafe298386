// The Compare tab: joins the class, its grouping and the result to Python's app/compare/actions.py.
import { chosenBackend } from "../backend.js";
import { call, onCrash, remember } from "../python.js";
import { el } from "../ui/element.js";
import { pathOf } from "../ui/folders.js";
import { notices } from "../ui/notices.js";
import { runBar } from "../ui/run-bar.js";
import { classStep } from "./class-step.js";
import { groupingView } from "./grouping-view.js";
import { methodStep } from "./method-step.js";
import { ask } from "./question.js";
import { resultView } from "./result-view.js";

export function mount(panel) {
  let changing = Promise.resolve();
  let stillReading = 0;
  let ready = false;
  // Python's digest of the files and their grouping: as they are now, and as the last run had them.
  let digest = null;
  let lastRun = { digest: null, reported: null, number: 0 };

  const messages = notices();
  const sources = classStep({
    onFiles: open,
    onRemove: (role) => read("remove_files", { role }),
    onExample: () => read("open_example"),
    onError: messages.onlyError,
  });
  const method = methodStep();
  const grouping = groupingView({
    onLayout: (choice) => read("choose_layout", choice),
    onAside: (choice) => change("set_aside", choice).catch(messages.onlyError),
    onEdit: (edit) => change("edit_submission", edit).catch(messages.onlyError),
  });
  const result = resultView({
    grouping: grouping.element,
    onHide,
    onOpenReview: (files) => open("review", files, files.map(pathOf)),
    onError: messages.onlyError,
  });
  const inputs = el("fieldset", {}, sources.element, method.element);
  const form = el("form.card", { "aria-label": "Set-up" }, inputs);
  const bar = runBar(form, {
    read: () => ({ ...method.read(), inputs: describeInputs() }),
    job: run,
    result: result.element,
    onError: messages.onlyError,
  });
  form.append(bar.element);
  const outcome = el("div.outcome", {}, messages.element, result.element);
  panel.append(el("div.job.tall.compare", {}, form, outcome));
  call("compare.describe_method").then(method.describe, messages.onlyError);
  call("compare.list_languages").then(method.offerLanguages, messages.onlyError);
  onCrash(() => {
    result.clear();
    bar.resultCleared();
  });

  /** Changes go one after another, so the page always describes the class that Python holds. */
  function change(action, args, files) {
    const done = changing.then(async () => {
      await result.commitNote();
      let found = await call(`compare.${action}`, args, { files });
      while (found.question) {
        const answer = await ask(panel, found.question);
        if (!answer) return null;
        args[found.question.sets ?? "answer"] = answer;
        found = await call(`compare.${action}`, args, { files });
      }
      // Each change builds on those before it, so none replaces another.
      remember(Symbol(action), `compare.${action}`, args, files);
      sources.describe(found.sources);
      grouping.describe(found.grouping);
      result.setFilled(found.grouping !== null);
      [ready, digest] = [found.ready, found.inputs];
      if (action !== "hide_names") updateRun();
      return found;
    });
    changing = done.catch(() => {});
    return done;
  }

  /** An edit that was still on its way when Run was pressed is part of that run. */
  function describeInputs() {
    return digest === lastRun.digest ? lastRun.reported : [digest, lastRun.number];
  }

  async function read(action, args, files) {
    stillReading += 1;
    messages.clear();
    updateRun();
    const found = await change(action, args, files).catch(messages.onlyError);
    if (found && found.has_work !== false) result.showGrouping();
    stillReading -= 1;
    updateRun();
    return found;
  }

  async function open(role, files, paths) {
    const found = await read("open_files", { role, paths }, files);
    if (!found?.reviews.length) return;
    const notice = (words) => el("p.notice.opened", { role: "status" }, words);
    messages.element.append(...found.reviews.map(notice));
    messages.element.scrollIntoView({ block: "nearest" });
    await Promise.all([result.backUpReview(), result.refresh()]).catch(messages.onlyError);
  }

  function updateRun() {
    bar.setReady(ready && !stillReading, stillReading ? "Reading…" : "");
  }

  function onHide(privacy) {
    // An error may quote a name.
    messages.clear();
    return change("hide_names", privacy);
  }

  async function run({ inputs: reported, ...settings }, { signal, onProgress }) {
    const request = { ...settings, backend: chosenBackend(), shown: result.shownId() };
    const hear = (news) => (news.graph ? result.showGrowing(news.graph) : onProgress(news));
    messages.clear();
    inputs.disabled = true;
    result.setRunning(true);
    try {
      await changing;
      await result.commitNote();
      await result.show(await call("compare.run", request, { signal, onProgress: hear }));
      lastRun = { digest, reported, number: lastRun.number + 1 };
    } finally {
      inputs.disabled = false;
      result.setRunning(false);
    }
  }
}
