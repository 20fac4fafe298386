// Paints the cells without a GPU: where there is no WebGL, and for a saved figure.

/**
 * Paint `dots` ({x, y, shades, palette}, in the order of painting) on a canvas. A place (x, y) goes
 * to (left + scale x, top - scale y), and these and `radius` are multiplied by `density`.
 */
export function paint(canvas, { x, y, shades, palette }, frame, density) {
  const [width, height] = [frame.width, frame.height].map((side) => Math.round(side * density));
  const [left, top, scale, radius] = [frame.left, frame.top, frame.scale, frame.radius].map(
    (length) => length * density,
  );
  Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const colours = new Uint32Array(
    Uint8ClampedArray.from(palette.flatMap(({ r, g, b }) => [r, g, b, 255])).buffer,
  );
  const reach = Math.floor(radius);
  const disc = [];
  for (let down = -reach; down <= reach; down++) {
    for (let across = -reach; across <= reach; across++) {
      if (Math.hypot(down, across) <= radius) disc.push(down * width + across);
    }
  }
  for (let dot = 0; dot < x.length; dot++) {
    const column = Math.floor(left + scale * x[dot]);
    const row = Math.floor(top - scale * y[dot]);
    if (column < reach || row < reach || column >= width - reach || row >= height - reach) continue;
    const colour = colours[shades[dot]];
    for (const offset of disc) pixels[row * width + column + offset] = colour;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function pixelPainter(canvas) {
  let [dots, frame, request] = [null, null, null];

  function repaint() {
    request ??= new Promise(requestAnimationFrame).then(() => {
      request = null;
      // The discs have hard edges, which shrinking the picture smooths.
      if (dots && frame) paint(canvas, dots, frame, Math.max(devicePixelRatio, 2));
    });
    return request;
  }

  return {
    name: "pixels",
    show(next) {
      dots = next;
      return repaint();
    },
    frame(next) {
      frame = next;
      repaint();
    },
  };
}
