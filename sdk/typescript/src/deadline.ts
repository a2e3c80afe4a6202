import { DeadlineExceededError } from "./error";
import { InvalidArgumentError } from "./generated/errors";

// setTimeout takes no more.
const longestTimer = 2 ** 31 - 1;

// Calls often share a signal, and Node warns of one that has over ten listeners.
const watchers = new WeakMap<AbortSignal, Set<Deadline>>();

function watchersOf(signal: AbortSignal): Set<Deadline> {
  const known = watchers.get(signal);
  if (known) {
    return known;
  }
  if (typeof signal.addEventListener !== "function") {
    throw new InvalidArgumentError("signal must be an AbortSignal, such as controller.signal");
  }
  const deadlines = new Set<Deadline>();
  watchers.set(signal, deadlines);
  signal.addEventListener("abort", () => deadlines.forEach((deadline) => deadline.end()), { once: true });
  return deadlines;
}

export function milliseconds(name: string, value: number): number {
  if (typeof value !== "number" || Number.isNaN(value)) {
    throw new InvalidArgumentError(`${name} must be a number of milliseconds`);
  }
  return value;
}

/** The end of one caller's wait, by its timeout or its signal. It must be closed. */
export class Deadline {
  readonly at: number;
  ended: boolean;
  /** Stops whatever the call is waiting for. */
  onEnd: (() => void) | undefined;
  readonly #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly timeout: number,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.at = performance.now() + milliseconds("timeout", timeout);
    this.ended = timeout <= 0 || signal?.aborted === true;
    if (signal) {
      watchersOf(signal).add(this);
    }
    if (timeout <= longestTimer) {
      this.#timer = setTimeout(() => this.end(), Math.max(timeout, 0));
    }
  }

  end(): void {
    this.ended = true;
    this.onEnd?.();
  }

  /** What the caller is told once it has ended. */
  reason(cause?: unknown): unknown {
    if (this.signal?.aborted) {
      return this.signal.reason;
    }
    const last = cause instanceof Error ? `: ${cause.message}` : "";
    return new DeadlineExceededError(`the call took longer than its timeout of ${this.timeout} ms${last}`, { cause });
  }

  /** Returns early if the deadline ends. */
  sleep(pause: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.min(pause, longestTimer));
      this.onEnd = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  close(): void {
    clearTimeout(this.#timer);
    if (this.signal) {
      watchers.get(this.signal)?.delete(this);
    }
  }
}
