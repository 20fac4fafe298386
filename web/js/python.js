// The page's end of the bridge to Python, which runs in a worker (../worker.py).
import { download } from "./boot/download.js";
import { launchWorker, portOf } from "./boot/launch.js";

const BOOT_STEPS = {
  downloading: { stage: "Loading Python", fraction: 0 },
  starting: { stage: "Starting Python", fraction: 0.4 },
  installing: { stage: "Installing NumPy", fraction: 0.6 },
  importing: { stage: "Starting Tilewave", fraction: 0.8 },
  ready: { stage: "Ready", fraction: 1 },
};
const STOPPED = "Python stopped before this was done, and is starting again. Try once more.";

const bootListeners = new Set();
const crashListeners = new Set();
const remembered = new Map();
const pendingCalls = new Map();
let bootProgress = BOOT_STEPS.downloading;
let connection;
let lastCallId = 0;
let endWorker;
let wasAskedToRestart = false;

/** Start Python, once. `onProgress` hears `{stage, fraction}` until it is ready. */
export async function start(onProgress) {
  if (onProgress) {
    bootListeners.add(onProgress);
    onProgress(bootProgress);
  }
  await connect();
}

/**
 * Run the action `name` ("module.function" of tilewave.app) and return its JSON value or `File`.
 * Aborting `signal` cancels the action and rejects with the signal's reason, an AbortError.
 */
export function call(name, args = {}, { files = [], onProgress, signal } = {}) {
  return request(connect, name, args, { files, onProgress, signal });
}

/** Have a call that set something up made again, in its turn, if Python has to restart. */
export function remember(key, name, args = {}, files = []) {
  forget(key);
  remembered.set(key, { name, args, files: [...files] });
}

export function forget(key) {
  remembered.delete(key);
}

/**
 * `listener` hears that Python crashed, with all its results. It is given a promise of the
 * restart, which resolves to the errors of the remembered calls that could not be made again, and
 * whether `restartPython` was the cause.
 */
export function onCrash(listener) {
  crashListeners.add(listener);
}

/** Stop Python, however busy it is, and start it again as after a crash. */
export function restartPython() {
  wasAskedToRestart = true;
  endWorker("it was restarted.");
  wasAskedToRestart = false;
}

function request(getPort, name, args, { files, onProgress, signal }) {
  const id = ++lastCallId;
  const settled = new AbortController();
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason), { signal: settled.signal });
    const message = { type: "call", id, name, args: JSON.stringify(args), files: [...files] };
    const send = (port) => {
      if (signal?.aborted) return;
      pendingCalls.set(id, { resolve, reject, onProgress });
      port.postMessage(message);
      const cancel = () => port.postMessage({ type: "cancel", id });
      signal?.addEventListener("abort", cancel, { signal: settled.signal });
    };
    getPort().then(send).catch(reject);
  }).finally(() => {
    pendingCalls.delete(id);
    settled.abort();
  });
}

function connect() {
  connection ??= boot().catch((cause) => {
    throw new Error(`Python could not start: ${cause.message}`, { cause });
  });
  return connection;
}

function restart() {
  for (const { reject } of pendingCalls.values()) reject(new Error(STOPPED));
  bootProgress = BOOT_STEPS.downloading;
  connection = undefined;
  const errors = [];
  const restored = connect().then(async (port) => {
    for (const [key, each] of [...remembered]) {
      try {
        await request(async () => port, each.name, each.args, each);
      } catch (error) {
        // So a file that crashes Python cannot do so for ever.
        forget(key);
        errors.push(error);
      }
      if (connection !== restored) return connection;
    }
    return port;
  });
  connection = restored;
  const restarted = restored.then(() => errors);
  for (const listener of crashListeners) listener(restarted, wasAskedToRestart);
}

async function boot() {
  const worker = await launchWorker();
  const started = portOf(worker);
  // Only now, since until its worker exists PyScript needs the page's thread and connections.
  const downloaded = download(started, reportDownload);
  const [port, files] = await Promise.all([started, downloaded]).catch((error) => {
    worker.terminate();
    throw error;
  });
  const buffers = files.map(([, content]) => content.buffer);
  port.postMessage(files, buffers);
  await listen(worker, port);
  reportBoot(BOOT_STEPS.ready);
  import("./bridge/scratch.js").then(({ sweepScratch }) => sweepScratch());
  return port;
}

function reportBoot(progress) {
  if (progress.fraction < bootProgress.fraction) return;
  bootProgress = progress;
  for (const listener of bootListeners) listener(progress);
}

function reportDownload(share) {
  const { downloading, starting } = BOOT_STEPS;
  reportBoot(share < 1 ? { ...downloading, fraction: share * starting.fraction } : starting);
}

function listen(worker, port) {
  return new Promise((resolve, reject) => {
    let onEnd = reject;
    function end(message) {
      port.close();
      worker.terminate();
      onEnd(new Error(message));
      onEnd = () => {};
    }
    function begin(lock) {
      [onEnd, endWorker] = [restart, end];
      // A worker that dies says nothing, but its lock is freed. Blocked site data refuses locks.
      if (lock) navigator.locks.request(lock, () => end("the worker died."));
      resolve();
    }
    port.onmessage = ({ data }) => {
      if (data.type === "boot") reportBoot(BOOT_STEPS[data.step]);
      else if (data.type === "ready") begin(data.lock);
      else if (data.type === "crashed") end(data.message);
      else answer(data);
    };
  });
}

function answer(message) {
  const pending = pendingCalls.get(message.id);
  if (!pending) return; // It was cancelled while this message was on its way.
  if (message.type === "progress") pending.onProgress?.(JSON.parse(message.json));
  else if (message.type === "result") pending.resolve(JSON.parse(message.json));
  else if (message.type === "file") pending.resolve(message.file);
  else pending.reject(new Error(message.message));
}
