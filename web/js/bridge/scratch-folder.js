/** Resolves to the folder of scratch files, which every tab of the site shares. */
export async function scratchFolder() {
  const root = await navigator.storage.getDirectory();
  return root.getDirectoryHandle("tilewave-scratch", { create: true });
}
