// Has PyScript start a worker that runs ../../worker.py.

const SITE = new URL("../../", import.meta.url);
const UNUSED_PLUGINS = [
  "codemirror",
  "deprecations-manager",
  "donkey",
  "error",
  "py-editor",
  "py-game",
  "py-terminal",
];

/** Resolves to the worker, which has yet to load Python. */
export async function launchWorker() {
  // PyScript reads these as it is imported. It loads plugins for MicroPython too, unless told not to.
  const config = JSON.stringify({
    interpreter: new URL("vendor/pyodide/pyodide.js", SITE),
    sync_main_only: true,
    plugins: UNUSED_PLUGINS.map((name) => `!${name}`),
    site: SITE,
  });
  for (const tag of ["py-config", "mpy-config"].filter((each) => !document.querySelector(each))) {
    const element = document.createElement(tag);
    document.body.append(Object.assign(element, { hidden: true, textContent: config }));
  }
  const { hooks } = await import("../../vendor/pyscript/core.js");
  return new Promise((resolve) => {
    hooks.main.onWorker.add(function adopt(_, worker) {
      hooks.main.onWorker.delete(adopt);
      resolve(worker);
    });
    const script = document.createElement("script");
    script.type = "py";
    script.src = new URL("worker.py", SITE);
    script.toggleAttribute("worker");
    document.body.append(script);
  });
}

/** Resolves once Python runs, to the port of a channel apart from PyScript's. */
export function portOf(worker) {
  return new Promise((resolve, reject) => {
    worker.addEventListener("message", ({ data }) => {
      if (data.pythonPort) resolve(data.pythonPort);
    });
    worker.addEventListener("error", (event) => reject(new Error(event.message)));
    worker.ready.then(() => reject(new Error("the worker ended early.")), reject);
  });
}
