// Turns two readings of the nodes' cumulative counters into what happened between them.

const counters = ['reads', 'writes', 'hits', 'misses', 'queries'];
const longestGap = 5000;

/** withRates gives rates to each cache node that answered both times, and did not restart meanwhile. */
export function withRates(before, after) {
  const ms = after.time - before?.time;
  return after.nodes.map((node) => {
    const was = ms <= longestGap && before.nodes.find(({ addr, started }) => addr === node.addr && started === node.started);
    if (!was || !answered(was) || !answered(node)) return node;
    const rates = Object.fromEntries(counters.map((name) => [name, ((node[name] - was[name]) * 1000) / ms]));
    return Object.values(rates).some((n) => n < 0) ? node : { ...node, rates };
  });
}

export const answered = (node) => node.role === 'cache' && node.state !== 'unreachable';

/** total adds up the rates of the nodes that have any, and is undefined if none has. */
export function total(nodes) {
  const known = nodes.filter((node) => node.rates);
  if (known.length > 0) return Object.fromEntries(counters.map((name) => [name, known.reduce((sum, { rates }) => sum + rates[name], 0)]));
}

export const hitRate = (rates) => rates?.hits / (rates?.hits + rates?.misses);
