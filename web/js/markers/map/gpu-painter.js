// Paints the cells with regl-scatterplot. The gestures are view.js's, so that they need no WebGL.
import { chosenBackend } from "../../backend.js";
import { el } from "../../ui/element.js";

const SOFTWARE = /swiftshader|llvmpipe|softpipe|software|basic render/i;
const EXTENSIONS = ["ANGLE_instanced_arrays", "OES_texture_float", "WEBGL_color_buffer_float"];
const vendor = (path) => new URL(`../../../vendor/${path}`, import.meta.url).href;

/** WebGL in software is slower than plain pixels, so it is used only if WebGL2 was asked for. */
function hasGpu() {
  const gl = el("canvas").getContext("webgl");
  if (!gl) return false;
  const about = gl.getExtension("WEBGL_debug_renderer_info");
  const isSoftware = SOFTWARE.test(gl.getParameter(about?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  const isAble = EXTENSIONS.every((name) => gl.getExtension(name));
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return isAble && (!isSoftware || chosenBackend() === "webgl2");
}

function loadScript(path) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${path} did not load. Reload the page.`));
    document.head.append(el("script", { src: vendor(path), onload, onerror }));
  });
}

/** Return a painter like `pixelPainter`, or null without a GPU. `onLost` hears of its loss. */
export async function gpuPainter(canvas, onLost) {
  if (!hasGpu()) return null;
  // The library finds what it depends on among the globals.
  globalThis.createPubSub = (await import(vendor("pub-sub-es/index.js"))).default;
  await loadScript("regl/regl.min.js");
  await loadScript("regl-scatterplot/regl-scatterplot.min.js");
  const library = globalThis.createScatterplot;
  const renderer = library.createRenderer();
  const plot = library.default({
    canvas,
    renderer,
    width: 1,
    height: 1,
    colorBy: "valueA",
    opacity: 1,
    pointScaleMode: "constant",
    cameraIsFixed: true,
  });
  const lost = new Promise((resolve) =>
    renderer.canvas.addEventListener("webglcontextlost", resolve),
  );
  lost.then(onLost);
  // It would index the points at every draw, for a lasso that Python does here.
  const spatialIndex = await library.createSpatialIndex([[0, 0]]);
  let [latest, drawing, size] = [null, Promise.resolve(), ""];

  async function draw(dots) {
    if (dots !== latest) return;
    const { x, y, shades, palette } = dots;
    if (!x.length) return plot.clear();
    // It takes a list of one colour for that colour.
    const pointColor = [...palette, palette[0]].map((colour) => colour.formatHex());
    plot.set({ pointColor });
    await plot.draw({ x, y, valueA: shades }, { zDataType: "categorical", spatialIndex });
  }

  return {
    name: "webgl",
    show(dots) {
      latest = dots;
      drawing = Promise.race([lost, Promise.allSettled([drawing]).then(() => draw(dots))]);
      return drawing;
    },
    frame({ width, height, left, top, scale, radius }) {
      if (size !== `${width} ${height}`) {
        size = `${width} ${height}`;
        renderer.resize(width, height);
        plot.set({ width, height });
      }
      // Its camera sees from -1 to 1 upwards.
      const [zoom, x, y] = [scale, left - width / 2, height / 2 - top].map((n) => (2 * n) / height);
      const cameraView = [zoom, 0, 0, 0, 0, zoom, 0, 0, 0, 0, 1, 0, x, y, 0, 1];
      plot.set({ cameraView: Float32Array.from(cameraView), pointSize: 2 * radius });
    },
  };
}
