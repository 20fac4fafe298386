// How the page learns that the worker's Python is gone, when Python can no longer say so.
import { holdLock } from "./lock.js";

/** Report fatal errors to `port`. Resolves to the name of a lock that ends with the worker. */
export function watchForCrash(pyodideApi, port) {
  // A private hook of the pinned Pyodide. Without it, a page whose Python has died waits for ever.
  pyodideApi.on_fatal = (error) => port.postMessage({ type: "crashed", message: String(error) });
  return holdLock(`tilewave worker ${Math.random()}`);
}
