import { setOptions } from "../ui/fields.js";

/**
 * Refill a select without changing its choice, which stays listed even if `options` lack it.
 * A `value` of null chooses the first.
 */
export function keepChoice(select, options, value = select.selectedOptions[0]?.value) {
  const hasChoice = value !== undefined && value !== null;
  const isMissing = hasChoice && !options.some((option) => option.value === value);
  setOptions(select, isMissing ? [...options, { value, label: `${value} (missing)` }] : options);
  if (hasChoice) select.value = value;
}
