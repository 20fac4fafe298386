import { chooseBackendFrom } from "./backend.js";
import { keepOffline } from "./offline.js";
import { call, onCrash, start } from "./python.js";
import { notices } from "./ui/notices.js";
import { tabs } from "./ui/tabs.js";

// A tab is one line here, js/<id>/tab.js exporting `mount(panel)`, and css/<id>.css, whose
// rules all lie inside `:where(#panel-<id>)`, so that they cannot reach another tab.
const TABS = [
  // In the order shown; the first opens by default.
  { id: "markers", label: "Markers" },
  { id: "align", label: "Align" },
  { id: "compare", label: "Compare" },
  { id: "grid", label: "Grid" },
  { id: "console", label: "Console" },
  { id: "benchmark", label: "Benchmark" },
];

const panels = document.getElementById("panels");
const startup = document.getElementById("startup");
const stage = document.getElementById("startup-stage");
const bar = document.getElementById("startup-progress");
const messages = notices();
panels.append(messages.element);
tabs(document.getElementById("tabs"), panels, TABS, (id, panel) =>
  loadTab(id, panel).catch(messages.error),
);
showStart(startPython());
onCrash((restarted, wasAsked) =>
  showStart(restarted.then((errors) => reportRestart(errors, wasAsked))),
);

async function loadTab(id, panel) {
  const styles = document.createElement("link");
  const styled = new Promise((resolve, reject) => {
    styles.onload = resolve;
    styles.onerror = () => reject(new Error(`${styles.href} did not load. Reload the page.`));
  });
  const href = new URL(`../css/${id}.css`, import.meta.url);
  document.head.append(Object.assign(styles, { rel: "stylesheet", href }));
  const [{ mount }] = await Promise.all([import(`./${id}/tab.js`), styled]);
  await mount(panel);
}

async function startPython() {
  await start((progress) => {
    stage.textContent = progress.stage;
    bar.value = progress.fraction;
  });
  chooseBackendFrom(await call("shell.backends"), messages.warning);
  // Only now, so that it takes nothing from start-up.
  keepOffline().then((isKept) => {
    document.getElementById("offline").hidden = !isKept;
  });
}

function reportRestart(errors, wasAsked) {
  messages.clear();
  const losses =
    "Results and the Console's variables are gone. Your settings are kept, and your files " +
    (errors.length ? "are open again, but for the following." : "are open again.");
  const crash = "Python stopped, which may mean that memory ran out, and has been started again.";
  if (!wasAsked || errors.length) messages.error(wasAsked ? losses : `${crash} ${losses}`);
  for (const error of errors) messages.error(error);
}

async function showStart(started) {
  startup.dataset.state = "starting";
  bar.hidden = false;
  try {
    await started;
    stage.textContent = "Ready. Your files stay on this computer.";
    startup.dataset.state = "ready";
    call("shell.warm_up").catch(messages.error);
  } catch (error) {
    stage.textContent = "Could not start";
    startup.dataset.state = "failed";
    messages.error(error);
  }
  bar.hidden = true;
}
