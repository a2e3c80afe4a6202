/** memo keeps what an async function gave for the same arguments, but not its failures. */
export function memo(load) {
  const kept = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!kept.has(key)) {
      kept.set(key, load(...args));
      kept.get(key).catch(() => kept.delete(key));
    }
    return kept.get(key);
  };
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const patience = 10_000;

/** poll runs step every so many milliseconds, one at a time and only while the tab is in view. */
export async function poll(every, signal, step, failed) {
  while (!signal.aborted) {
    const next = pause(every);
    try {
      if (!document.hidden) await step(within(patience, signal));
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
    await next;
  }
}

/** within is a signal that also ends after so many milliseconds. */
export const within = (ms, signal) => AbortSignal.any([signal, AbortSignal.timeout(ms)]);
