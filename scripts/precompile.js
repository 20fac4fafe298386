// Run precompile.py inside the site's Pyodide: node precompile.js PYODIDE_FOLDER ARCHIVE...

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [pyodideFolder, ...archives] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(pyodideFolder, "pyodide.js")));
const pyodide = await loadPyodide();
pyodide.runPython(readFileSync(new URL("precompile.py", import.meta.url), "utf8"));
for (const archive of archives) {
  pyodide.FS.writeFile("/sources.zip", readFileSync(archive));
  pyodide.globals.get("precompile")("/sources.zip", "/compiled.zip");
  writeFileSync(archive, pyodide.FS.readFile("/compiled.zip"));
}
