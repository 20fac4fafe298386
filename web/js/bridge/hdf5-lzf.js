// Installs the LZF filter of h5wasm-plugins 0.2.1 and mends its two faults: it needs an errno
// that h5wasm does not export, and it gives up when its output buffer is too small, which it
// always is for the strings that h5py writes.

const PLUGIN = "libH5Zlzf.so";
const E2BIG = 1;

// A function table takes only WebAssembly functions. This module turns JavaScript's into one:
// (module (func (export "f") (import "e" "f") (param i32 i32 i32 i32 i32 i32) (result i32)))
// biome-ignore format: one section a line
const ADAPTER = new WebAssembly.Module(Uint8Array.of(
  0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00,
  0x01, 0x0b, 0x01, 0x60, 0x06, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f, 0x01, 0x7f,
  0x02, 0x07, 0x01, 0x01, 0x65, 0x01, 0x66, 0x00, 0x00,
  0x07, 0x05, 0x01, 0x01, 0x66, 0x00, 0x00,
));

export async function fetchLzf() {
  const response = await fetch(new URL(`../../vendor/h5wasm-plugins/${PLUGIN}`, import.meta.url));
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

// `symbols` is the table from which Emscripten resolves a plugin's imports.
export async function installLzf(library, symbols, binary) {
  const errno = library._malloc(4);
  symbols.__errno_location = () => errno;

  // The plugin's filter takes the next slot of the function table.
  const table = symbols.__indirect_function_table;
  const slot = table.length;
  const [folder] = library.get_plugin_search_paths();
  library.FS.mkdirTree(folder);
  await library.FS_preloadFile(folder, PLUGIN, binary, true, true);
  const filter = table.get(slot);

  const words = () => new Uint32Array(library.HEAPU8.buffer);
  function retrying(flags, settingCount, settings, byteCount, bufferSize, buffer) {
    // The filter sizes its output by its third setting, or without one by the input buffer.
    const third = settings / 4 + 2;
    const outputSize = settingCount > 2 && words()[third] ? third : bufferSize / 4;
    for (;;) {
      words()[errno / 4] = 0;
      const written = filter(flags, settingCount, settings, byteCount, bufferSize, buffer);
      if (written || words()[errno / 4] !== E2BIG || !words()[outputSize]) return written;
      words()[outputSize] *= 2;
    }
  }
  table.set(slot, new WebAssembly.Instance(ADAPTER, { e: { f: retrying } }).exports.f);
}
