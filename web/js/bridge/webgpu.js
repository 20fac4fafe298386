// The parts of the WebGPU binding that cannot be done through a proxy, or only slowly: a job makes
// hundreds of dispatches, and each call or object that crosses from Python takes its time.

import { withView } from "./view.js";

// Browsers move pieces of this size faster than larger ones.
const PIECE_BYTES = 4 << 20;

export function allocate(device, size, usage) {
  return device.createBuffer({ size, usage });
}

/** `fields` are a slot, a buffer, an offset and a size for each binding. */
export function bind(device, pipeline, ...fields) {
  const entries = [];
  for (let at = 0; at < fields.length; at += 4) {
    const [binding, buffer, offset, size] = fields.slice(at, at + 4);
    entries.push({ binding, resource: { buffer, offset, size } });
  }
  return device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
}

/** `fields` are each command's kind, followed by its arguments. */
export function submit(device, fields) {
  const encoder = device.createCommandEncoder();
  let [at, compute] = [0, null];
  const next = () => fields[at++];
  while (at < fields.length) {
    const kind = next();
    if (kind === "dispatch") {
      compute ??= encoder.beginComputePass();
      compute.setPipeline(next());
      compute.setBindGroup(0, next());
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
  device.queue.submit([encoder.finish()]);
}

/** Uploads a NumPy array of bytes. */
export function writeBuffer(queue, buffer, offset, array) {
  withView(array, (bytes) => {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      queue.writeBuffer(buffer, offset + at, bytes.subarray(at, at + PIECE_BYTES));
    }
  });
}

/** Resolves to whether the buffer was mapped. It never rejects, so it may be left unawaited. */
export function mapForReading(buffer, size) {
  return buffer.mapAsync(GPUMapMode.READ, 0, size).then(
    () => true,
    () => false,
  );
}

/** Returns a record of the device's loss that can be read without waiting. */
export function watchLoss(device) {
  const state = { lost: false, message: "" };
  device.lost.then(({ message }) => Object.assign(state, { lost: true, message }));
  return state;
}
