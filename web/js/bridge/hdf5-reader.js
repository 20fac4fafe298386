// Moves bytes out of h5wasm. Python decides what they mean.

export class Reader {
  #library;
  #file;
  #loaded;

  constructor(library) {
    this.#library = library;
  }

  open() {
    this.#file = this.#library.open("/user/file", this.#library.H5F_ACC_RDONLY, false, -1, -1);
  }

  close() {
    this.#library = undefined;
  }

  kind(path) {
    const { get_type, H5G_GROUP, H5G_DATASET } = this.#library;
    return { [H5G_GROUP]: "group", [H5G_DATASET]: "dataset" }[get_type(this.#file, path)];
  }

  children(path) {
    return this.#library.get_names(this.#file, path, false);
  }

  attributes(path) {
    return this.#library.get_attribute_names(this.#file, path);
  }

  filters(path) {
    return this.#library.get_dataset_filters(this.#file, path).map((filter) => filter.id);
  }

  describe(path) {
    return this.#library.get_dataset_metadata(this.#file, path);
  }

  describeAttribute(path, name) {
    return this.#library.get_attribute_metadata(this.#file, path, name);
  }

  // Both loads return a view of the library's heap, which holds until `release`.
  // The box starts at `corner`, whose missing coordinates are 0.
  loadBox(path, shape, corner, byteCount) {
    const count = shape.length ? shape.map(BigInt) : null;
    const offset = count?.map((_, axis) => BigInt(corner[axis] ?? 0)) ?? null;
    const stride = count?.map(() => 1n) ?? null;
    return this.#load(
      byteCount,
      (address) => this.#library.get_dataset_data(this.#file, path, count, offset, stride, address),
      (address) =>
        this.#library.reclaim_vlen_memory_count(this.#file, path, "", address, count ?? []),
    );
  }

  loadAttribute(path, name, byteCount) {
    return this.#load(
      byteCount,
      (address) => this.#library.get_attribute_data(this.#file, path, name, address),
      (address) => this.#library.reclaim_vlen_memory(this.#file, path, name, address),
    );
  }

  #load(byteCount, read, reclaim) {
    const library = this.#library;
    const address = byteCount < 2 ** 31 ? library._malloc(byteCount) : 0;
    if (!address) throw new RangeError(`No room for ${byteCount} bytes`);
    try {
      read(BigInt(address));
    } catch (error) {
      library._free(address);
      throw error;
    }
    this.#loaded = { address, reclaim };
    return library.HEAPU8.subarray(address, address + byteCount);
  }

  // The strings that the loaded values point to, each with its closing zero byte.
  strings(count, stride, offset) {
    const heap = this.#library.HEAPU8;
    const pointers = new DataView(heap.buffer, this.#loaded.address + offset);
    const starts = Uint32Array.from({ length: count }, (_, i) =>
      pointers.getUint32(i * stride, true),
    );
    const lengths = starts.map((start) => (start ? heap.indexOf(0, start) - start : 0));
    const joined = new Uint8Array(lengths.reduce((sum, length) => sum + length, count));
    let end = 0;
    lengths.forEach((length, i) => {
      joined.set(heap.subarray(starts[i], starts[i] + length), end);
      end += length + 1;
    });
    return joined;
  }

  referencedPath(reference) {
    return this.#library.get_referenced_name(this.#file, reference, true);
  }

  release(hasPointers) {
    const { address, reclaim } = this.#loaded;
    if (hasPointers) reclaim(BigInt(address));
    this.#library._free(address);
  }
}
