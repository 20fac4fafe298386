// What the browser rows call in the page. Times are in seconds. The floors use none of Tilewave.
{
  const READ_BYTES = 16 << 20;
  const WRITE_BYTES = 4 << 20;
  const BUFFER_BYTES = 256 << 20;
  const now = () => performance.now() / 1000;
  const address = (path) => new URL(path, location).href;
  const chosenFiles = () => document.querySelector("input").files;

  const until = async (isDone) => {
    while (!isDone()) await new Promise((resolve) => setTimeout(resolve, 4));
  };

  const startNumpy = async (pyodide, wheel) => {
    const python = await (await import(pyodide)).loadPyodide();
    await python.loadPackage(wheel);
    python.runPython("import numpy");
  };

  window.peers = {
    untilParsed: () => until(() => document.readyState !== "loading"),

    async untilReady() {
      const { dataset } = document.getElementById("startup");
      await until(() => dataset.state !== "starting");
      if (dataset.state !== "ready") throw new Error("The page could not start.");
      const ready = now();
      // What the page does next must not slow the load that is timed after this one.
      const { call } = await import(document.querySelector('link[href$="js/python.js"]').href);
      await call("shell.warm_up");
      return ready;
    },

    async untilNumpy() {
      const paths = Object.keys(await (await fetch("boot.json")).json());
      const wheel = paths.find((path) => path.includes("/numpy-"));
      const given = JSON.stringify(["vendor/pyodide/pyodide.js", wheel].map(address));
      const code = `(${startNumpy})(...${given}).then(() => "", String).then(postMessage)`;
      const blob = new Blob([code], { type: "text/javascript" });
      const worker = new Worker(URL.createObjectURL(blob), { type: "module" });
      const { data } = await new Promise((resolve) => worker.addEventListener("message", resolve));
      if (data) throw new Error(data);
      return now();
    },

    async timeReading() {
      const [file] = chosenFiles();
      const started = now();
      for (let at = 0; at < file.size; at += READ_BYTES) {
        await file.slice(at, at + READ_BYTES).arrayBuffer();
      }
      return now() - started;
    },

    async timeUploading(nBytes) {
      const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
      if (!adapter) throw new Error("This browser offers no WebGPU adapter.");
      const device = await adapter.requestDevice();
      const source = new Uint8Array(Math.min(nBytes, BUFFER_BYTES)).fill(1);
      const buffer = device.createBuffer({ size: source.length, usage: GPUBufferUsage.COPY_DST });
      const upload = async () => {
        const started = now();
        for (let done = 0; done < nBytes; done += WRITE_BYTES) {
          const at = done % BUFFER_BYTES;
          device.queue.writeBuffer(buffer, at, source, at, Math.min(WRITE_BYTES, nBytes - done));
        }
        await device.queue.onSubmittedWorkDone();
        return now() - started;
      };
      // Tilewave is timed on a warm device, so its floor is too.
      await upload();
      const seconds = await upload();
      device.destroy();
      return seconds;
    },

    async act(name, args) {
      const { call } = await import(address("js/python.js"));
      return call(`peers.${name}`, args, { files: chosenFiles() });
    },
  };
}
