import { call } from "../python.js";
import { el } from "../ui/element.js";
import { setOptions } from "../ui/fields.js";
import { notices } from "../ui/notices.js";
import { virtualTable } from "../ui/virtual-table.js";
import { overview } from "./overview.js";
import { pairView } from "./pair-view.js";
import { reviewBar } from "./review-bar.js";
import { verdict } from "./verdict.js";

/** A result's views, kept in step: the overview, the tornado diagram and the chosen pair. */
export function findings({ onHeading, onError }) {
  let result = null;
  let chosen = null;
  // A null threshold is the suggested one; `member` stands for its cluster.
  const view = { threshold: null, member: null };
  let asking = null;
  let outdated = false;

  const warnings = notices();
  const summary = overview({
    onThreshold(threshold) {
      view.threshold = threshold;
      update();
    },
    onChoose(pair) {
      choose(pair);
      table.reveal(pair);
    },
    onCluster(member) {
      view.member = member;
      listing.value = "cluster";
      listPairs();
    },
  });
  const ranking = el("select", {
    onchange() {
      view.threshold = null;
      update();
    },
  });
  const listing = el("select", { onchange: listPairs });
  const table = virtualTable({
    label: "Pairs",
    searchLabel: "Search names",
    onChoose: choose,
    onError,
  });
  ranking.ariaLabel = "Rank by";
  listing.ariaLabel = "Show";
  table.element.firstChild.append(listing, ranking);
  const tornado = el("div.tornado", {}, table.element);
  const typing = verdict({
    onEdit: () => review.expectChange(),
    onReviewed(found) {
      review.describe(found);
      table.refresh();
    },
    onError,
  });
  const pair = pairView(typing);
  const review = reviewBar({ resultId: () => result, typing, onError });
  const ranOn = el("footer.hint");
  const details = el("div", {}, tornado, pair.element, review.element, ranOn);
  const element = el("div", {}, review.earlier, warnings.element, summary.element, details);

  function readView() {
    return { result, view: { ...view, ranking: ranking.value, listing: listing.value } };
  }

  function listPairs() {
    listing.querySelector("[value=cluster]").hidden = view.member === null;
    return table.show((query) => call("compare.table_page", { ...readView(), query }), chosen);
  }

  function choose(id) {
    chosen = id;
    summary.choose(id);
    pair
      .show(result, id)
      .then(() => tornado.scrollIntoView({ behavior: "smooth" }))
      .catch(onError);
  }

  /** Moves of the slider made while Python is answering share one more request. */
  function update() {
    outdated = true;
    asking ??= askUntilCurrent()
      .catch(onError)
      .finally(() => {
        asking = null;
      });
    return asking;
  }

  async function askUntilCurrent() {
    while (outdated) {
      outdated = false;
      const found = await call("compare.describe_view", readView());
      if (outdated) continue;
      onHeading(found.heading);
      summary.show(found);
      review.describe(found.review);
      warnings.clear();
      for (const warning of found.warnings) warnings.warning(warning);
      await listPairs();
    }
  }

  function refresh() {
    return Promise.all([pair.show(result, chosen), update()]);
  }

  return {
    element,
    readView,
    refresh,
    commitNote: typing.commit,
    saveButton: review.save,
    backUpReview: review.backUp,
    chosenPair: () => chosen,
    clearGraph: summary.reset,
    showGrowing(graph) {
      details.hidden = warnings.element.hidden = true;
      summary.showGrowing(graph);
    },
    show(found) {
      [result, chosen] = [found.id, 0];
      Object.assign(view, { threshold: null, member: null });
      setOptions(ranking, found.rankings);
      setOptions(listing, found.listings);
      ranOn.textContent = found.ran_on;
      details.hidden = warnings.element.hidden = false;
      summary.choose(chosen);
      table.reset();
      return refresh();
    },
  };
}
