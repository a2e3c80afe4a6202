import { TaographError } from "./error";
import { errorClasses } from "./generated/table";

/** The JSON of an error. */
export interface Failure {
  code: string;
  message: string;
  requirement?: number;
  retry_after_seconds?: number;
}

/** An attempt that no server answered. Unless it was `sent`, none has seen it. */
export class NoReply extends Error {
  retryAfter: number | undefined;

  constructor(
    message: string,
    readonly sent: boolean,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function isFailure(json: unknown): json is Failure {
  const failure = json as Partial<Failure> | null | undefined;
  return typeof failure?.code === "string" && typeof failure.message === "string";
}

export function errorOf(failure: Failure, seconds = failure.retry_after_seconds): TaographError {
  const retryAfter = seconds === undefined ? undefined : 1000 * seconds;
  const Class = errorClasses.get(failure.code) ?? TaographError;
  return new Class(failure.message, { code: failure.code, requirement: failure.requirement, retryAfter });
}

/** Whether the same call may well succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof NoReply || hasCode(error, "unavailable", "overloaded", "outcome_unknown");
}

/** Whether the server judged the write itself, which it does only if its request id is new. */
export function isVerdict(error: unknown): boolean {
  return hasCode(error, "conflict", "not_found", "invalid_argument", "too_large");
}

export function hasCode(error: unknown, ...codes: string[]): error is TaographError {
  return error instanceof TaographError && codes.includes(error.code);
}
