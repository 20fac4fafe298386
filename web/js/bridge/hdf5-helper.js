// A helper's worker. It hears of its file, and then answers each request for rows in turn.

import { BlobBytes } from "./hdf5-bytes.js";
import { startLibrary } from "./hdf5-library.js";
import { Reader } from "./hdf5-reader.js";

// Blocks serve only the file's index here, which is scattered among the values.
const BLOCK_BYTES = 64 << 10;

self.onmessage = ({ data: { binaries, blob } }) => {
  const source = new BlobBytes(blob, BLOCK_BYTES);
  const starting = startLibrary(binaries, source).catch((error) => {
    // Under any other name, it would be blamed on the user's file.
    throw Object.assign(new Error(String(error)), { name: "HelperError" });
  });
  let reader;
  let queue = Promise.resolve();

  async function answer(request) {
    reader ??= open(await starting);
    await holdRows(source, reader, request);
    const buffer = copyRows(reader, request);
    postMessage({ buffer }, [buffer]);
  }

  self.onmessage = ({ data }) => {
    queue = queue
      .then(() => answer(data))
      .catch((error) => postMessage({ failure: { name: error?.name, message: String(error) } }));
  };
};

function open(library) {
  const reader = new Reader(library);
  reader.open();
  return reader;
}

// h5wasm does not say where values lie, but the last thing that it reads for one is that value or
// its chunk. Writers put the others between the first and the last; any elsewhere are read later.
async function holdRows(source, reader, { path, shape, start, byteCount }) {
  const { size, chunks } = reader.describe(path);
  const chunkBytes = chunks?.reduce((product, length) => product * length, size) ?? 0;
  // A large chunk is one read already, and costly to unpack twice. Safari lacks this stream.
  if (chunkBytes * 8 > byteCount || !self.ReadableStreamBYOBReader) return;

  function placeOf(corner) {
    reader.loadBox(path, Array(shape.length).fill(1), corner, size);
    reader.release(false);
    return source.latest;
  }

  const [from] = placeOf([start]);
  const [, to] = placeOf(shape.map((length, axis) => (axis ? 0 : start) + length - 1));
  if (from < to && to - from <= 3 * byteCount) await source.hold(from, to);
}

function copyRows(reader, { path, shape, start, byteCount, reusable }) {
  const buffer = reusable?.byteLength >= byteCount ? reusable : new ArrayBuffer(byteCount);
  new Uint8Array(buffer).set(reader.loadBox(path, shape, [start], byteCount));
  reader.release(false);
  return buffer;
}
