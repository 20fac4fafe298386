// The twin of `runs_by_high_bits` in core/runs.py. The page's NumPy takes over twice as long, and
// Python's thread is what a large file waits for.

/** Fills both tables, which are parts x lines and start as zeros. Returns whether there are runs. */
export function findRuns(items, edges, bits, starts, lengths) {
  const lineCount = edges.length - 1;
  for (let line = 0; line < lineCount; line++) {
    const end = edges[line + 1];
    for (let at = edges[line]; at < end; ) {
      const start = at;
      const part = items[at] >> bits;
      while (at < end && items[at] >> bits === part) at++;
      const slot = part * lineCount + line;
      if (slot < 0 || slot >= lengths.length || lengths[slot]) return false;
      starts[slot] = start;
      lengths[slot] = at - start;
    }
  }
  return true;
}
