import { setOptions } from "../ui/fields.js";

/** Refill a select without changing its choice, which stays listed even if `options` lack it. */
export function keepChoice(select, options, value = select.selectedOptions[0]?.value) {
  const isMissing = value !== undefined && !options.some((option) => option.value === value);
  setOptions(select, isMissing ? [...options, { value, label: `${value} (missing)` }] : options);
  if (value !== undefined) select.value = value;
}
