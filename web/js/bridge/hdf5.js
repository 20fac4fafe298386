// Opens an HDF5 file for Python, which reads its tables itself and its matrices through helpers.

import { BlobBytes } from "./hdf5-bytes.js";
import { loadBinaries, startLibrary } from "./hdf5-library.js";
import { Reader } from "./hdf5-reader.js";
import { HelperPool } from "./helper-pool.js";
import { ReadAhead } from "./read-ahead.js";

// Larger blocks slow the sampling of a matrix, and smaller ones the reading of names.
const BLOCK_BYTES = 256 << 10;
// A file of this size will need every helper, so they start while its tables are read.
const LARGE_BYTES = 64 << 20;
// A Blob's bytes flow only while the thread that asked for them is free, so Python's own thread
// cannot read while it works.
const HELPER = new URL("hdf5-helper.js", import.meta.url);
const N_HELPERS = Math.min(Math.max(navigator.hardwareConcurrency >> 1, 2), 6);

let loading;

/** Resolves to the `binaries` that the other two take. */
export function load() {
  loading ??= loadBinaries().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

export function startReadAhead(binaries, blob) {
  const helpers = new HelperPool(HELPER, N_HELPERS, { binaries, blob });
  if (blob.size >= LARGE_BYTES) helpers.startAll();
  return new ReadAhead(helpers);
}

export async function startReader(binaries, blob) {
  return new Reader(await startLibrary(binaries, new BlobBytes(blob, BLOCK_BYTES)));
}
