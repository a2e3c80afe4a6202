export interface ErrorDetails {
  cause?: unknown;
  code?: string | undefined;
  requirement?: number | undefined;
  retryAfter?: number | undefined;
  requestId?: string | undefined;
}

/** A failed call. There is a subclass for each code. A write changed nothing, unless its code is `outcome_unknown`. */
export class TaographError extends Error {
  override readonly name: string = "TaographError";
  readonly code: string;
  /** The index of the requirement that failed a batch. */
  readonly requirement: number | undefined;
  /** The milliseconds that the server asks the caller to wait. */
  readonly retryAfter: number | undefined;
  /** For a write whose outcome is unknown: send it again with this `request_id`, and it takes effect once. */
  readonly requestId: string | undefined;

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? {} : { cause: details.cause });
    this.code = details.code ?? "internal";
    this.requirement = details.requirement;
    this.retryAfter = details.retryAfter;
    this.requestId = details.requestId;
  }
}

/** The call's time ran out. */
export class DeadlineExceededError extends TaographError {
  override readonly name = "DeadlineExceededError";
  override readonly code = "deadline_exceeded";
}
