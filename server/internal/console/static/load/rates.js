// Turns two readings of the server's cumulative counters into what happened between them.

const counters = ['reads', 'writes', 'errors', 'refused', 'hits', 'misses', 'queries'];

/** between returns null if the server restarted meanwhile. A figure that nothing measured is null too. */
export function between(before, after) {
  const seconds = (after.time - before.time) / 1000;
  const rates = Object.fromEntries(counters.map((name) => [name, (after[name] - before[name]) / seconds]));
  const counts = after.latency.counts.map((n, i) => n - (before.latency.counts[i] ?? 0));
  if (seconds <= 0 || [...Object.values(rates), ...counts].some((n) => n < 0)) return null;
  return {
    ...rates,
    time: after.time,
    hitRate: rates.hits + rates.misses > 0 ? rates.hits / (rates.hits + rates.misses) : null,
    p50: quantile(0.5, after.latency.bounds, counts),
    p99: quantile(0.99, after.latency.bounds, counts),
  };
}

/** quantile takes the requests to be spread evenly in their bucket. Past the last bound it gives that bound. */
function quantile(q, bounds, counts) {
  let rank = q * counts.reduce((sum, n) => sum + n, 0);
  if (rank === 0) return null;
  for (const [i, high] of bounds.entries()) {
    const low = bounds[i - 1] ?? 0;
    if (rank <= counts[i]) return low + ((high - low) * rank) / counts[i];
    rank -= counts[i];
  }
  return bounds.at(-1);
}
