// An estimate waits for this much progress to be seen, and follows the pace of the last while.
const [SETTLE_MS, RECENT_MS] = [2000, 20_000];

/** Return a function from each `{fraction}` of one job to words for the time left, or "". */
export function timeLeft() {
  const seen = [];
  return ({ fraction }) => {
    const now = performance.now();
    // Starting up says nothing of the pace, and neither does work that has to be done again.
    if (fraction === 0 || fraction < seen.at(-1)?.fraction) seen.length = 0;
    seen.push({ now, fraction });
    while (seen.length > 2 && now - seen[1].now > RECENT_MS) seen.shift();
    const [spent, done] = [now - seen[0].now, fraction - seen[0].fraction];
    if (spent < SETTLE_MS || done <= 0 || fraction >= 1) return "";
    return `about ${roughly(((1 - fraction) * spent) / done / 1000)} left`;
  };
}

function roughly(seconds) {
  if (seconds <= 10) return `${Math.ceil(seconds)} s`;
  if (seconds <= 90) return `${Math.round(seconds / 5) * 5} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
