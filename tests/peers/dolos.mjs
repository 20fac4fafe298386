// Prints Dolos's time and each pair's similarity: node dolos.mjs NPM_PREFIX FOLDER

import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

const [prefix, folder] = process.argv.slice(2);
const library = createRequire(join(prefix, "package.json")).resolve("@dodona/dolos-lib");
const { Dolos } = await import(pathToFileURL(library));
const paths = readdirSync(folder).map((name) => join(folder, name));
const before = process.cpuUsage();
const report = await new Dolos().analyzePaths(paths);
const pairs = report
  .allPairs()
  .map((pair) => [basename(pair.leftFile.path), basename(pair.rightFile.path), pair.similarity]);
const { user, system } = process.cpuUsage(before);
process.stdout.write(JSON.stringify({ seconds: (user + system) / 1e6, pairs }));
