// Code generated from the table in internal/calls. DO NOT EDIT.

import { TaographError } from "../error";

export class ConflictError extends TaographError {
  override readonly name = "ConflictError";
  override readonly code = "conflict";
}

export class CorruptError extends TaographError {
  override readonly name = "CorruptError";
  override readonly code = "corrupt";
}

export class ForbiddenError extends TaographError {
  override readonly name = "ForbiddenError";
  override readonly code = "forbidden";
}

export class InternalError extends TaographError {
  override readonly name = "InternalError";
  override readonly code = "internal";
}

export class InvalidArgumentError extends TaographError {
  override readonly name = "InvalidArgumentError";
  override readonly code = "invalid_argument";
}

export class NotFoundError extends TaographError {
  override readonly name = "NotFoundError";
  override readonly code = "not_found";
}

export class OutcomeUnknownError extends TaographError {
  override readonly name = "OutcomeUnknownError";
  override readonly code = "outcome_unknown";
}

export class OverloadedError extends TaographError {
  override readonly name = "OverloadedError";
  override readonly code = "overloaded";
}

export class StorageFullError extends TaographError {
  override readonly name = "StorageFullError";
  override readonly code = "storage_full";
}

export class TokenLostError extends TaographError {
  override readonly name = "TokenLostError";
  override readonly code = "token_lost";
}

export class TooLargeError extends TaographError {
  override readonly name = "TooLargeError";
  override readonly code = "too_large";
}

export class UnauthenticatedError extends TaographError {
  override readonly name = "UnauthenticatedError";
  override readonly code = "unauthenticated";
}

export class UnavailableError extends TaographError {
  override readonly name = "UnavailableError";
  override readonly code = "unavailable";
}
