import asyncio
import io
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress

from ._exchange import Exchange
from ._failure import error_of, is_failure
from ._generated.table import TABLE
from ._json import Reply, encode, parse_time
from ._prepare import Prepared, Timeout, prepare
from ._retry import Retries
from ._row import Row
from ._shared import Shared
from ._token import merge_tokens
from ._values import Readable, Writable
from .errors import InvalidArgumentError, TaographError, TokenLostError

# A server marks every two quiet seconds of a watch.
_WATCH_SILENCE = 15
_RESUME_FOR = 30
_LATE = "the caller stopped waiting"


class State:
    """A session's token, and each form of call in terms of JSON. The streams yield several items at once."""

    def __init__(self, shared: Shared, token: str, parent: "State | None" = None) -> None:
        self.shared = shared
        self.token = token
        # The part of the token that was not given.
        self._written = ""
        self._parent = parent

    def session(self, token: str | None) -> "State":
        return State(self.shared, merge_tokens(self.token, token or ""), self)

    def _retries(self, row: Row, timeout: Timeout, writes: bool = False, request_id: str | None = None) -> Retries:
        retries = Retries(self.shared.servers(), self.shared.timeout_of(row, timeout), self.shared.retry_for, writes, request_id)
        retries.check_deadline()
        return retries

    async def call(self, row: Row, request: Mapping[str, object], timeout: Timeout) -> Reply:
        prepared = prepare(row, request)
        retries = self._retries(row, timeout, prepared.writes, prepared.request_id)
        lane = self.shared.lane_of(row, prepared.strong)
        while True:
            own = self.token if row.takes_after else ""
            reply = await lane.send(row, prepared.body, [own, *prepared.after] if own else prepared.after, retries.until)
            if not isinstance(reply, TaographError):
                self._note(row, request, reply)
                reply = _with_errors(reply, prepared, retries)
            if not isinstance(reply, TaographError):
                return reply
            if own and isinstance(reply, TokenLostError):
                await self._drop_if_lost(own, row.name == "batch" or bool(prepared.after), retries.left())
            await retries.after(reply)

    def _note(self, row: Row, request: Mapping[str, object], reply: Reply) -> None:
        if row.name == "tenant_delete" and request["name"] == self.shared.tenant:
            self.token = self._written = ""
        elif "token" in reply:
            given = self.token != self._written
            self._written = merge_tokens(self._written, reply["token"])
            self.token = merge_tokens(self.token, reply["token"]) if given else self._written

    async def _drop_if_lost(self, own: str, with_others: bool, timeout: float) -> None:
        """Report lost history once, and not in every later read. If the caller gave tokens too, a read without them tells."""
        if with_others:
            await self._check_token(timeout)
        elif self.token == own:
            self.token = self._written = "" if own == self._written else self._written
            if self._parent and self._parent.token:
                await self._parent._check_token(timeout)  # or each new session would start with it

    async def _check_token(self, timeout: float) -> None:
        with suppress(TaographError):
            await self.call(TABLE["object_get"], {"id": "-", "after": None}, timeout)

    async def pages(
        self, row: Row, request: Mapping[str, object], items: str, cursor: str, timeout: Timeout
    ) -> AsyncGenerator[list[Reply], None]:
        while True:
            page = await self.call(row, request, timeout)
            yield page[items]
            if not page.get(cursor):
                return
            request = {**request, "cursor": page[cursor], "offset": None}

    def _exchange(self, row: Row, retries: Retries) -> Exchange:
        return Exchange(self.shared.servers(), row, retries.until)

    async def export(self, row: Row, request: Mapping[str, object], timeout: Timeout) -> AsyncGenerator[list[Reply], None]:
        body = encode(request)
        retries = self._retries(row, timeout)
        begun = False
        while True:
            try:
                with self._exchange(row, retries) as exchange, exchange.limited(retries.left(), _LATE):
                    async for lines in exchange.lines(body):
                        if "done" in lines[-1]:
                            yield lines[:-1]
                            return
                        begun = True
                        yield lines
            except TaographError as error:
                await retries.after(error, final=begun)

    async def watch(self, row: Row, request: Mapping[str, object], timeout: Timeout) -> AsyncGenerator[list[Reply], None]:
        rest = dict(request)
        retries = self._retries(row, timeout)
        began = None
        while True:
            try:
                with self._exchange(row, retries) as exchange, exchange.limited(retries.left(), _LATE):
                    async for commits in exchange.lines(encode(rest), _WATCH_SILENCE):
                        began = began or parse_time(commits[0]["time"])
                        for commit in commits:
                            # The names that were given are from after any earlier rename.
                            if rest["types"] and parse_time(commit["time"]) > began:
                                rest["types"] = _renamed(rest["types"], commit["changes"])
                        rest["after"] = commits[-1]["token"]
                        retries.start_afresh(max(_RESUME_FOR, self.shared.retry_for))
                        yield commits
            except TaographError as error:
                await retries.after(error)

    async def download(self, row: Row, file: Writable, timeout: Timeout) -> str:
        _check_file(file, "write", "wb")
        retries = self._retries(row, timeout)
        begun = False
        while True:
            try:
                with self._exchange(row, retries) as exchange, exchange.limited(retries.left(), _LATE):
                    head, chunks = await exchange.download(b"")
                    async for chunk in chunks:
                        begun = True
                        await asyncio.to_thread(file.write, chunk)
                    return head.headers["taograph-token"]
            except TaographError as error:
                await retries.after(error, final=begun)

    async def upload(self, row: Row, file: Readable, replace: bool, timeout: Timeout) -> Reply:
        _check_file(file, "read", "rb")
        retries = self._retries(row, timeout, writes=True)
        while True:
            exchange = self._exchange(row, retries)
            try:
                with exchange, exchange.limited(retries.left(), _LATE):
                    return await exchange.upload("?replace=true" if replace else "", file)
            except TaographError as error:
                await retries.after(error, final=exchange.sent)  # a file that has been read from cannot be sent again


def _with_errors(reply: Reply, prepared: Prepared, retries: Retries) -> Reply | TaographError:
    """Put an error in the place of each call of a batch that failed. A write in doubt fails it all: only the whole can be repeated."""
    for i, writes in enumerate(prepared.members):
        if is_failure(reply["results"][i]):
            error = reply["results"][i] = error_of(reply["results"][i])
            if writes and prepared.request_id and retries.leaves_doubt(error):
                return error
    return reply


def _check_file(file: object, method: str, mode: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise InvalidArgumentError(f'the file must be open in binary mode, as by open(name, "{mode}")')


def _renamed(names: object, changes: list[Reply]) -> object:
    for change in changes:
        if "new_name" in change and isinstance(names, Sequence):
            names = [change["new_name"] if name == change["type"] else name for name in names]
    return names
