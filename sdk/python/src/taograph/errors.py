# Code generated from the table in internal/calls. DO NOT EDIT.
"""An exception for each code."""

from ._error import DeadlineExceededError, TaographError

__all__ = [
    "ConflictError",
    "CorruptError",
    "DeadlineExceededError",
    "ForbiddenError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "OutcomeUnknownError",
    "OverloadedError",
    "StorageFullError",
    "TaographError",
    "TokenLostError",
    "TooLargeError",
    "UnauthenticatedError",
    "UnavailableError",
]


class ConflictError(TaographError):
    code = "conflict"


class CorruptError(TaographError):
    code = "corrupt"


class ForbiddenError(TaographError):
    code = "forbidden"


class InternalError(TaographError):
    code = "internal"


class InvalidArgumentError(TaographError):
    code = "invalid_argument"


class NotFoundError(TaographError):
    code = "not_found"


class OutcomeUnknownError(TaographError):
    code = "outcome_unknown"


class OverloadedError(TaographError):
    code = "overloaded"


class StorageFullError(TaographError):
    code = "storage_full"


class TokenLostError(TaographError):
    code = "token_lost"


class TooLargeError(TaographError):
    code = "too_large"


class UnauthenticatedError(TaographError):
    code = "unauthenticated"


class UnavailableError(TaographError):
    code = "unavailable"
