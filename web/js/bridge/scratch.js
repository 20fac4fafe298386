// Scratch files in the origin's private file system. host/scratch.py says what they hold.

import { HelperPool } from "./helper-pool.js";
import { ReadAhead } from "./read-ahead.js";
import { findRuns } from "./runs.js";
import { scratchFolder } from "./scratch-folder.js";
import { withView } from "./view.js";

/** Deletes what a closed or crashed tab left. Another tab's open file is locked, and stays. */
export async function sweepScratch() {
  try {
    const folder = await scratchFolder();
    for (const name of await Array.fromAsync(folder.keys())) {
      await folder.removeEntry(name).catch(() => {});
    }
  } catch {
    // There is no storage at all, as in a private window.
  }
}

let removals = Promise.resolve(); // Until they end, their files count against the quota.

const copyOf = (array) => withView(array, (items) => items.slice());

/** One file, held by a helper. A method that can fail resolves to false if it does. */
export class Scratch {
  #helper = new HelperPool(new URL("scratch-helper.js", import.meta.url), 1);
  #ahead = new ReadAhead(this.#helper);
  #usedBuffers = []; // Fresh memory costs more than the copy that fills it.
  #layout = {};

  open() {
    return this.#ask({ kind: "open" });
  }

  async reserve(byteCount) {
    const ask = () => this.#ask({ kind: "reserve", byteCount });
    return (await ask()) || removals.then(ask);
  }

  /** As in runs.js, with NumPy arrays. `tables` holds the starts, and then the lengths. */
  findRuns(items, edges, bits, tables) {
    const [ownEdges, found] = [edges, tables].map(copyOf);
    const halves = [found.subarray(0, found.length / 2), found.subarray(found.length / 2)];
    const hasRuns = withView(items, (view) => findRuns(view, ownEdges, bits, ...halves));
    withView(tables, (view) => view.set(found));
    return hasRuns;
  }

  /**
   * Stores runs of a NumPy array's 32-bit items, end to end. With a `mask` they take 16 bits.
   * The arrays may change at once.
   */
  async append(array, starts, lengths, mask) {
    const items = withView(array, (source) => {
      const used = this.#usedBuffers.pop();
      // Arrays differ a little in length.
      const room = Math.ceil(source.byteLength * 1.1);
      const buffer = used?.byteLength >= source.byteLength ? used : new ArrayBuffer(room);
      const copy = new Int32Array(buffer, 0, source.length);
      copy.set(source);
      return copy;
    });
    this.#layout.size = mask === undefined ? 4 : 2;
    const request = {
      kind: "append",
      items,
      mask,
      starts: copyOf(starts),
      lengths: copyOf(lengths),
    };
    const given = [items, request.starts, request.lengths].map((each) => each.buffer);
    const { buffer, failure } = await this.#helper.ask(request, given);
    this.#usedBuffers.push(buffer);
    return !failure;
  }

  /** From now on, items `bounds[i]` to `bounds[i + 1]` are those stored from `places[i]` on. */
  arrange(places, bounds) {
    const request = { kind: "arrange", places: copyOf(places), bounds: copyOf(bounds) };
    this.#layout.shape = [request.bounds.at(-1)];
    this.#usedBuffers = [];
    this.#ask(request);
  }

  /** As ReadAhead's. */
  fetch(start, stop) {
    return this.#ahead.fetch("", this.#layout, start, stop).catch(() => false);
  }

  /** Deleting a large file takes seconds, which a result need not wait for. */
  remove() {
    // This fails if another tab's sweep gets there first.
    const removal = this.#ask({ kind: "remove" }).then(() => this.#ahead.close());
    removals = removals.then(() => removal);
  }

  async #ask(request) {
    return !(await this.#helper.ask(request)).failure;
  }
}
