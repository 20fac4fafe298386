import { el } from "./element.js";
import { virtualRows } from "./virtual-rows.js";

const ROW_HEIGHT = 34;
const PAGE_ROWS = 200;

/**
 * A sortable, searchable table that draws only the rows in view. Python holds the data:
 * `show(fetchPage)` takes a function from a `Query` to a `Table.page` (see app/table.py).
 * With `onChoose(id)`, a click or the arrow keys choose a row; its id is its place in the `Table`.
 */
export function virtualTable({ label, searchLabel, onChoose, onError }) {
  const query = { sort: null, descending: false, search: "" };
  let fetchPage = null;
  let columns = [];
  let chosenId = null;
  let cursor = -1;
  let asking = false;
  let outdated = false;
  let revealing = false;

  const search = el("input", {
    type: "search",
    placeholder: searchLabel,
    "aria-label": searchLabel,
    oninput() {
      query.search = search.value;
      reload();
    },
  });
  const tally = el("span.hint", { role: "status" });
  const header = el("tr", { "aria-rowindex": 1 });
  const body = el("tbody");
  const table = el("table", { "aria-label": label }, el("thead", {}, header), body);
  const scroller = el(
    "div.table-scroll",
    { tabindex: 0, role: "group", "aria-label": "Rows", onkeydown: onChoose && step },
    table,
  );
  const element = el("div.table-view", {}, el("div.row.table-tools", {}, search, tally), scroller);
  table.classList.toggle("choosable", Boolean(onChoose));
  const rows = virtualRows({
    scroller,
    body,
    rowHeight: ROW_HEIGHT,
    pageRows: PAGE_ROWS,
    drawRow,
    onError,
  });

  /** Start again from the top. Changes made while Python is answering share one more request. */
  async function reload() {
    outdated = true;
    if (asking) return;
    asking = true;
    rows.pause();
    table.ariaBusy = "true";
    try {
      let first;
      while (outdated) {
        outdated = false;
        first = await fetchPage({ ...query, start: 0, count: PAGE_ROWS, locate: chosenId });
        if (revealing && first.located < 0 && query.search) {
          query.search = search.value = "";
          outdated = true;
        }
      }
      drawFirst(first);
    } catch (error) {
      onError(error);
    }
    asking = revealing = false;
    table.ariaBusy = "false";
  }

  function drawFirst(page) {
    if (JSON.stringify(page.columns) !== JSON.stringify(columns)) {
      columns = page.columns;
      header.replaceChildren(...columns.map(heading));
    }
    query.sort = page.sort;
    columns.forEach(({ key }, index) => {
      const direction = query.descending ? "descending" : "ascending";
      header.children[index].ariaSort = key === query.sort ? direction : null;
    });
    tally.textContent = page.tally;
    table.ariaRowCount = page.n_rows + 1;
    cursor = page.located;
    const fetchRows = async (start, count) => rowsOf(await fetchPage({ ...query, start, count }));
    rows.show(page.n_rows, fetchRows, rowsOf(page));
    if (revealing && cursor >= 0) {
      // The heading is as tall as a row, and covers one.
      scroller.scrollTop = rows.scrollFor((cursor + 1) * ROW_HEIGHT - scroller.clientHeight / 2);
    }
  }

  function heading({ key, title, about, kind, largest_first }) {
    function onclick() {
      query.descending = query.sort === key ? !query.descending : largest_first;
      query.sort = key;
      reload();
    }
    const button = el("button", { type: "button", title: about, onclick }, title);
    return el(`th.${kind}`, { scope: "col", "data-key": key }, button);
  }

  function drawRow(index, row) {
    const cells = columns.map(({ kind }, column) => cell(kind, row?.cells[column] ?? ""));
    const attributes = {
      "aria-rowindex": index + 2,
      "aria-current": row?.id === chosenId && "true",
      onclick: onChoose && (() => choose(index)),
    };
    return el("tr", attributes, ...cells);
  }

  function cell(kind, text) {
    const made = el(
      `td.${kind}`,
      { title: ["text", "prose", "name"].includes(kind) && text },
      text,
    );
    // A share's text is a percentage, which CSS can use as it is.
    if (kind === "share") made.style.setProperty("--share", text);
    return made;
  }

  function choose(index) {
    const row = rows.rowAt(index);
    if (!row) return;
    [cursor, chosenId] = [index, row.id];
    rows.draw();
    onChoose(row.id);
  }

  function step(event) {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    choose(Math.max(0, cursor + move));
    const top = rows.scrollFor(cursor * ROW_HEIGHT);
    const lowest = rows.scrollFor((cursor + 2) * ROW_HEIGHT - scroller.clientHeight);
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
  }

  return {
    element,
    /** Show another table, keeping the sort and the search, with the row `id` chosen. */
    show(source, id = null) {
      chosenId = id;
      fetchPage = source;
      return reload();
    },
    /** Choose the row `id` and scroll to it, dropping a search that would hide it. */
    reveal(id) {
      [chosenId, revealing] = [id, true];
      return reload();
    },
    refresh: rows.refresh,
    /** Forget the sort, the search and the rows. */
    reset() {
      Object.assign(query, { sort: null, descending: false, search: "" });
      search.value = "";
      rows.show(0, null);
    },
  };
}

function rowsOf(page) {
  return page.rows.map((cells, index) => ({ id: page.ids[index], cells }));
}
