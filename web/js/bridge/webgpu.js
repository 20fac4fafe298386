// The parts of the WebGPU binding that cannot be done through a proxy, or only slowly: a job makes
// hundreds of dispatches, and each call or object that crosses from Python takes its time.

import { Backlog } from "./backlog.js";
import { withView } from "./view.js";

// Browsers move pieces of this size faster than larger ones.
const PIECE_BYTES = 4 << 20;
// Out of memory comes first: a buffer that could not be made also invalidates what uses it.
const SCOPES = ["out-of-memory", "validation", "internal"];
// Firefox looks for finished work at each submission, and otherwise only every 100 ms.
const NEEDS_POLLING = navigator.userAgent.includes("Firefox/");
const POLL_MS = 2;
// Firefox reports the errors that follow from a loss before the loss itself.
const LOSS_NOTICE_MS = 250;

/**
 * One device. Kernels compile in the background, because the browser draws nothing while its GPU
 * process compiles one in line. Work that is queued meanwhile waits in a backlog, in order.
 *
 * Browsers report errors later, so error scopes stay open and are collected at every fence.
 */
export class Bridge {
  #device;
  #backlog = new Backlog();
  #fault = null;

  constructor(device) {
    this.#device = device;
    device.lost.then(({ message }) => {
      this.#fault = { kind: "lost", message };
    });
    this.#openScopes();
  }

  get isCompiling() {
    return this.#backlog.isWaiting;
  }

  allocate(size, usage) {
    return this.#device.createBuffer({ size, usage });
  }

  free(buffer) {
    this.#queue(() => buffer.destroy());
  }

  /** Uploads a NumPy array of bytes. */
  write(buffer, offset, array) {
    withView(array, (view) => {
      const bytes = this.#backlog.isWaiting ? view.slice() : view;
      this.#queue(() => {
        for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
          this.#device.queue.writeBuffer(buffer, offset + at, bytes.subarray(at, at + PIECE_BYTES));
        }
      });
    });
  }

  /** Returns a kernel, whose `pipeline` is there by the time that later work runs. */
  compile(label, code, entryPoint) {
    const module = this.#device.createShaderModule({ label, code });
    const recipe = { label, layout: "auto", compute: { module, entryPoint } };
    const kernel = { pipeline: null };
    const compiled = this.#device
      .createComputePipelineAsync(recipe)
      // Asked this way, the browser gives its reason to the error scopes, like any other error.
      .catch(() => this.#device.createComputePipeline(recipe));
    this.#backlog.waitFor(compiled.then((pipeline) => Object.assign(kernel, { pipeline })));
    return kernel;
  }

  /** `fields` are a slot, a buffer, an offset and a size for each binding. */
  bind(kernel, ...fields) {
    const [bound, entries] = [{ group: null }, []];
    for (let at = 0; at < fields.length; at += 4) {
      const [binding, buffer, offset, size] = fields.slice(at, at + 4);
      entries.push({ binding, resource: { buffer, offset, size } });
    }
    this.#queue(() => {
      const layout = kernel.pipeline.getBindGroupLayout(0);
      bound.group = this.#device.createBindGroup({ layout, entries });
    });
    return bound;
  }

  /** `fields` are each command's kind, followed by its arguments. */
  submit(fields) {
    this.#queue(() => this.#device.queue.submit([encode(this.#device, fields)]));
  }

  /** Returns a function that waits for the work so far, and gives its `{kind, message}` of fault. */
  fence() {
    const errors = this.#backlog.take(() => {
      const done = this.#device.queue.onSubmittedWorkDone();
      const caught = SCOPES.map(() => this.#device.popErrorScope());
      this.#openScopes();
      return Promise.all([...caught, done]);
    });
    const outcome = errors.then(
      (found) => this.#faultAmong(found),
      ({ message }) => ({ kind: "lost", message }),
    );
    return () => this.#polledUntil(outcome);
  }

  /** Resolves to whether the buffer was mapped. It never rejects, so it may be left unawaited. */
  mapForReading(buffer, size) {
    const mapped = this.#backlog.take(() => buffer.mapAsync(GPUMapMode.READ, 0, size));
    return this.#polledUntil(
      mapped.then(
        () => true,
        () => false,
      ),
    );
  }

  #queue(step) {
    this.#backlog.take(step).catch(({ message }) => {
      this.#fault ??= { kind: "validation", message };
    });
  }

  #openScopes() {
    for (const scope of SCOPES.toReversed()) this.#device.pushErrorScope(scope);
  }

  async #faultAmong(errors) {
    const first = errors.findIndex(Boolean);
    if (first < 0) return this.#fault;
    await Promise.race([this.#device.lost, new Promise((go) => setTimeout(go, LOSS_NOTICE_MS))]);
    return this.#fault ?? { kind: SCOPES[first], message: errors[first].message };
  }

  #polledUntil(promise) {
    if (!NEEDS_POLLING) return promise;
    const poll = () => this.isCompiling || this.#device.queue.submit([]);
    const timer = setInterval(poll, POLL_MS);
    return promise.finally(() => clearInterval(timer));
  }
}

function encode(device, fields) {
  const encoder = device.createCommandEncoder();
  let [at, compute] = [0, null];
  const next = () => fields[at++];
  while (at < fields.length) {
    const kind = next();
    if (kind === "dispatch") {
      compute ??= encoder.beginComputePass();
      compute.setPipeline(next().pipeline);
      compute.setBindGroup(0, next().group);
      compute.dispatchWorkgroups(next());
      continue;
    }
    compute?.end();
    compute = null;
    const [buffer, offset, size] = [next(), next(), next()];
    if (kind === "clear") encoder.clearBuffer(buffer, offset, size);
    else encoder.copyBufferToBuffer(buffer, offset, next(), next(), size);
  }
  compute?.end();
  return encoder.finish();
}
