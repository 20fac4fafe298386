// HDF5 loops for ever on a damaged heap of text. host/hdf5/heaps.py describes a heap.

const HEAP_START = [0x47, 0x43, 0x4f, 0x4c, 1];

/** Whether `bytes`, read from `source` at `position`, are the start of a damaged heap. */
export function startsDamagedHeap(source, position, bytes) {
  if (bytes.length < 16 || HEAP_START.some((byte, i) => bytes[i] !== byte)) return false;
  const size = sizeAfter(viewOf(bytes), 0);
  if (position + size > source.blob.size) return true;
  const heap = viewOf(source.read(position, size));
  for (let at = 16; at + 16 <= size; ) {
    const words = sizeAfter(heap, at) / 8;
    const step = 8 * (heap.getUint16(at, true) ? Math.ceil(words) + 2 : Math.floor(words));
    at += step;
    if (!step || at > size) return true;
  }
  return false;
}

const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

const sizeAfter = (view, at) =>
  view.getUint32(at + 8, true) + view.getUint32(at + 12, true) * 2 ** 32;
