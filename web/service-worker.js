// Keeps a built site for use with its server gone. `tilewave build` fills in RELEASE.
//
// A release's files lie in a folder named for their content, so no cache can mix two releases.
// Only the page that names the folder ever changes, and the server is asked for that first.

const RELEASE = { folder: "", files: [] };
const PATIENCE_MS = 3000;

const { scope } = self.registration;
const PAGES = [scope, `${scope}index.html`];
// A cache has the name of its folder's address, as has the lock of each tab that uses it.
const CACHE = `${scope}${RELEASE.folder}/`;

self.addEventListener("install", (event) => event.waitUntil(keepRelease()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  const [address] = request.url.split(/[?#]/);
  if (request.method !== "GET") return;
  if (PAGES.includes(address)) event.respondWith(newestPage(request));
  else if (isInRelease(address)) event.respondWith(keptFile(request));
});

function isInRelease(address) {
  return address.startsWith(scope) && /^app-[0-9a-f]+\//.test(address.slice(scope.length));
}

/** Keep all of the release or fail, which leaves the one before in charge. */
async function keepRelease() {
  const page = await fetch(PAGES[1], { cache: "no-cache" });
  const text = await page.text();
  if (!text.includes(RELEASE.folder)) throw new Error("The page is of another release.");
  const cache = await caches.open(CACHE);
  await cache.addAll(RELEASE.files.map((file) => CACHE + file));
  // Hosts may redirect index.html, and a redirected response cannot answer a navigation.
  await cache.put(scope, new Response(text, { headers: page.headers }));
  await self.skipWaiting();
  // Chromium leaves this worker waiting if a tab asks the old one for a file just as that stops.
  setTimeout(() => self.skipWaiting(), PATIENCE_MS);
}

async function takeOver() {
  await self.clients.claim();
  const inUse = (await navigator.locks.query()).held.map(({ name }) => name);
  for (const name of await caches.keys()) {
    if (isInRelease(name) && name !== CACHE && !inUse.includes(name)) await caches.delete(name);
  }
}

async function newestPage(request) {
  const kept = await caches.match(scope, { cacheName: CACHE });
  if (!kept) return fetch(request);
  const fresh = fetch(request, { cache: "no-cache" }).then(
    // A redirect may lead to the host's sign-in page.
    (response) => (response.ok || response.type === "opaqueredirect" ? response : kept),
    () => kept,
  );
  return Promise.race([fresh, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, kept))]);
}

/** The Console's packages are not stored with the release, but when they are first used. */
async function keptFile(request) {
  const kept = await caches.match(request, { ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(request);
  if (response.status === 200 && request.url.startsWith(CACHE)) {
    const copy = response.clone();
    // Without room to store it, it is fetched again next time.
    await caches.open(CACHE).then((cache) => cache.put(request, copy).catch(() => {}));
  }
  return response;
}
