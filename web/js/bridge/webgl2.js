// The WebGL2 calls behind gpu/webgl2/context.py, grouped so that a draw is one call from Python.
// Programs and textures are known there by number. Faults are returned as {kind, message}.

import { withView } from "./view.js";

// One triangle that covers the viewport.
const VERTEX_SHADER = `#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
}`;
const CHANNELS = { 1: ["R", "RED"], 2: ["RG", "RG"], 4: ["RGBA", "RGBA"] };
const INTEGERS = { int32: ["32I", "INT"], uint32: ["32UI", "UNSIGNED_INT"] };
// Timers wait 4 ms at least, which is longer than most fences take.
const EAGER_MS = 4;

function formatOf(gl, dtype, channels) {
  if (dtype === "uint8") return { internal: gl.RGBA8, isAdditive: true };
  const [[letters, layout], [suffix, type]] = [CHANNELS[channels], INTEGERS[dtype]];
  return { internal: gl[letters + suffix], layout: gl[`${layout}_INTEGER`], type: gl[type] };
}

/** Returns the name of the call that sets each type of uniform other than a sampler. */
function uniformSetters(gl) {
  const setters = new Map();
  const suffixes = { FLOAT: "fv", INT: "iv", UNSIGNED_INT: "uiv", BOOL: "iv" };
  for (const [type, suffix] of Object.entries(suffixes)) {
    setters.set(gl[type], `uniform1${suffix}`);
    for (const size of [2, 3, 4]) setters.set(gl[`${type}_VEC${size}`], `uniform${size}${suffix}`);
  }
  return setters;
}

export class Bridge {
  /** What this browser lacks, if anything. */
  missing = "";
  #gl;
  #programs = [];
  #textures = new Map();
  #framebuffers = new Map();
  #nextTexture = 0;
  #refusal = "";
  #isBusy = false;

  constructor() {
    const options = { antialias: false, depth: false, powerPreference: "high-performance" };
    const gl =
      globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1).getContext("webgl2", options);
    if (!gl) {
      this.missing = "WebGL2";
      return;
    }
    this.#gl = gl;
    gl.disable(gl.DITHER);
    gl.blendFunc(gl.ONE, gl.ONE);
    const names = gl.getExtension("WEBGL_debug_renderer_info");
    this.renderer = gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
    const viewport = gl.getParameter(gl.MAX_VIEWPORT_DIMS);
    this.maxTextureSize = Math.min(gl.getParameter(gl.MAX_TEXTURE_SIZE), ...viewport);
  }

  compile(name, code, vertexCode) {
    const gl = this.#gl;
    const program = gl.createProgram();
    const shaders = [gl.createShader(gl.VERTEX_SHADER), gl.createShader(gl.FRAGMENT_SHADER)];
    if (this.isLost()) return -1;
    for (const [index, source] of [vertexCode || VERTEX_SHADER, code].entries()) {
      gl.shaderSource(shaders[index], source);
      gl.compileShader(shaders[index]);
      gl.attachShader(program, shaders[index]);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      const log =
        shaders.map((shader) => gl.getShaderInfoLog(shader)).join("") ||
        gl.getProgramInfoLog(program);
      this.#refusal ||= `${name} did not compile: ${log}`;
      return -1;
    }
    return this.#programs.push({ name, program, uniforms: this.#uniformsOf(program) }) - 1;
  }

  /** The layers of a stack take the handles after its own. */
  allocate(width, height, dtype, channels, nLayers) {
    const gl = this.#gl;
    const [texture, format] = [gl.createTexture(), formatOf(gl, dtype, channels)];
    const target = nLayers ? gl.TEXTURE_2D_ARRAY : gl.TEXTURE_2D;
    gl.bindTexture(target, texture);
    if (nLayers) gl.texStorage3D(target, 1, format.internal, width, height, nLayers);
    else gl.texStorage2D(target, 1, format.internal, width, height);
    gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    const whole = { texture, target, format, nLayers, framebuffers: [] };
    const handle = this.#nextTexture;
    this.#textures.set(this.#nextTexture++, whole);
    for (let layer = 0; layer < nLayers; layer++) {
      this.#textures.set(this.#nextTexture++, { ...whole, layer });
    }
    this.#isBusy = true;
    return handle;
  }

  free(handle) {
    const { texture, nLayers, framebuffers } = this.#textures.get(handle);
    for (const key of framebuffers) {
      this.#gl.deleteFramebuffer(this.#framebuffers.get(key) ?? null);
      this.#framebuffers.delete(key);
    }
    this.#gl.deleteTexture(texture);
    for (let offset = 0; offset <= nLayers; offset++) this.#textures.delete(handle + offset);
  }

  write(handle, x, y, width, height, array) {
    const gl = this.#gl;
    const { texture, format } = this.#textures.get(handle);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    withView(array, (data) =>
      gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, height, format.layout, format.type, data),
    );
    this.#isBusy = true;
  }

  draw(json) {
    const gl = this.#gl;
    const [index, targets, viewport, values, nPoints] = JSON.parse(json);
    if (index < 0) return;
    const { name, program, uniforms } = this.#programs[index];
    gl.useProgram(program);
    for (const [uniform, set] of uniforms) {
      if (uniform in values) set(values[uniform]);
      else this.#refusal ||= `${name} was given no ${uniform}`;
    }
    this.#bindFramebuffer(targets);
    gl.viewport(...viewport);
    if (this.#textures.get(targets[0]).format.isAdditive) gl.enable(gl.BLEND);
    else gl.disable(gl.BLEND);
    if (nPoints === null) gl.drawArrays(gl.TRIANGLES, 0, 3);
    else gl.drawArrays(gl.POINTS, 0, nPoints);
    this.#isBusy = true;
  }

  read(handle, x, y, width, height, array) {
    const { format } = this.#textures.get(handle);
    this.#bindFramebuffer([handle]);
    withView(array, (data) =>
      this.#gl.readPixels(x, y, width, height, this.#gl.RGBA_INTEGER, format.type, data),
    );
    // On a lost context a read silently leaves its destination as it was.
    return this.#fault();
  }

  async finish() {
    if (!this.#isBusy && !this.#refusal && !this.isLost()) return undefined;
    const gl = this.#gl;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    const { port1, port2 } = new MessageChannel();
    const started = performance.now();
    // A fence changes only between tasks.
    while (!this.isLost() && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) {
      await new Promise((resolve) => {
        port1.onmessage = resolve;
        if (performance.now() - started < EAGER_MS) port2.postMessage(null);
        else setTimeout(resolve, 1);
      });
    }
    port1.close();
    gl.deleteSync(fence);
    this.#isBusy = false;
    return this.#fault();
  }

  isLost() {
    return this.#gl.isContextLost();
  }

  close() {
    this.#gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  #fault() {
    const gl = this.#gl;
    const errors = new Set();
    for (let error = gl.getError(); error && !errors.has(error); error = gl.getError()) {
      errors.add(error);
    }
    if (this.isLost()) return { kind: "lost", message: "the browser took its context away" };
    // Out of memory comes first: a texture that could not be made also invalidates what uses it.
    if (errors.has(gl.OUT_OF_MEMORY)) return { kind: "memory", message: "a texture did not fit" };
    if (!this.#refusal && !errors.size) return undefined;
    return { kind: "invalid", message: this.#refusal || `WebGL error ${[...errors].join(", ")}` };
  }

  /** Returns a [name, setter] pair for each uniform that a program uses. */
  #uniformsOf(program) {
    const gl = this.#gl;
    const setters = uniformSetters(gl);
    const length = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS);
    const active = Array.from({ length }, (_, index) => gl.getActiveUniform(program, index));
    const samplers = active.filter((uniform) => uniform && !setters.has(uniform.type));
    return active.filter(Boolean).map((uniform) => {
      const location = gl.getUniformLocation(program, uniform.name);
      const unit = samplers.indexOf(uniform);
      const setNumbers = (value) => gl[setters.get(uniform.type)](location, [value].flat(2));
      const setTexture = (handle) => {
        gl.activeTexture(gl.TEXTURE0 + unit);
        const { target, texture } = this.#textures.get(handle);
        gl.bindTexture(target, texture);
        gl.uniform1i(location, unit);
      };
      return [uniform.name.replace("[0]", ""), unit < 0 ? setNumbers : setTexture];
    });
  }

  #bindFramebuffer(handles) {
    const gl = this.#gl;
    const key = handles.join();
    const isNew = !this.#framebuffers.has(key);
    if (isNew) this.#framebuffers.set(key, gl.createFramebuffer());
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffers.get(key));
    if (!isNew) return;
    const slots = handles.map((_, index) => gl.COLOR_ATTACHMENT0 + index);
    for (const [index, handle] of handles.entries()) {
      const { texture, nLayers, layer, framebuffers } = this.#textures.get(handle);
      if (nLayers) gl.framebufferTextureLayer(gl.FRAMEBUFFER, slots[index], texture, 0, layer);
      else gl.framebufferTexture2D(gl.FRAMEBUFFER, slots[index], gl.TEXTURE_2D, texture, 0);
      framebuffers.push(key);
    }
    gl.drawBuffers(slots);
  }
}
