// The worker's end of ../boot/download.js.

/** Wait for the wheels' files, which are the first message on `port`, and put them in `root`. */
export async function install(port, FS, root) {
  const { data: files } = await new Promise((resolve) => {
    port.onmessage = resolve;
  });
  const folders = new Set(files.map(([path]) => path.slice(0, path.lastIndexOf("/") + 1)));
  for (const folder of folders) FS.mkdirTree(`${root}/${folder}`);
  for (const [path, content] of files) FS.writeFile(`${root}/${path}`, content, { canOwn: true });
}
