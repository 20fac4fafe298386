// Takes dropped files for what they are: expression data, label tables, or both.
import { call, forget, remember } from "../python.js";

const ORIENTATIONS = { "genes-in-rows": "Rows are genes", "cells-in-rows": "Rows are cells" };
const KINDS = { labels: "Labels for the cells", data: "Expression data" };
const labelsKey = (name) => `markers labels ${name}`;

/**
 * Each function returned opens something, and must finish before the next begins.
 * `ask(question, answers)` offers {label, task} answers. `onData(summary, tableNames)` hears of new
 * data and the tables that went with the old, `onLabels(summary)` of a table that was joined,
 * and `onWaiting(names)` of the tables that wait for their data. `control()` gives the
 * `{signal, onProgress}` of an opening.
 */
export function intake({ ask, onData, onLabels, onWaiting, control }) {
  let hasData = false;
  const joined = new Set();
  const waiting = new Map();

  function offer(question, labels, task) {
    const answers = Object.entries(labels);
    ask(
      question,
      answers.map(([answer, label]) => ({ label, task: () => task(answer) })),
    );
  }

  async function openFiles(files, paths) {
    // Its folders tell a file's sample and its part. Renaming it reads and copies nothing.
    const named = files.map((file, index) =>
      file.name === paths[index] ? file : new File([file], paths[index]),
    );
    return openAs(named, await call("markers.sort_files", {}, { files: named }));
  }

  async function openAs(files, kinds) {
    const unclear = kinds.indexOf("unclear");
    if (unclear >= 0) {
      const question = `What does ${files[unclear].name} hold?`;
      return offer(question, KINDS, (kind) => openAs(files, kinds.with(unclear, kind)));
    }
    const [tables, data] = ["labels", "data"].map((kind) =>
      files.filter((_, index) => kinds[index] === kind),
    );
    if (!data.length) return openLabels(tables);
    wait(tables);
    return openData(data, null);
  }

  async function openData(data, orientation) {
    const files = [...data, ...waiting.values()];
    const request = { orientation, n_tables: waiting.size };
    const summary = await call("markers.open_files", request, { files, ...control?.() });
    if (summary.question) {
      return offer(summary.question, ORIENTATIONS, (answer) => openData(data, answer));
    }
    remember("markers data", "markers.open_files", request, files);
    await adopt(summary);
    const tables = [...waiting.values()];
    waiting.clear();
    // A table that fitted neither this data nor the last has had its chance.
    await join(tables).finally(showWaiting);
  }

  async function openExample() {
    const summary = await call("markers.open_example");
    remember("markers data", "markers.open_example");
    waiting.clear();
    showWaiting();
    await adopt(summary);
  }

  function adopt(summary) {
    const names = [...joined];
    for (const name of names) forget(labelsKey(name));
    joined.clear();
    hasData = true;
    return onData(summary, names);
  }

  /** A table that does not fit the open data may be meant for the data that is dropped next. */
  async function openLabels(tables) {
    await call("markers.check_tables", {}, { files: tables });
    wait(tables);
    if (hasData) await join(tables).finally(showWaiting);
  }

  async function join(tables) {
    const errors = [];
    for (const table of tables) {
      try {
        const summary = await call("markers.open_labels", {}, { files: [table] });
        remember(labelsKey(table.name), "markers.open_labels", {}, [table]);
        joined.add(table.name);
        waiting.delete(table.name);
        await onLabels(summary);
      } catch (error) {
        errors.push(error.message);
      }
    }
    if (errors.length) throw new Error(errors.join(" "));
  }

  function wait(tables) {
    for (const table of tables) waiting.set(table.name, table);
    showWaiting();
  }

  const showWaiting = () => onWaiting([...waiting.keys()]);

  return { openFiles, openLabels, openExample };
}
