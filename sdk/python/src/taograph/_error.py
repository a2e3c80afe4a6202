class TaographError(Exception):
    """A failed call. There is a subclass for each code. A write changed nothing, unless its code is outcome_unknown."""

    code = "internal"
    #: The index of the requirement that failed a batch.
    requirement: int | None = None
    #: The seconds that the server asks the caller to wait.
    retry_after: float | None = None
    #: For a write whose outcome is unknown: send it again with this request_id, and it takes effect once.
    request_id: str | None = None

    @property
    def message(self) -> str:
        return str(self)


class DeadlineExceededError(TaographError, TimeoutError):
    """The call's time ran out."""

    code = "deadline_exceeded"
