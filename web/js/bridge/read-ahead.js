// Cuts datasets into pieces for the helpers, and asks for those that a pass will want next.

import { withView } from "./view.js";

const PIECE_BYTES = 8 << 20;
const LARGEST_PIECE_BYTES = 64 << 20;
const AHEAD_BYTES = 48 << 20;
// A sparse matrix's values and indices.
const PASSES = 2;

export class ReadAhead {
  #helpers;
  #passes = new Map(); // By path, from the least recently read to the most.
  #usedBuffers = []; // Fresh memory costs more than the copy that fills it.

  constructor(helpers) {
    this.#helpers = helpers;
  }

  /**
   * Resolves to a function that copies these rows into a NumPy array of bytes, once.
   * `dataset` has a `shape`, the `size` of an item and perhaps `chunks`, as h5wasm gives them.
   * The array comes last, as a cancelled read has none.
   */
  async fetch(path, dataset, start, stop) {
    const cut = cutOf(path, dataset);
    const last = this.#passes.get(path) ?? { stop: 0, pieces: new Map() };
    const take = (first) => last.pieces.get(first) ?? this.#ask(cut, first);
    const wanted = piecesWithin(cut, start, stop).map(take);

    // The piece in which these rows end is shared with the next read.
    const next = wanted.filter((piece) => piece.stop > stop);
    if (start === last.stop) {
      const end = Math.min(stop + AHEAD_BYTES / cut.rowBytes, cut.rows);
      next.push(...piecesWithin(cut, wanted.at(-1).stop, end).map(take));
    }
    this.#remember(path, { stop, pieces: new Map(next.map((piece) => [piece.start, piece])) });

    for (const piece of wanted) piece.readers += 1;
    const answers = await Promise.all(wanted.map((piece) => piece.answer));
    const failure = answers.find((answer) => answer.failure)?.failure;
    if (failure) {
      this.#passes.delete(path);
      throw Object.assign(new Error(failure.message), { name: failure.name });
    }
    return (array) => {
      wanted.forEach((piece, i) => {
        const { buffer } = answers[i];
        const [from, to] = [Math.max(start, piece.start), Math.min(stop, piece.stop)];
        const offset = (from - piece.start) * cut.rowBytes;
        const bytes = new Uint8Array(buffer, offset, (to - from) * cut.rowBytes);
        withView(array, (target) => target.set(bytes, (from - start) * cut.rowBytes));
        piece.readers -= 1;
        if (!piece.readers && !this.#passes.get(path)?.pieces.has(piece.start)) this.#keep(buffer);
      });
    };
  }

  close() {
    this.#helpers.stop("AbortError", "The file is closed.");
    this.#passes.clear();
    this.#usedBuffers = [];
  }

  #ask({ path, rows, rowShape, rowBytes, pieceRows }, start) {
    const count = Math.min(pieceRows, rows - start);
    const request = { path, shape: [count, ...rowShape], start, byteCount: count * rowBytes };
    const reusable = this.#usedBuffers.pop();
    const answer = this.#helpers.ask({ ...request, reusable }, reusable ? [reusable] : []);
    return { start, stop: start + count, answer, readers: 0 };
  }

  #remember(path, pass) {
    this.#passes.delete(path);
    this.#passes.set(path, pass);
    if (this.#passes.size > PASSES) this.#passes.delete(this.#passes.keys().next().value);
  }

  #keep(buffer) {
    const kept = this.#usedBuffers.reduce((sum, reusable) => sum + reusable.byteLength, 0);
    if (kept < AHEAD_BYTES) this.#usedBuffers.push(buffer);
  }
}

// A chunk is unpacked for each piece that it lies in, so pieces hold whole chunks where they can.
function cutOf(path, { shape: [rows, ...rowShape], chunks, size }) {
  const rowBytes = rowShape.reduce((product, length) => product * length, size);
  const chunkRows = chunks?.[0] ?? 1;
  const wholeRows = chunkRows * Math.ceil(PIECE_BYTES / rowBytes / chunkRows);
  const parts = Math.ceil((wholeRows * rowBytes) / LARGEST_PIECE_BYTES);
  return { path, rows, rowShape, rowBytes, pieceRows: Math.ceil(wholeRows / parts) };
}

/** Returns the first row of each piece that holds any of these rows. */
function piecesWithin({ pieceRows }, start, stop) {
  if (start >= stop) return [];
  const [first, end] = [Math.floor(start / pieceRows), Math.ceil(stop / pieceRows)];
  return Array.from({ length: end - first }, (_, i) => (first + i) * pieceRows);
}
