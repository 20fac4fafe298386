// The Benchmark tab: joins its form, its results and the machine's report to app/benchmark/actions.py.
import { chosenBackend, onBackendChange } from "../backend.js";
import { call, onCrash } from "../python.js";
import { el } from "../ui/element.js";
import { field, setOptions } from "../ui/fields.js";
import { notices } from "../ui/notices.js";
import { runBar } from "../ui/run-bar.js";
import { onVisibilityChange } from "../ui/tabs.js";
import { machineView } from "./machine-view.js";
import { resultView } from "./result-view.js";

const ABOUT = `Times simulated data on each graphics backend and on the CPU, or only on the backend
  chosen above. A single workload runs at full size on a hardware GPU, which can take minutes.`;

export async function mount(panel) {
  let checking = Promise.resolve();
  let checkedBackend;
  const messages = notices();
  const machine = machineView();
  const result = resultView({
    make: () => call("benchmark.download_json"),
    onError: messages.onlyError,
  });
  const workload = el("select");
  const step = el(
    "div.step.stack",
    {},
    el("h2", {}, "Measure this machine"),
    el("p.hint", {}, ABOUT),
    field("Workloads", workload),
  );
  const form = el("form.card", { "aria-label": "Set-up" }, step);
  const read = () => ({ workload: workload.value, backend: chosenBackend() });
  const bar = runBar(form, { read, job: run, result: result.element, onError: messages.onlyError });
  form.append(bar.element);
  const side = el("div.stack", {}, form, machine.element);
  const outcome = el("div.outcome", {}, messages.element, result.element);
  panel.append(el("div.job.benchmark", {}, side, outcome));

  onCrash(clearResult);
  setOptions(workload, await call("benchmark.list_workloads"));
  onBackendChange(catchUp);
  onBackendChange(bar.settingsChanged);
  onVisibilityChange(panel, catchUp);
  catchUp();
  bar.setReady(true);

  function clearResult() {
    result.clear();
    bar.resultCleared();
  }

  function catchUp() {
    checking = checking.then(check);
  }

  function check() {
    if (panel.hidden || checkedBackend === chosenBackend()) return;
    checkedBackend = chosenBackend();
    const report = call("benchmark.describe_machine", { backend: checkedBackend });
    return report.then(machine.show, machine.showError);
  }

  async function run(request, { signal, onProgress }) {
    const hear = (news) => (news.row ? result.add(news.row) : onProgress(news));
    // The checks would compete with what is being timed.
    onProgress({ stage: "Checking this machine", fraction: 0 });
    await Promise.race([checking, new Promise((done) => signal.addEventListener("abort", done))]);
    signal.throwIfAborted();
    messages.clear();
    clearResult();
    await call("benchmark.run", request, { signal, onProgress: hear });
  }
}
