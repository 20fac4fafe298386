// Fetches what Python needs to start, and unzips the wheels while the worker is still busy.

const SITE = new URL("../../", import.meta.url);

/** Resolves to the `[path, bytes]` of every file in the wheels. `onShare` hears from 0 to 1. */
export async function download(onShare) {
  const sizes = await (await fetchFromSite("boot.json")).json();
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  let loaded = 0;
  function transform(bytes, controller) {
    loaded += bytes.length;
    onShare(loaded / total);
    controller.enqueue(bytes);
  }
  async function load(path) {
    const body = (await fetchFromSite(path)).body.pipeThrough(new TransformStream({ transform }));
    if (path.endsWith(".whl")) return unzip(path, await new Response(body).arrayBuffer());
    // The worker asks for these one after another, and hangs if some are missing. Fetching them
    // here fills the browser's cache ahead of it, and notices a failure.
    await body.pipeTo(new WritableStream());
    return [];
  }
  return (await Promise.all(Object.keys(sizes).map(load))).flat();
}

async function fetchFromSite(path) {
  const response = await fetch(new URL(path, SITE));
  if (!response.ok) throw new Error(`${path} could not be loaded (HTTP ${response.status}).`);
  return response;
}

async function unzip(path, buffer) {
  const { unzipSync } = await import("../../vendor/fflate/browser.js");
  try {
    return Object.entries(unzipSync(new Uint8Array(buffer)));
  } catch (cause) {
    throw new Error(`${path} is damaged (${cause.message}).`, { cause });
  }
}
