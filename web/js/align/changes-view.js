import { call } from "../python.js";
import { downloadButton } from "../ui/download.js";
import { el } from "../ui/element.js";
import { virtualTable } from "../ui/virtual-table.js";
import { targetMap } from "./target-map.js";

/**
 * What changed, as a map of the target and as a table. `onChoose(position, located)` hears of a
 * place chosen in either; `located` is what Python says of a row, and is absent for the map.
 */
export function changesView({ label = "Changes", saves = "changes", onChoose, onError }) {
  let source = null;
  const title = el("h3");
  const summary = el("p.hint");
  const map = targetMap({ onChoose: (position) => onChoose(position).catch(onError), onError });
  const table = virtualTable({
    label,
    searchLabel: "Search changes",
    onChoose: (row) => chooseRow(row).catch(onError),
    onError,
  });
  const download = (text, format) => {
    const make = () => call("align.download", { result: source.result, format });
    return downloadButton(text, { make, onError });
  };
  const [tsv, vcf] = [download("Download changes", saves), download("Download VCF", "vcf")];
  tsv.disabled = vcf.disabled = false;
  table.element.firstChild.append(el("span.grow"), tsv, vcf);
  const element = el(
    "div.changes",
    {},
    el("div.row.pane-head", {}, el("div.grow", {}, title, summary), map.tools),
    map.element,
    table.element,
  );

  async function chooseRow(row) {
    const mine = source;
    const located = await call("align.locate_change", { ...mine, row });
    if (mine !== source) return;
    map.point(located.position);
    await onChoose(located.position, located);
  }

  return {
    element,
    point: map.point,
    /** `mine` is a result and a hit, or for its clone no hit. */
    async show(mine, found) {
      source = mine;
      title.textContent = found.title;
      summary.textContent = found.summary;
      vcf.hidden = !found.is_dna;
      element.classList.toggle("unchanged", !found.n_changes);
      table.reset();
      await Promise.all([
        map.show(found.length, (window) => call("align.target_map", { ...mine, window })),
        table.show((query) => call("align.change_page", { ...mine, query })),
      ]);
    },
  };
}
