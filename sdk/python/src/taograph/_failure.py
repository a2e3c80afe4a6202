from ._generated.table import ERROR_CLASSES
from ._json import Reply
from .errors import (
    ConflictError,
    InvalidArgumentError,
    NotFoundError,
    OutcomeUnknownError,
    OverloadedError,
    TaographError,
    TooLargeError,
    UnavailableError,
)


class NoReplyError(TaographError):
    """An attempt that no server answered. Unless it was sent, none has seen it. It never reaches a caller."""

    def __init__(self, message: str, sent: bool) -> None:
        super().__init__(message)
        self.sent = sent


# After these, the same call may well succeed later.
TRANSIENT = (NoReplyError, UnavailableError, OverloadedError, OutcomeUnknownError)

# With these the server has judged the write itself, which it does only if its request id is new.
VERDICTS = (ConflictError, NotFoundError, InvalidArgumentError, TooLargeError)


def is_failure(json: Reply) -> bool:
    return "code" in json and isinstance(json["code"], str) and isinstance(json.get("message"), str)


def error_of(failure: Reply) -> TaographError:
    error = ERROR_CLASSES.get(failure["code"], TaographError)(failure["message"])
    error.code = failure["code"]
    error.requirement = failure.get("requirement")
    error.retry_after = failure.get("retry_after_seconds")
    return error
