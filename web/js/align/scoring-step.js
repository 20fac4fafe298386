import { dropZone } from "../ui/drop-zone.js";
import { el } from "../ui/element.js";
import { disclosure, field, numberIn, setOptions } from "../ui/fields.js";

const SCORES = ["match", "mismatch", "gap_open", "gap_extend", "skip", "terminus"];

/** How letters and gaps score. An empty field shows the default that Python would use. */
export function scoringStep({ onChange, onMatrixFiles }) {
  let isAnswer = false;
  const alphabet = el("select", { onchange: () => chooseAlphabet(alphabet.value, false) });
  const doubt = el("p");
  const answer = (label, value) =>
    el("button.button", { type: "button", onclick: () => chooseAlphabet(value, true) }, label);
  const question = el(
    "div.alphabet-question",
    { role: "group", "aria-label": "DNA or protein?", hidden: true },
    el("strong", {}, "DNA or protein?"),
    doubt,
    el(
      "div.row",
      {},
      answer("Both DNA", "dna"),
      answer("Both protein", "protein"),
      answer("One of each", "translated"),
    ),
  );
  const matrix = el("select", { onchange: onChange });
  const scores = Object.fromEntries(
    SCORES.map((key) => [key, el("input", { type: "number", step: "any", onchange: onChange })]),
  );
  const letters = el(
    "div.pair",
    {},
    field("Match", scores.match),
    field("Mismatch", scores.mismatch),
  );
  const zone = dropZone({ label: "Matrix file (NCBI format)", hint: "", onFiles: onMatrixFiles });
  zone.shrink();
  const inUse = el("span.hint");
  const problem = el("p.hint.problem", { role: "status" });
  const matrixFields = el("div.stack", {}, field("Matrix", matrix), zone.element);
  const gaps = el(
    "div.stack",
    {},
    el("div.pair", {}, field("Gap open", scores.gap_open), field("Gap extend", scores.gap_extend)),
    el("p.hint", {}, "A gap of k letters costs open + (k − 1) × extend: BLAST’s 11/1 is 12/1."),
  );
  const chains = el(
    "div.stack",
    { hidden: true },
    el("div.pair", {}, field("Skip", scores.skip), field("Terminus", scores.terminus)),
    el("p.hint", {}, "Each gap letter costs skip. A chain ends terminus points below its peak."),
  );
  const fields = disclosure(
    el("span", {}, "Scoring ", inUse),
    field("Alphabet", alphabet),
    matrixFields,
    letters,
    gaps,
    chains,
  );

  function chooseAlphabet(value, wasAsked) {
    [alphabet.value, isAnswer] = [value, wasAsked];
    onChange();
  }

  return {
    element: el("div.field", {}, fields, problem),
    question,
    /** An answer holds only for the sequences that it was asked about. */
    forgetAnswer() {
      if (isAnswer) alphabet.value = "";
      isAnswer = false;
    },
    read: () => ({
      alphabet: alphabet.value || null,
      matrix: matrix.value || null,
      ...Object.fromEntries(SCORES.map((key) => [key, numberIn(scores[key])])),
    }),
    describe(found) {
      keepChoice(alphabet, found.alphabets);
      keepChoice(matrix, found.matrices);
      for (const key of SCORES) scores[key].placeholder = found.defaults?.[key] ?? "";
      letters.hidden = found.defaults?.match === null;
      inUse.textContent = found.in_use ?? "";
      problem.textContent = found.problem ?? "";
      doubt.textContent = found.question ?? "";
      question.hidden = !found.question;
    },
    setScheme(scheme) {
      chains.hidden = scheme !== "classic";
      matrixFields.hidden = gaps.hidden = !chains.hidden;
    },
    chooseMatrix(value) {
      matrix.value = value;
    },
  };
}

function keepChoice(select, options) {
  const chosen = select.value;
  setOptions(select, options);
  select.value = chosen;
}
