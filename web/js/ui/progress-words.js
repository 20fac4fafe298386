/** Return a job's percentage and, once Python can tell it, the time left. */
export function progressWords({ fraction, left }) {
  return [`${Math.floor(fraction * 100)}%`, left].filter(Boolean).join(" · ");
}
