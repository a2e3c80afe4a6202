import asyncio
import copy
import math
import random

from ._failure import TRANSIENT, VERDICTS, NoReplyError
from ._servers import Servers
from .errors import DeadlineExceededError, OutcomeUnknownError, TaographError, UnavailableError

_FIRST_PAUSE = 0.025
_LONGEST_PAUSE = 1
# A loop may run a timer early, by the resolution of its clock.
_EARLY = 0.001


class Retries:
    """Decides, after each failure of one call, whether to try again, and what its caller is told if not."""

    def __init__(self, servers: Servers, timeout: float, retry_for: float, writes: bool = False, request_id: str | None = None) -> None:
        self._servers = servers
        self._timeout = timeout
        # When the caller stops waiting, on the loop's clock.
        self.until = servers.loop.time() + timeout
        self._writes = writes
        self._request_id = request_id
        # Whether the write may have happened.
        self._doubt = False
        self.start_afresh(retry_for)

    def start_afresh(self, retry_for: float) -> None:
        self._retry_for = retry_for
        self._failures = 0
        self._give_up = math.inf
        self._last: TaographError | None = None

    def left(self) -> float:
        return self.until - self._servers.loop.time()

    def check_deadline(self) -> None:
        if self.left() <= _EARLY:
            last = f": {self._last}" if self._last else ""
            raise self._explain(DeadlineExceededError(f"the call took longer than its timeout of {self._timeout:g} s{last}")) from None

    async def after(self, error: TaographError, final: bool = False) -> None:
        """Return when it is time to try again, or raise. final says that the call cannot start again."""
        if self._writes and (error.sent if isinstance(error, NoReplyError) else isinstance(error, OutcomeUnknownError)):
            self._doubt = True
        if isinstance(error, TRANSIENT):
            self.check_deadline()
        self._last = error
        pause = None if final else self._pause(error)
        if pause is None:
            raise self._explain(error) from error.__cause__
        await asyncio.sleep(min(pause, self.left()))
        self.check_deadline()

    def _pause(self, error: TaographError) -> float | None:
        servers = self._servers
        now = servers.loop.time()
        self._give_up = min(self._give_up, now + self._retry_for)
        self._failures += 1
        # Each address gets its turn before the pauses begin.
        rounds = self._failures - len(servers.addresses)
        # A client that has never been answered most likely has a wrong address.
        hopeless = servers.closed or (rounds >= 0 and not servers.reached)
        if not isinstance(error, TRANSIENT) or hopeless or (self._doubt and not self._request_id):
            return None
        if asked := error.retry_after:
            return asked + _FIRST_PAUSE * random.random() if now + asked < min(self._give_up, self.until) else None
        if rounds < 0:
            return 0
        pause: float = min(_FIRST_PAUSE * 2 ** min(rounds, 10), _LONGEST_PAUSE) * random.uniform(0.5, 1)
        return pause if now + pause < self._give_up else None

    def leaves_doubt(self, error: TaographError) -> bool:
        """Whether a write that failed so may have happened."""
        return isinstance(error, OutcomeUnknownError) or (self._doubt and not isinstance(error, VERDICTS))

    def _explain(self, error: TaographError) -> TaographError:
        """Return the error for the caller. No code but outcome_unknown may hide a write that happened."""
        told: TaographError
        if self.leaves_doubt(error):
            prefix = "" if isinstance(error, OutcomeUnknownError) else "the write may or may not have happened: "
            told = OutcomeUnknownError(f"{prefix}{error}")
            told.request_id = self._request_id
        elif isinstance(error, NoReplyError):
            told = UnavailableError(str(error))
            told.retry_after = error.retry_after
        else:
            told = copy.copy(error)  # the calls of a batch share one, and each needs its own traceback
        return told
