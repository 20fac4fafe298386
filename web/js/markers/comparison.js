import { call } from "../python.js";
import { checklist } from "../ui/checklist.js";
import { el } from "../ui/element.js";
import { disclosure, field, setOptions } from "../ui/fields.js";
import { keepChoice } from "./keep-choice.js";

const REST = { value: "rest", label: "All other cells (rest)" };
const ALL_CELLS = { value: "", label: "All cells" };
const asOptions = (groups) => groups.map(({ value }) => ({ value, label: value }));

/**
 * Which cells are compared with which. Only the user, or other data, changes these choices: one
 * that no longer fits stays in its place, and is said not to fit.
 * `onReadiness` hears when `isReady()` may have changed.
 */
export function comparison({ onReadiness, onError }) {
  // For each column, its `reference` and its `ticked` groups (null for all).
  const choices = new Map();
  let listed = { column: null, groups: [] };
  let isColumnChosen = false;
  let unlabelled = { chosen: null, byDefault: false };
  let isListing = false;
  let turn = 0;

  const relist = () => list().catch(onError);
  const groupBy = el("select", { onchange: chooseColumn });
  const groupCount = el("p.hint");
  const reference = el("select", { onchange: describeReference });
  const referenceNote = el("p.hint.marker-misfit", { role: "status" });
  const keepUnlabelled = el("input", {
    type: "checkbox",
    onchange: () => showUnlabelled({ chosen: keepUnlabelled.checked }),
  });
  const unlabelledField = el(
    "label.check",
    { hidden: true },
    keepUnlabelled,
    "Count unlabelled cells among the rest",
  );
  const groups = checklist("Groups to test");
  const subsetColumn = el("select", { onchange: chooseSubsetColumn });
  const subsetValue = el("select", { onchange: relist });
  const subsetField = field("Keep only", subsetValue);
  const subsetTally = el("span.hint");
  const elements = [
    field("Group by", groupBy, groupCount),
    field("Compare against", reference, referenceNote),
    unlabelledField,
    groups.element,
    disclosure(
      el("span", {}, "Subset of cells ", subsetTally),
      el("p.hint", {}, "Compare within one cell type, say: treated against control."),
      field("Subset by", subsetColumn),
      subsetField,
    ),
  ];
  setOptions(reference, [REST]);

  const subset = () => (subsetColumn.value ? [subsetColumn.value, subsetValue.value] : null);
  const groupsOf = (column, subset) => call("markers.list_groups", { column, subset });
  const isRestricted = () => reference.value !== REST.value || groups.chosen() !== null;

  function chooseColumn() {
    isColumnChosen = true;
    relist();
  }

  function chooseSubsetColumn() {
    setOptions(subsetValue, []);
    relist();
  }

  function showUnlabelled(change) {
    unlabelled = { ...unlabelled, ...change };
    keepUnlabelled.checked = unlabelled.chosen ?? unlabelled.byDefault;
  }

  function describeReference() {
    unlabelledField.hidden = !listed.n_unlabelled || reference.value !== REST.value;
    const group = listed.groups.find(({ value }) => value === reference.value);
    const fits = reference.value === REST.value || group?.size > 0;
    const place = group ? "in this subset" : "in this column";
    referenceNote.textContent = fits
      ? ""
      : `“${reference.value}” has no cells ${place}. Choose another group to compare against.`;
  }

  function showGroups(column, { groups: found, n_unlabelled }) {
    choices.set(listed.column, { reference: reference.value, ticked: groups.chosen() });
    // A group that is itself named "rest" cannot be the reference.
    const named = asOptions(found.filter(({ value }) => value !== REST.value));
    const kept = choices.get(column);
    const isShared = named.some(({ value }) => value === reference.value);
    keepChoice(reference, [REST, ...named], kept?.reference ?? (isShared ? undefined : REST.value));
    const ticked = kept?.ticked ? new Set(kept.ticked) : null;
    groups.show(found.map((each) => ({ ...each, checked: ticked?.has(each.value) ?? true })));
    listed = { column, groups: found, n_unlabelled };
    describeReference();
  }

  async function list() {
    const mine = ++turn;
    subsetField.hidden = !subsetColumn.value;
    subsetTally.textContent = "";
    if (!groupBy.length) {
      groupCount.textContent = "This file has no labels. Add a label table above.";
      return;
    }
    groupCount.textContent = "Counting groups…";
    isListing = true;
    onReadiness();
    try {
      if (subsetColumn.value) {
        const values = await groupsOf(subsetColumn.value, null);
        if (mine !== turn) return;
        keepChoice(subsetValue, asOptions(values.groups));
        subsetTally.textContent = subsetValue.value;
      }
      const found = await groupsOf(groupBy.value, subset());
      if (mine !== turn) return;
      showGroups(groupBy.value, found);
      groupCount.textContent = found.tally;
    } catch (error) {
      if (mine !== turn) return;
      groupCount.textContent = "";
      throw error;
    } finally {
      if (mine === turn) isListing = false;
      onReadiness();
    }
  }

  return {
    elements,
    keepUnlabelledByDefault: (byDefault) => showUnlabelled({ byDefault }),
    isReady: () => groupBy.length > 0 && !isListing,
    /** Whether the comparison is more than every group against the rest, in all cells. */
    isNarrowed: () => isRestricted() || subset() !== null,
    /** Start afresh, with the columns of other data. */
    reset({ columns, likely_column }) {
      choices.clear();
      showUnlabelled({ chosen: null });
      [listed, isColumnChosen] = [{ column: null, groups: [] }, false];
      setOptions(reference, [REST]);
      describeReference();
      groups.show([]);
      setOptions(groupBy, columns);
      groupBy.value = likely_column;
      setOptions(subsetColumn, [ALL_CELLS, ...columns]);
      setOptions(subsetValue, []);
      return list();
    },
    /** Offer a label table's columns too, and group by its own unless the user has chosen. */
    addColumns({ columns, likely_column }) {
      const isChosen = isColumnChosen || isRestricted() || subset() !== null;
      keepChoice(groupBy, columns, isChosen ? undefined : likely_column);
      keepChoice(subsetColumn, [ALL_CELLS, ...columns]);
      return list();
    },
    read: () => ({
      column: groupBy.value,
      subset: subset(),
      groups: groups.chosen(),
      reference: reference.value,
      keep_unlabelled:
        keepUnlabelled.checked === unlabelled.byDefault ? null : keepUnlabelled.checked,
    }),
  };
}
