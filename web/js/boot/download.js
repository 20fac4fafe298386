// Fetches what Python needs to start, and unzips NumPy while the worker is still busy.

const SITE = new URL("../../", import.meta.url);
// Python imports what it needs from the other wheels as they are, but compiled modules must be files.
const UNZIPPED = /^wheels\/numpy-/;
const PATIENCE_MS = 3000;

/**
 * Resolves to the `[path, bytes]` of the files to install. `onShare` hears from 0 to 1.
 * If the promise `started` is late, this looks for a file that keeps Python from starting.
 */
export async function download(started, onShare) {
  const manifest = await fetchFromSite("boot.json");
  const sizes = await manifest.json();
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  let loaded = 0;
  function transform(bytes, controller) {
    loaded += bytes.length;
    onShare(loaded / total);
    controller.enqueue(bytes);
  }
  const measured = (body) => body.pipeThrough(new TransformStream({ transform }));
  async function load(path) {
    const { body } = await fetchFromSite(path);
    if (path.endsWith(".whl"))
      return filesOf(path, await new Response(measured(body)).arrayBuffer());
    // The worker fetches the rest itself, but shows no progress and hangs if a file is missing.
    // From the cache there is no progress to show, and reading it twice only slows the start.
    await (wasCached(manifest) ? body.cancel() : measured(body).pipeTo(new WritableStream()));
    return [];
  }
  const files = await Promise.all(Object.keys(sizes).map(load));
  onShare(1);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, true));
  if (await Promise.race([started.then(() => false), late])) await checkBinaries(sizes);
  return files.flat();
}

// Pyodide waits for ever, without a word, if it cannot use one of these.
async function checkBinaries(sizes) {
  for (const path of Object.keys(sizes).filter((each) => /\.(wasm|zip)$/.test(each))) {
    const response = await fetchFromSite(path);
    const type = response.headers.get("Content-Type");
    if (path.endsWith(".wasm") && !/^application\/wasm/i.test(type)) {
      throw new Error(`${path} came as ${type}. The host must send it as application/wasm.`);
    }
    if ((await response.arrayBuffer()).byteLength !== sizes[path]) {
      throw new Error(`${path} is damaged. The site must be copied to its host again.`);
    }
  }
}

async function fetchFromSite(path) {
  const response = await fetch(new URL(path, SITE)).catch((cause) => {
    throw new Error(`${path} could not be loaded. Check that the site's server runs.`, { cause });
  });
  if (!response.ok) throw new Error(`${path} could not be loaded (HTTP ${response.status}).`);
  return response;
}

function wasCached(response) {
  // Browsers count this for the headers of any answer from the server, "not modified" too.
  const HEADER_BYTES = 300;
  return performance.getEntriesByName(response.url).at(-1)?.transferSize <= HEADER_BYTES;
}

async function filesOf(wheel, buffer) {
  const bytes = new Uint8Array(buffer);
  const isUnzipped = UNZIPPED.test(wheel);
  const { unzipSync } = await import("../../vendor/fflate/browser.js");
  try {
    // Going through its list of files also shows that a wheel came whole.
    const files = unzipSync(bytes, { filter: () => isUnzipped });
    return isUnzipped ? Object.entries(files) : [[wheel, bytes]];
  } catch (cause) {
    throw new Error(`${wheel} is damaged (${cause.message}).`, { cause });
  }
}
