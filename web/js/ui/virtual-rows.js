import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
} from "../../vendor/virtual-core/index.js";

// Browsers cap an element's height, some at 17 million pixels before zoom. A longer list than this
// gets fewer slots than it has rows, and its rows slide through the slots as it scrolls.
const MAX_HEIGHT = 5_000_000;

/**
 * Keeps in `body` only the rows that `scroller` shows, fetching them `pageRows` at a time.
 * `drawRow(index, row)` makes one's element; `row` is undefined while it is on its way.
 */
export function virtualRows({ scroller, body, rowHeight, pageRows, drawRow, onError }) {
  let fetchRows = null;
  // Pages by number, null while on their way. Other rows start a new map.
  let pages = new Map();
  let rowsWithoutSlot = 0;

  body.classList.add("virtual-rows");
  scroller.style.setProperty("--row-height", `${rowHeight}px`);
  const virtualizer = new Virtualizer({
    count: 0,
    overscan: 10,
    estimateSize: () => rowHeight,
    getScrollElement: () => scroller,
    scrollToFn: elementScroll,
    observeElementOffset,
    observeElementRect,
    onChange: draw,
  });

  function draw() {
    // Read first: a layout between the changes below could pull the scroll position back.
    const slid = Math.round(Math.max(0, scroller.scrollTop) * slidePerPixel());
    const items = virtualizer.getVirtualItems();
    const below = virtualizer.getTotalSize() - (items.at(-1)?.end ?? 0);
    body.style.setProperty("--space-above", `${items[0]?.start ?? 0}px`);
    body.style.setProperty("--space-below", `${below}px`);
    const indexes = items.map(({ index }) => index + Math.min(slid, rowsWithoutSlot));
    body.replaceChildren(...indexes.map((index) => drawRow(index, rowAt(index))));
  }

  function slidePerPixel() {
    return rowsWithoutSlot && rowsWithoutSlot / (MAX_HEIGHT - scroller.clientHeight);
  }

  function rowAt(index) {
    const number = Math.floor(index / pageRows);
    if (!pages.has(number) && fetchRows) loadPage(number);
    return pages.get(number)?.[index % pageRows];
  }

  async function loadPage(number) {
    const owner = pages.set(number, null);
    try {
      owner.set(number, await fetchRows(number * pageRows, pageRows));
      draw();
    } catch (error) {
      if (owner === pages) onError(error);
    }
  }

  return {
    draw,
    rowAt,
    /** The scroll position that puts the top of the view `pixels` down the whole list. */
    scrollFor: (pixels) => pixels / (1 + slidePerPixel() * rowHeight),
    /** Start from the top of `count` rows, which `source(start, count)` resolves to. */
    show(count, source, firstPage) {
      fetchRows = source;
      pages = new Map(firstPage && [[0, firstPage]]);
      scroller.scrollTop = 0;
      const slots = Math.min(count, Math.ceil(MAX_HEIGHT / rowHeight));
      rowsWithoutSlot = count - slots;
      virtualizer.setOptions({ ...virtualizer.options, count: slots });
      // Despite its name, this is the hook that the pinned library gives to every framework.
      virtualizer._willUpdate();
      draw();
    },
    /** Fetch the rows again, staying in place. */
    refresh() {
      pages = new Map();
      draw();
    },
    /** Fetch nothing more until the next `show`. */
    pause() {
      fetchRows = null;
    },
  };
}
