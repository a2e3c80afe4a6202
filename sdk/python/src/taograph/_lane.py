import asyncio
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from ._exchange import Exchange
from ._failure import TRANSIENT, NoReplyError, is_failure
from ._generated.table import TABLE
from ._json import Reply, with_after
from ._row import Row
from ._servers import Servers
from .errors import ForbiddenError, NotFoundError, TaographError, UnauthenticatedError

# A request takes no further call past this size.
_MAX_BYTES = 256 << 10
# While a request is under way, new calls wait for its reply, but only so many seconds.
_HOLD = 0.001


@dataclass(slots=True)
class _Request:
    waiting: int
    task: "asyncio.Task[None] | None" = None


@dataclass(slots=True)
class _Member:
    row: Row
    body: bytes
    after: Sequence[str]
    until: float
    outcome: "asyncio.Future[Reply | TaographError]"
    request: _Request | None = None
    exchange: Exchange | None = None

    def end(self, outcome: Reply | TaographError) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)

    def expire(self) -> None:
        # A request that has yet to connect will still carry this call, if another caller waits for it.
        others_wait = self.request is not None and self.request.waiting > 1
        sent = self.exchange is not None and (self.exchange.sent or others_wait)
        self.end(NoReplyError("no reply came" if sent else "it was waiting to be sent", sent))
        self.leave()

    def leave(self) -> None:
        """Stop the request, and so the server, once nobody waits for its reply."""
        request, self.request = self.request, None
        if not request:
            return
        request.waiting -= 1
        if request.waiting == 0 and request.task:
            request.task.cancel()
            if self.exchange:
                self.exchange.abandoned = True


class Lane:
    """Gathers calls of one sort into batches, and bounds how many requests are under way."""

    def __init__(self, servers: Servers, max_calls: int, max_requests: float) -> None:
        self._servers = servers
        self._loop = servers.loop
        self._max_calls = max_calls
        self._max_requests = max_requests
        self._queue: deque[_Member] = deque()
        self._requests: set[asyncio.Task[None]] = set()
        self._soon = False
        self._held: asyncio.TimerHandle | None = None

    async def send(self, row: Row, body: bytes, after: Sequence[str], until: float) -> Reply | TaographError:
        """Make one attempt at a call, which ends by until on the loop's clock."""
        member = _Member(row, body, after, until, self._loop.create_future())
        self._queue.append(member)
        if not self._requests or self._max_calls == 1:
            self._flush_soon()
        elif not self._held:
            self._held = self._loop.call_later(_HOLD, self._flush)
        timer = self._loop.call_at(until, member.expire) if until < math.inf else None
        try:
            return await member.outcome
        finally:
            if timer:
                timer.cancel()
            member.leave()

    def _flush_soon(self) -> None:
        """Flush once the callers that are ready to run have done so."""
        if not self._soon:
            self._soon = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        if self._held:
            self._held.cancel()
        self._soon, self._held = False, None
        while len(self._requests) < self._max_requests and (members := self._take()):
            request = _Request(len(members))
            for member in members:
                member.request = request
            request.task = self._loop.create_task(self._run(members))
            request.task.add_done_callback(self._ended)
            self._requests.add(request.task)

    def _ended(self, task: "asyncio.Task[None]") -> None:
        self._requests.discard(task)
        if self._queue:
            self._flush_soon()

    def _take(self) -> list[_Member]:
        members: list[_Member] = []
        size = 0
        while self._queue and len(members) < self._max_calls and (not members or size + len(self._queue[0].body) <= _MAX_BYTES):
            member = self._queue.popleft()
            if not member.outcome.done():
                members.append(member)
                size += len(member.body)
        return members

    async def _run(self, members: list[_Member]) -> None:
        members = [member for member in members if not member.outcome.done()]
        if not members:
            return
        try:
            again = [[member] for member in await self._exchange(members)]
        except TaographError as error:
            if len(members) == 1 or _is_common(error, members[0].row):
                for member in members:
                    member.end(error)
                return
            # One bad field or token refuses a whole batch, and none of it runs. Halving finds the calls at fault.
            again = [members[: len(members) // 2], members[len(members) // 2 :]]
        except Exception as error:  # which must not leave the callers waiting
            for member in members:
                member.end(NoReplyError(f"the client failed: {error!r}", member.exchange is not None and member.exchange.sent))
            return
        for member in members:
            member.exchange = None
        for part in again:
            await self._run(part)

    async def _exchange(self, members: list[_Member]) -> list[_Member]:
        """Return the calls that should be sent again, each alone."""
        after = list(dict.fromkeys(token for member in members for token in member.after))
        row, body = members[0].row, members[0].body
        if len(members) > 1:
            row = TABLE["batch"]
            body = b'{"calls":[%s]}' % b",".join([b'{"%s":%s}' % (member.row.name.encode(), member.body) for member in members])
        with Exchange(self._servers, row, max(member.until for member in members)) as exchange:
            for member in members:
                member.exchange = exchange
            reply = await exchange.call(with_after(body, after))
        if len(members) == 1:
            members[0].end(reply)
            return []
        results = reply.get("results")
        if not isinstance(results, list) or len(results) != len(members) or not all(isinstance(result, dict) for result in results):
            raise NoReplyError("the reply to a batch lacks its results", sent=True)
        again = []
        for member, result in zip(members, results, strict=True):
            if not is_failure(result):
                member.end(result)
            elif result["code"] == "too_large" and not member.row.writes:  # the others may have used up the room in the reply
                again.append(member)
            else:
                member.end(exchange.error(result))
        return again


def _is_common(error: TaographError, row: Row) -> bool:
    """Whether each call would have met this failure of its batch on its own too."""
    return isinstance(error, (*TRANSIENT, UnauthenticatedError, NotFoundError)) or (isinstance(error, ForbiddenError) and not row.writes)
