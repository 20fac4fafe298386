import { el, idOf } from "../ui/element.js";
import { disclosure, field, numberIn, setOptions } from "../ui/fields.js";

const SCHEMES = [
  { value: "exact", label: "Exact (Smith-Waterman)" },
  { value: "classic", label: "Classic (not Smith-Waterman)" },
];
const ABOUT_CLASSIC =
  "Classic also scores a match on a gap move. It is local, has no E-values, and takes up to " +
  "2,048 × 2,048 letters a pair.";
const MODES = [
  { value: "local", label: "Local" },
  { value: "global", label: "Global" },
  { value: "semiglobal", label: "Semi-global" },
];
const ABOUT_MODE = {
  local: "Finds the stretches that match best.",
  global: "Aligns both sequences from end to end.",
  semiglobal: "End to end, but overhangs cost nothing.",
};
const STRANDS = [
  { value: "both", label: "Both" },
  { value: "plus", label: "Plus" },
  { value: "minus", label: "Minus" },
];
const TOPOLOGIES = [
  { value: "auto", label: "As in the file" },
  { value: "linear", label: "Linear" },
  { value: "circular", label: "Circular" },
];

/** What to look for, around the `scoring` element. */
export function searchStep(scoring, { onScheme }) {
  const count = (placeholder) => el("input", { type: "number", min: 1, placeholder });
  const scheme = el("select", { onchange: chooseScheme });
  const mode = el("select", { onchange: describeMode });
  const aboutMode = el("p.hint");
  const strand = el("select");
  const choices = el("datalist", {}, el("option", { value: "1" }), el("option", { value: "All" }));
  const alignments = el("input", {
    type: "text",
    placeholder: "1",
    list: idOf(choices),
    pattern: " *([1-9][0-9]*|[Aa][Ll][Ll]) *",
    title: "A number, or All for every significant alignment",
  });
  const top = count("All");
  const topology = el("select");
  const evalue = el("input", { type: "number", min: 0, step: "any", placeholder: "Any" });
  const tile = count("Automatic");
  const budget = el("input", { type: "number", min: 0, step: "any", placeholder: "Automatic" });
  const code = el("select");
  const codeField = field("Genetic code", code);
  const element = el(
    "div.step.stack",
    {},
    field("Scheme", scheme),
    el(
      "div.field",
      {},
      el("div.pair", {}, field("Mode", mode), field("Strand (DNA)", strand)),
      aboutMode,
    ),
    el("div.pair.uneven", {}, field("Alignments per pair", alignments), field("Top targets", top)),
    choices,
    codeField,
    scoring,
    disclosure(
      "Advanced",
      el("div.pair.uneven", {}, field("Topology", topology), field("Highest E-value", evalue)),
      el("p.hint", {}, "A circular sequence is aligned across its origin too."),
      el("div.pair.uneven", {}, field("Memory budget (MB)", budget), field("Tile size", tile)),
      el("p.hint", {}, "These two change speed and the plot’s grain, never an alignment."),
    ),
  );

  function chooseScheme() {
    mode.disabled = scheme.value === "classic";
    if (mode.disabled) mode.value = "local";
    describeMode();
    onScheme(scheme.value);
  }

  function describeMode() {
    aboutMode.textContent = scheme.value === "classic" ? ABOUT_CLASSIC : ABOUT_MODE[mode.value];
    alignments.disabled = mode.value !== "local";
  }

  function typedAlignments() {
    const typed = alignments.value.trim().toLowerCase();
    return /^\d+$/.test(typed) ? Number(typed) : typed || null;
  }

  setOptions(scheme, SCHEMES);
  setOptions(mode, MODES);
  setOptions(strand, STRANDS);
  setOptions(topology, TOPOLOGIES);
  codeField.hidden = true;
  describeMode();
  return {
    element,
    scheme: () => scheme.value,
    /** Say what an empty field of alignments stands for, and offer codes if DNA is translated. */
    describe({ alignments: usual, genetic_codes: codes = [] }) {
      codeField.hidden = !codes.length;
      if (!code.length) setOptions(code, codes);
      alignments.placeholder = { all: "All", auto: "Auto" }[usual] ?? usual ?? 1;
    },
    read: () => ({
      max_memory_mb: numberIn(budget),
      search: {
        mode: mode.value,
        strand: strand.value,
        alignments: mode.value === "local" ? typedAlignments() : 1,
        top: numberIn(top),
        topology: topology.value,
        evalue: numberIn(evalue),
        genetic_code: codeField.hidden || !code.selectedIndex ? null : Number(code.value),
        tile: numberIn(tile),
      },
    }),
  };
}
