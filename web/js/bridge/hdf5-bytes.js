// Serves a Blob's bytes to HDF5, which cannot wait for them and asks for many small pieces.
// Each read of a Blob is a round trip to the browser.

const CACHE_BYTES = 16 << 20;

export class BlobBytes {
  /** The `[start, end]` of the latest read. */
  latest = [0, 0];
  #reader = new FileReaderSync();
  #blockBytes;
  #blocks = new Map(); // From the least recently used to the most.
  #stretch = { start: 0, bytes: new Uint8Array() };
  // Chromium collects a stream that only its own pending read refers to, and the read never ends.
  #stream;

  constructor(blob, blockBytes) {
    this.blob = blob;
    this.#blockBytes = blockBytes;
  }

  read(position, length) {
    const end = Math.min(position + length, this.blob.size);
    this.latest = [position, end];
    const { start, bytes } = this.#stretch;
    if (start <= position && end <= start + bytes.length) {
      return bytes.subarray(position - start, end - start);
    }
    const first = position - (position % this.#blockBytes);
    if (end > first + this.#blockBytes) return this.#slice(position, end);
    return this.#blockAt(first).subarray(position - first, end - first);
  }

  /**
   * Holds a stretch of the file in place of the last one. Only a stream can read into memory that
   * has been used before, and fresh memory costs more than the reading.
   */
  async hold(start, end) {
    const length = end - start;
    let { buffer } = this.#stretch.bytes;
    this.#stretch = { start, bytes: new Uint8Array() };
    // Stretches differ a little in length.
    if (buffer.byteLength < length) buffer = new ArrayBuffer(Math.ceil(length * 1.25));
    this.#stream = this.blob.slice(start, end).stream().getReader({ mode: "byob" });
    let filled = 0;
    while (filled < length) {
      const room = new Uint8Array(buffer, filled, length - filled);
      const { value, done } = await this.#stream.read(room);
      buffer = value.buffer;
      filled += value.length;
      if (done) break;
    }
    this.#stretch.bytes = new Uint8Array(buffer, 0, filled);
  }

  #blockAt(start) {
    const blocks = this.#blocks;
    const block = blocks.get(start) ?? this.#slice(start, start + this.#blockBytes);
    blocks.delete(start);
    blocks.set(start, block);
    if (blocks.size * this.#blockBytes > CACHE_BYTES) blocks.delete(blocks.keys().next().value);
    return block;
  }

  #slice(start, end) {
    return new Uint8Array(this.#reader.readAsArrayBuffer(this.blob.slice(start, end)));
  }
}
