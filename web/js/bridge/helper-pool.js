// Workers that read or write while Python's own thread works. They take requests by turns.

export class HelperPool {
  #script;
  #count;
  #greeting;
  #helpers = [];
  #turn = 0;
  #stopped;

  /** Each worker runs the module at `address`, and first hears `greeting`, if there is one. */
  constructor(address, count, greeting) {
    // A worker keeps to the page's security policy only if it starts from a blob.
    const source = `import ${JSON.stringify(address)};`;
    this.#script = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    this.#count = count;
    this.#greeting = greeting;
  }

  /** Without this, each helper starts when its first turn comes. */
  startAll() {
    while (this.#helpers.length < this.#count) this.#helpers.push(this.#start());
  }

  /** Resolves to `{ buffer }` or `{ failure }`. The buffers in `given` go to the worker. */
  ask(request, given = []) {
    if (this.#stopped) return Promise.resolve(this.#stopped);
    this.#helpers[this.#turn] ??= this.#start();
    const { worker, waiting } = this.#helpers[this.#turn];
    this.#turn = (this.#turn + 1) % this.#count;
    worker.postMessage(request, given);
    return new Promise((resolve) => waiting.push(resolve));
  }

  /** Ends the workers. Every request, waiting or still to come, gets this failure. */
  stop(name, message) {
    this.#stopped = { failure: { name, message } };
    URL.revokeObjectURL(this.#script);
    for (const { worker, waiting } of this.#helpers.splice(0)) {
      worker.terminate();
      for (const resolve of waiting.splice(0)) resolve(this.#stopped);
    }
  }

  #start() {
    const worker = new Worker(this.#script, { type: "module" });
    const waiting = [];
    worker.onmessage = ({ data }) => waiting.shift()?.(data);
    worker.onerror = (event) => {
      event.preventDefault();
      this.stop("HelperError", event.message ?? "its worker did not start");
    };
    if (this.#greeting) worker.postMessage(this.#greeting);
    return { worker, waiting };
  }
}
