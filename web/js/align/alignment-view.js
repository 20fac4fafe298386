import { el } from "../ui/element.js";
import { virtualRows } from "../ui/virtual-rows.js";

const BLOCK_HEIGHT = 64;
const PAGE_BLOCKS = 60;
const COLUMN_STEP = 10;
const NAME_WIDTH = "Target ".length;

/** An alignment in blocks as wide as there is room for. `onPlace` hears which one is in view. */
export function alignmentView({ onPlace, onError }) {
  let shown = null;
  let width = 0;
  let marked = null;
  const ruler = el("span.ruler", { "aria-hidden": "true" }, "0".repeat(COLUMN_STEP));
  const body = el("div");
  const scroller = el(
    "div.alignment-scroll",
    { tabindex: 0, role: "group", "aria-label": "Alignment", onscroll: reportPlace },
    ruler,
    body,
  );
  const legend = el("div.row.legend.hint");
  const element = el(
    "div.alignment",
    {},
    el("div.row.pane-head", {}, el("h3.grow", {}, "Alignment"), legend),
    scroller,
  );
  const rows = virtualRows({
    scroller,
    body,
    rowHeight: BLOCK_HEIGHT,
    pageRows: PAGE_BLOCKS,
    drawRow: drawBlock,
    onError,
  });
  const topBlock = () => Math.round(scroller.scrollTop / BLOCK_HEIGHT);

  new ResizeObserver(() => {
    if (!shown || !scroller.clientWidth || fittingWidth() === width) return;
    const column = topBlock() * width;
    layOut();
    scroller.scrollTop = Math.floor(column / width) * BLOCK_HEIGHT;
  }).observe(scroller);

  function fittingWidth() {
    const letter = ruler.getBoundingClientRect().width / COLUMN_STEP;
    const room = body.clientWidth / letter - NAME_WIDTH - shown.digits - 1;
    return Math.max(1, Math.floor(room / COLUMN_STEP) || 1) * COLUMN_STEP;
  }

  function layOut() {
    width = fittingWidth();
    const fetchBlocks = (start, count) => shown.fetch({ start, count, width });
    rows.show(Math.ceil(shown.n_columns / width), fetchBlocks);
  }

  function reportPlace() {
    const block = marked && isInView(marked.start) ? Math.floor(marked.start / width) : topBlock();
    onPlace(rows.rowAt(block)?.place);
  }

  function isInView(column) {
    const below = Math.floor(column / width) - topBlock();
    return below >= 0 && below * BLOCK_HEIGHT < scroller.clientHeight;
  }

  function drawBlock(index, block) {
    if (!block) return el("div.block");
    const line = (name, position, letters) =>
      el(
        "div",
        {},
        el("span.margin", {}, `${name.padEnd(NAME_WIDTH)}${position.padStart(shown.digits)} `),
        ...letters,
      );
    const coloured = (letters) =>
      block.runs.map(([kind, from, to]) => el(`span.${kind}`, {}, letters.slice(from, to)));
    const element = el(
      "div.block",
      {},
      line("Query", block.query_start, coloured(block.query)),
      line("", "", [el("span.marks", {}, block.marks)]),
      line("Target", block.target_start, coloured(block.target)),
    );
    if (marked) element.append(...outline(index * width));
    queueMicrotask(reportPlace);
    return element;
  }

  function outline(firstColumn) {
    const from = Math.max(0, marked.start - firstColumn);
    const to = Math.min(width, marked.stop - firstColumn);
    if (from >= to) return [];
    const style = `left: ${NAME_WIDTH + shown.digits + 1 + from}ch; width: ${to - from}ch`;
    return [el("mark", { style })];
  }

  return {
    element,
    /** `fetch({start, count, width})` resolves to blocks (see app/align/text.py). */
    show({ n_columns, digits, kinds }, fetch) {
      shown = { n_columns, digits, fetch };
      marked = null;
      legend.replaceChildren(...kinds.map(([kind, words]) => el(`span.${kind}`, {}, words)));
      layOut();
    },
    /** Bring the columns from `start` to `stop` into view, and outline them. */
    jumpTo(columns) {
      marked = columns;
      const middle = (Math.floor(columns.start / width) + 0.5) * BLOCK_HEIGHT;
      scroller.scrollTop = middle - scroller.clientHeight / 2;
      rows.draw();
    },
  };
}
