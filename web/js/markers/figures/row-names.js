import { d3, LINE, textWidth, wrap, writeLines } from "./frame.js";

const GAP = 12;
const WIDEST = 340;

/**
 * The names beside a figure's rows, whole: a long one wraps. Rows that share a `heading` have it
 * once, before their own `name`. Returns the `width` that they take, the `leastHeight` of a row,
 * and `draw`.
 */
export function rowNames(rows, figureWidth) {
  const blocks = d3.groups(d3.range(rows.length), (row) => rows[row].heading ?? null);
  const hasHeadings = blocks[0][0] !== null;
  const most = Math.min(WIDEST, figureWidth * 0.45);
  const widthOf = (texts, weight) =>
    d3.max(texts.flat(), (line) => textWidth(line.trimEnd(), weight)) ?? 0;
  const names = rows.map(({ name }) => wrap(name, most, { weight: 600 }));
  const headings = hasHeadings
    ? blocks.map(([heading]) => wrap(heading, most, { weight: 600 }))
    : [];
  // Without headings, any name may be the chosen one, in bold.
  const nameWidth = widthOf(names, hasHeadings ? 400 : 700);
  const width = 16 + (hasHeadings ? widthOf(headings) + GAP : 0) + nameWidth + 8;
  const needs = [
    ...names.map((lines) => lines.length * LINE + 4),
    ...headings.map((lines, index) => (lines.length * LINE + 4) / blocks[index][1].length),
  ];

  /** `middleOf` gives a row's place. Lines between the headings reach to `right`. */
  function draw(plot, { middleOf, rowHeight, right, theme, group }) {
    const svg = d3.select(plot);
    const centred = (lines, x, y) =>
      writeLines(svg, lines, x, y + 4 - ((lines.length - 1) * LINE) / 2, { anchor: "end" });
    const written = names.map((lines, row) => {
      const isChosen = !hasHeadings && rows[row].name === group;
      return centred(lines, width - 8, middleOf(row)).attr("font-weight", isChosen ? 700 : 400);
    });
    headings.forEach((lines, index) => {
      const own = blocks[index][1];
      centred(lines, width - 8 - nameWidth - GAP, d3.mean(own, middleOf)).attr("font-weight", 600);
      if (!index) return;
      const line = `M16 ${middleOf(own[0]) - rowHeight / 2}H${right}`;
      svg.append("path").attr("d", line).attr("stroke", theme.faint);
    });
    return written;
  }

  return { width, leastHeight: d3.max(needs), draw };
}
