import type { Deadline } from "./deadline";
import { TaographError } from "./error";
import { hasCode, isTransient, isVerdict, NoReply } from "./failure";
import { OutcomeUnknownError, UnavailableError } from "./generated/errors";
import type { Servers } from "./servers";

const firstPause = 25;
const longestPause = 1_000;

/** What a call does, which decides whether it can be sent again. */
export interface Effect {
  writes: boolean;
  requestId?: string | undefined;
}

/** Decides, after each failure of one call, whether to try again, and what its caller is told if not. */
export class Retries {
  #failures = 0;
  #giveUp = Infinity;
  /** The failure after which the write may have happened. */
  #doubt: Error | undefined;
  #last: unknown;

  constructor(
    private readonly servers: Servers,
    private readonly deadline: Deadline,
    private readonly retryFor: number,
    private readonly effect: Effect,
  ) {}

  /** Returns when it is time to try again, or throws. */
  async after(error: unknown): Promise<void> {
    if (this.effect.writes && (error instanceof NoReply ? error.sent : hasCode(error, "outcome_unknown"))) {
      this.#doubt = error as Error;
    }
    if (!this.deadline.ended) {
      this.#last = error;
      const pause = this.#pause(error);
      if (pause === undefined) {
        throw this.#explain(error);
      }
      await this.deadline.sleep(pause);
    }
    if (this.deadline.ended) {
      throw this.#explain(this.deadline.reason(this.#last));
    }
  }

  #pause(error: unknown): number | undefined {
    const now = performance.now();
    this.#giveUp = Math.min(this.#giveUp, now + this.retryFor);
    // Each address gets its turn before the pauses begin.
    const rounds = ++this.#failures - this.servers.addresses.length;
    // A client that has never been answered most likely has a wrong address.
    const hopeless = this.servers.closed || (rounds >= 0 && !this.servers.reached);
    if (!isTransient(error) || hopeless || (this.#doubt && !this.effect.requestId)) {
      return undefined;
    }
    const asked = (error as TaographError | NoReply).retryAfter;
    if (asked !== undefined) {
      return now + asked < Math.min(this.#giveUp, this.deadline.at) ? asked + firstPause * Math.random() : undefined;
    }
    if (rounds < 0) {
      return 0;
    }
    const pause = Math.min(firstPause * 2 ** rounds, longestPause) * (0.5 + Math.random() / 2);
    return now + pause < this.#giveUp ? pause : undefined;
  }

  /** Whether a write that failed so may have happened. */
  leavesDoubt(error: unknown): boolean {
    return hasCode(error, "outcome_unknown") || (this.#doubt !== undefined && !isVerdict(error));
  }

  /** Returns the error for the caller. No code but `outcome_unknown` may hide a write that happened. */
  #explain(error: unknown): unknown {
    const { requestId } = this.effect;
    if (hasCode(error, "outcome_unknown")) {
      return new OutcomeUnknownError(error.message, { requestId });
    }
    if (this.#doubt && !isVerdict(error)) {
      const message = `the write may or may not have happened: ${error instanceof Error ? error.message : this.#doubt.message}`;
      return new OutcomeUnknownError(message, { cause: error, requestId });
    }
    if (error instanceof NoReply) {
      return new UnavailableError(error.message, { cause: error.cause, retryAfter: error.retryAfter });
    }
    // One that is made here has the caller in its stack, and is not shared with the other calls of a batch.
    return error instanceof TaographError ? new (error.constructor as typeof TaographError)(error.message, error) : error;
  }
}
