// Starts h5wasm on a File. Each start gives a library of its own, so a damaged file cannot upset
// the next one, and dropping the library drops its mount, its cache and its heap together.

import createLibrary from "../../vendor/h5wasm/hdf5_util.js";
import { startsDamagedHeap } from "./hdf5-heaps.js";
import { fetchLzf, installLzf } from "./hdf5-lzf.js";

// Emscripten's number for a failed read.
const EIO = 29;

/** Resolves to what `startLibrary` needs, which can be posted to another worker. */
export async function loadBinaries() {
  const [module, lzf] = await Promise.all([compile(), fetchLzf()]);
  return { module, lzf };
}

/** Resolves to a library that sees `source`, a BlobBytes, as /user/file. */
export async function startLibrary({ module, lzf }, source) {
  let symbols;
  const library = await new Promise((resolve, reject) => {
    createLibrary({
      instantiateWasm(imports, receive) {
        symbols = imports.env;
        WebAssembly.instantiate(module, imports)
          .then((instance) => receive(instance, module))
          .catch(reject);
      },
    }).then(resolve, reject);
  });
  await installLzf(library, symbols, lzf);
  library.activate_throwing_error_handler();
  mount(library.FS, source);
  return library;
}

// h5wasm embeds its binary in its script, so the only way to it is to watch it start once.
async function compile() {
  const { instantiate } = WebAssembly;
  let started;
  WebAssembly.instantiate = (...parts) => {
    WebAssembly.instantiate = instantiate;
    started = instantiate(...parts);
    return started;
  };
  await createLibrary();
  return (await started).module;
}

function mount(FS, source) {
  const { WORKERFS } = FS.filesystems;
  WORKERFS.stream_ops.read = (_stream, heap, destination, length, position) => {
    const bytes = source.read(position, length);
    heap.set(bytes, destination);
    if (startsDamagedHeap(source, position, bytes)) throw new FS.ErrnoError(EIO);
    return bytes.length;
  };
  FS.mkdir("/user");
  FS.mount(WORKERFS, { blobs: [{ name: "file", data: source.blob }] }, "/user");
}
