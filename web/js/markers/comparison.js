import { call } from "../python.js";
import { checklist } from "../ui/checklist.js";
import { el } from "../ui/element.js";
import { disclosure, field, setOptions } from "../ui/fields.js";
import { design } from "./design.js";
import { keepChoice } from "./keep-choice.js";

const REST = { value: "rest", label: "All other cells (rest)" };
const POOL = { value: "", label: "Several groups, pooled…" };
const ALL_CELLS = { value: "", label: "All cells" };
const asOptions = (groups) => groups.map(({ value }) => ({ value, label: value }));

/**
 * Which cells are compared with which. Only the user, or other data, changes these choices: one
 * that no longer fits stays in its place, and is said not to fit.
 * `onReadiness` hears when `isReady()` may have changed, `onSample` of other samples, and
 * `onColumn` of another column to group by.
 */
export function comparison({ onSample, onColumn, onReadiness, onError }) {
  // For each column, its `reference`, its `ticked` groups (null for all) and its pools.
  const choices = new Map();
  let columns = [];
  let sample = null;
  // The cells that were selected on the map, as one more column, and the column `before` them.
  let selection = null;
  let listed = { column: null, groups: [] };
  let isColumnChosen = false;
  let unlabelled = { chosen: null, byDefault: false };
  let isListing = false;
  let areGroupsListed = false;
  let turn = 0;

  const relist = () => list().catch(onError);
  // Other sides may be made of other samples.
  const rejudge = () => update().catch(onError);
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
  const pool = checklist("Groups to compare against");
  const groups = checklist("Groups to test");
  const asOne = el("input", { type: "checkbox" });
  const asOneField = el("label.check", {}, asOne, "Pool the ticked groups as one");
  groups.element.lastChild.append(asOneField);
  const test = design({ onChange: rejudge });
  const subsetColumn = el("select", { onchange: chooseSubsetColumn });
  const subsetValue = el("select", { onchange: relist });
  const subsetField = field("Keep only", subsetValue);
  const subsetTally = el("span.hint");
  const sides = el(
    "div.stack",
    {
      onchange: ({ target }) => target.type !== "search" && rejudge(),
      onclick: ({ target }) => target.type === "button" && rejudge(),
    },
    field("Compare against", reference, referenceNote),
    unlabelledField,
    pool.element,
    groups.element,
  );
  const elements = [
    field("Group by", groupBy, groupCount),
    test.why,
    sides,
    test.element,
    disclosure(
      el("span", {}, "Subset of cells ", subsetTally),
      el("p.hint", {}, "Compare within one cell type, say: treated against control."),
      field("Subset by", subsetColumn),
      subsetField,
    ),
  ];
  setOptions(reference, [REST]);
  pool.element.hidden = pool.element.open = true;

  const subset = () => (subsetColumn.value ? [subsetColumn.value, subsetValue.value] : null);
  const ticksOf = (list) => list.chosen() ?? listed.groups.map(({ value }) => value);
  const against = () => (reference.value === POOL.value ? ticksOf(pool) : reference.value);
  const isRestricted = () => reference.value !== REST.value || groups.chosen() !== null;

  function chooseColumn() {
    isColumnChosen = true;
    relist();
    if (groupBy.value !== selection?.column) onColumn(groupBy.value);
  }

  function offerColumns(column) {
    const own = selection ? [{ value: selection.column, label: "Selected cells" }] : [];
    keepChoice(groupBy, [...own, ...columns], column);
    keepChoice(subsetColumn, [ALL_CELLS, ...columns]);
    return list();
  }

  /** Drop the selection, and return the column to group by without it. */
  function dropSelection() {
    const column = groupBy.value === selection?.column ? selection.before : groupBy.value;
    selection = null;
    return column;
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
    pool.element.hidden = reference.value !== POOL.value;
    const fits = [REST.value, POOL.value].includes(reference.value) || group?.size > 0;
    const place = group ? "in this subset" : "in this column";
    referenceNote.textContent = fits
      ? ""
      : `“${reference.value}” has no cells ${place}. Choose another group to compare against.`;
  }

  /** The groups to test, or null for all. A list among them is a pool. */
  function tested() {
    if (!asOne.checked && groups.chosen() === null) return null;
    const others = new Set(reference.value === REST.value ? [] : [against()].flat());
    const own = ticksOf(groups).filter((name) => !others.has(name));
    return asOne.checked ? [own] : own;
  }

  function rememberChoices() {
    choices.set(listed.column, {
      reference: reference.value,
      ticked: groups.chosen(),
      pooled: ticksOf(pool),
      asOne: asOne.checked,
    });
  }

  /** Give the column `after` the choices of `before`, under the groups' new names. */
  function carryChoices({ before, after, renamed }) {
    const successors = new Map(renamed);
    const all = (names) => names?.flatMap((name) => successors.get(name) ?? name) ?? null;
    const one = (name) => (all([name]).length === 1 ? all([name])[0] : name);
    rememberChoices();
    listed.column = null;
    if (choices.has(before)) {
      const { reference, ticked, pooled, asOne } = choices.get(before);
      choices.set(after, {
        reference: one(reference),
        ticked: all(ticked),
        pooled: all(pooled),
        asOne,
      });
    }
    test.carry(before, after);
    if (subsetColumn.value !== before) return;
    // The file's own column is still there after an edit, but a copy may be gone after an undo.
    if (before !== after && columns.some(({ value }) => value === before)) return;
    subsetColumn.value = after ?? ALL_CELLS.value;
    keepChoice(subsetValue, [], one(subsetValue.value));
  }

  function showGroups(column, { groups: found, n_unlabelled }) {
    rememberChoices();
    // A group that is itself named "rest" cannot be the reference.
    const named = asOptions(found.filter(({ value }) => value !== REST.value));
    const kept = choices.get(column);
    const isShared = named.some(({ value }) => value === reference.value);
    const canPool = found.length > 2;
    const offered = [REST, ...(canPool ? [POOL] : []), ...named];
    keepChoice(reference, offered, kept?.reference ?? (isShared ? undefined : REST.value));
    const pooled = new Set(kept?.pooled);
    pool.show(found.map((each) => ({ ...each, checked: pooled.has(each.value) })));
    asOneField.hidden = !canPool;
    asOne.checked = canPool && Boolean(kept?.asOne);
    const ticked = kept?.ticked ? new Set(kept.ticked) : null;
    groups.show(found.map((each) => ({ ...each, checked: ticked?.has(each.value) ?? true })));
    listed = { column, groups: found, n_unlabelled };
    sides.hidden = column === selection?.column;
    describeReference();
  }

  function list() {
    areGroupsListed = false;
    return update();
  }

  async function listGroups(mine) {
    groupCount.textContent = "Counting groups…";
    subsetTally.textContent = "";
    if (subsetColumn.value) {
      const values = await call("markers.list_values", { column: subsetColumn.value });
      if (mine !== turn) return;
      keepChoice(
        subsetValue,
        values.map((value) => ({ value, label: value })),
      );
      subsetTally.textContent = subsetValue.value;
    }
    const column = groupBy.value;
    const found = await call("markers.list_groups", { column, subset: subset() });
    if (mine !== turn) return;
    showGroups(column, found);
    groupCount.textContent = found.tally;
    areGroupsListed = true;
  }

  async function findSamples(mine) {
    const column = groupBy.value;
    const options = { groups: tested(), reference: against(), within: test.withinOf(column) };
    const found = await call("markers.find_samples", { column, subset: subset(), options });
    if (mine !== turn) return;
    test.show(column, columns, found);
    if (sample !== test.read().sample) {
      sample = test.read().sample;
      onSample();
    }
  }

  async function update() {
    const mine = ++turn;
    subsetField.hidden = !subsetColumn.value;
    if (!groupBy.length) {
      groupCount.textContent = "This file has no labels. Add a label table above.";
      [subsetTally.textContent, isListing] = ["", false];
      return onReadiness();
    }
    isListing = true;
    onReadiness();
    try {
      if (!areGroupsListed) await listGroups(mine);
      if (mine === turn) await findSamples(mine);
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
    setPreset(isSet) {
      test.setPreset(isSet);
      sample = test.read().sample;
    },
    /** Whether both sides have been chosen, as they have not halfway through ticking groups. */
    isComplete: () =>
      !(sides.hidden && selection?.problem) &&
      tested()?.flat().length !== 0 &&
      against().length > 0 &&
      !referenceNote.textContent &&
      !(asOne.checked && !isRestricted()),
    isReady: () => groupBy.length > 0 && !isListing,
    /** Whether the comparison is more than every group against the rest, in all cells. */
    isNarrowed: () => isRestricted() || subset() !== null || test.isChosen(),
    /** Start afresh, with the columns of other data. */
    reset({ columns: offered, likely_column }) {
      [columns, sample, selection, sides.hidden] = [offered, null, null, false];
      choices.clear();
      test.reset();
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
    addColumns({ columns: offered, likely_column }) {
      columns = offered;
      const isChosen = isColumnChosen || isRestricted() || subset() !== null || test.isChosen();
      if (isChosen || selection || !likely_column) return offerColumns();
      onColumn(likely_column);
      return offerColumns(likely_column);
    },
    /** Test the cells that were selected or, with null, go back to the groups. */
    showSelection(found) {
      const before = dropSelection();
      selection = found && { column: found.column, problem: found.problem, before };
      return offerColumns(selection?.column ?? (before || null));
    },
    /** Follow an edit, which ends the selection and puts the column `after` in place of `before`. */
    showEdit(edit) {
      const { before, after } = edit;
      columns = edit.columns;
      const column = dropSelection();
      carryChoices(edit);
      return offerColumns(!column || column === before ? after : column);
    },
    read: () => ({
      column: groupBy.value,
      subset: subset(),
      groups: tested(),
      options: {
        ...test.read(),
        reference: against(),
        keep_unlabelled:
          keepUnlabelled.checked === unlabelled.byDefault ? null : keepUnlabelled.checked,
      },
    }),
  };
}
