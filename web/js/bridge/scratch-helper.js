// The worker that holds one scratch file. It answers each request in turn: see scratch.js.

import { scratchFolder } from "./scratch-folder.js";

const name = crypto.randomUUID();
let handle;
let size = 0;
let joined;
let extents;

const requests = {
  async open() {
    const entry = await (await scratchFolder()).getFileHandle(name, { create: true });
    handle = await entry.createSyncAccessHandle();
  },

  // Chromium's own estimate of the quota never passes 10 GB, so this is the only way to ask.
  reserve({ byteCount }) {
    handle.truncate(byteCount);
  },

  append({ items, starts, lengths, mask }) {
    const Stored = mask === undefined ? Int32Array : Uint16Array;
    if (!(joined?.length >= items.length)) joined = new Stored(items.length);
    const byteCount = joinRuns(items, starts, lengths, mask ?? -1, joined);
    const bytes = new Uint8Array(joined.buffer, 0, byteCount);
    if (handle.write(bytes, { at: size }) !== bytes.length) throw new Error("The disk is full.");
    size += bytes.length;
    return items.buffer;
  },

  arrange(given) {
    extents = given;
  },

  read({ start, shape: [count], byteCount, reusable }) {
    const buffer = reusable?.byteLength >= byteCount ? reusable : new ArrayBuffer(byteCount);
    const { places, bounds } = extents;
    const itemBytes = byteCount / count;
    const stop = start + count;
    for (let i = bounds.findIndex((bound) => bound > start) - 1; bounds[i] < stop; i++) {
      const [from, to] = [Math.max(start, bounds[i]), Math.min(stop, bounds[i + 1])];
      const bytes = new Uint8Array(buffer, (from - start) * itemBytes, (to - from) * itemBytes);
      const at = (places[i] + from - bounds[i]) * itemBytes;
      if (handle.read(bytes, { at }) !== bytes.length) throw new Error("The file is cut short.");
    }
    return buffer;
  },

  async remove() {
    // This first step frees the data, even if the tab is closed before the last.
    handle?.truncate(0);
    handle?.close();
    await (await scratchFolder()).removeEntry(name);
  },
};

/** Copies runs of `items` end to end into `target`, and returns how many bytes that is. */
function joinRuns(items, starts, lengths, mask, target) {
  let filled = 0;
  for (let run = 0; run < starts.length; run++) {
    const end = starts[run] + lengths[run];
    for (let at = starts[run]; at < end; at++) target[filled++] = items[at] & mask;
  }
  return filled * target.BYTES_PER_ELEMENT;
}

let queue = Promise.resolve();

// What ReadAhead asks for has no kind.
self.onmessage = ({ data }) => {
  queue = queue
    .then(() => requests[data.kind ?? "read"](data))
    .then((buffer) => postMessage({ buffer }, buffer ? [buffer] : []))
    .catch((error) => postMessage({ failure: { name: error?.name, message: String(error) } }));
};
