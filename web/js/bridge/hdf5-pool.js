// Workers that read and unpack one file's rows side by side. A Blob's bytes flow only while the
// thread that asked for them is free, so Python's own thread cannot read while it works.

const COUNT = Math.min(Math.max(navigator.hardwareConcurrency >> 1, 2), 6);

// A worker keeps to the page's security policy only if it starts from a blob.
const SOURCE = `import ${JSON.stringify(new URL("hdf5-helper.js", import.meta.url))};`;
const SCRIPT = URL.createObjectURL(new Blob([SOURCE], { type: "text/javascript" }));

export class HelperPool {
  #file;
  #helpers = [];
  #turn = 0;
  #stopped;

  constructor(binaries, blob) {
    this.#file = { binaries, blob };
  }

  /** Without this, each helper starts when its first turn comes. */
  startAll() {
    while (this.#helpers.length < COUNT) this.#helpers.push(this.#start());
  }

  /** Resolves to `{ buffer }` or `{ failure }`. The request's `reusable` buffer is given away. */
  ask(request) {
    if (this.#stopped) return Promise.resolve(this.#stopped);
    this.#helpers[this.#turn] ??= this.#start();
    const { worker, waiting } = this.#helpers[this.#turn];
    this.#turn = (this.#turn + 1) % COUNT;
    worker.postMessage(request, request.reusable ? [request.reusable] : []);
    return new Promise((resolve) => waiting.push(resolve));
  }

  /** Ends the workers. Every request, waiting or still to come, gets this failure. */
  stop(name, message) {
    this.#stopped = { failure: { name, message } };
    for (const { worker, waiting } of this.#helpers.splice(0)) {
      worker.terminate();
      for (const resolve of waiting.splice(0)) resolve(this.#stopped);
    }
  }

  #start() {
    const worker = new Worker(SCRIPT, { type: "module" });
    const waiting = [];
    worker.onmessage = ({ data }) => waiting.shift()?.(data);
    worker.onerror = (event) => {
      event.preventDefault();
      this.stop("HelperError", event.message ?? "its worker did not start");
    };
    worker.postMessage(this.#file);
    return { worker, waiting };
  }
}
