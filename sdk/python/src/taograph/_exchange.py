import asyncio
import math
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from . import _http
from ._failure import NoReplyError, error_of, is_failure
from ._json import Reply, decode
from ._row import Row
from ._servers import Servers
from ._values import Readable
from .errors import TaographError, UnavailableError

# Longer than the pause between the marks of a watch.
_PROBE_EVERY = 3
_FILE_CHUNK = 256 << 10

# What a proxy in front of the server means by a status. After a timeout of its own, or any of 500 or more, the outcome is unknown.
_PROXY_TIMEOUTS = (408, 499)
_PROXY_CODES = {401: "unauthenticated", 403: "forbidden", 413: "too_large", 429: "overloaded"}


class Exchange:
    """One request to the current server, and its reply. Leaving it early closes the connection, which has the server stop."""

    def __init__(self, servers: Servers, row: Row, until: float) -> None:
        self._servers = servers
        self._address = servers.current
        self._row = row
        self._until = until
        self._connection: _http.Connection | None = None
        self._reusable = False
        # Whether the server has answered, or has been found to fail.
        self._judged = False
        self._probing: asyncio.TimerHandle | None = None
        # Before Python 3.12, wait_for may swallow a cancellation.
        self.abandoned = False
        # Whether the server may have seen the request.
        self.sent = False

    def __enter__(self) -> "Exchange":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_probing()
        if not self._judged:
            self._servers.suspect(self._address)
        if self._connection:
            self._servers.release(self._address, self._connection, self._reusable)
            self._connection = None

    def abort(self, why: str) -> None:
        if self._connection:
            self._connection.abort(why)

    def _broken(self, why: str) -> NoReplyError:
        if self._servers.loop.time() < self._until:
            self._judged = True
            self._servers.failed(self._address)
        return NoReplyError(f"{'no reply from' if self.sent else 'cannot reach'} {self._address.text}: {why}", self.sent)

    @contextmanager
    def _network(self) -> Iterator[None]:
        try:
            yield
        except _http.ERRORS as error:
            why = "it closed the connection" if isinstance(error, EOFError) else str(error)
            if self.sent and not self._servers.reached and not isinstance(error, ConnectionAbortedError):
                why += ". Is that its HTTP address, and not the one for gRPC?"
            raise self._broken(why) from error

    def _start_probing(self) -> None:
        """Probe only while the server is being waited for, so that a slow reader is not taken for a frozen server."""

        def probed(alive: "asyncio.Task[bool]") -> None:
            if self._probing is not timer or alive.cancelled():
                return
            if alive.result():
                self._start_probing()
            else:
                self.abort("it has stopped answering")

        servers = self._servers
        if len(servers.addresses) > 1:
            timer = servers.loop.call_later(_PROBE_EVERY, lambda: servers.probe(self._address).add_done_callback(probed))
            self._probing = timer

    def _stop_probing(self) -> None:
        if self._probing:
            self._probing.cancel()
            self._probing = None

    async def _begin(self, query: str, headers: str, body: bytes) -> _http.Connection:
        servers = self._servers
        if servers.closed:
            raise NoReplyError("the client is closed", sent=False)
        with self._network():
            self._connection = await servers.take(self._address)
        left = 1000 * (self._until - servers.loop.time())
        if left <= 0 or self.abandoned:
            raise NoReplyError("it was not sent", sent=False)
        if left < 2**31:
            headers += f"Taograph-Timeout: {math.ceil(left)}ms\r\n"
        self._start_probing()
        path = ("/v1/" if self._row.is_global else servers.tenant_path) + self._row.name + query
        self.sent = True
        self._connection.write(self._address.head("POST", path, servers.authorization + headers) + body)
        return self._connection

    async def _head(self, connection: _http.Connection) -> _http.Head:
        """Return that of a reply whose status is 200."""
        with self._network():
            head = await connection.read_head()
        self._judged = self._servers.reached = True
        if head.status == 200:
            return head
        with self._network():
            text = await connection.read_body(head)
        self._reusable = head.keeps_open
        json = decode(text)
        foreign = f"the status {head.status} is not a taograph server's: {text[:200]!r}"
        if json and is_failure(json):
            error = self.error(json)
        elif head.status >= 500 or head.status in _PROXY_TIMEOUTS:
            error = self._broken(foreign)
        else:
            error = self.error({"code": _PROXY_CODES.get(head.status, "internal"), "message": f"{self._address.text}: {foreign}"})
        if head.headers.get("retry-after", "").isdecimal():
            error.retry_after = int(head.headers["retry-after"]) or None
        raise error

    def error(self, failure: Reply) -> TaographError:
        """Return the error for a failure in the reply."""
        error = error_of(failure)
        if isinstance(error, UnavailableError):
            self._servers.failed(self._address)
        return error

    def _object(self, text: bytes) -> Reply:
        json = decode(text)
        if json is None:
            raise self._broken(f"it sent what is not a taograph server's JSON: {text[:200]!r}")
        return json

    async def _reply(self, connection: _http.Connection) -> Reply:
        head = await self._head(connection)
        with self._network():
            text = await connection.read_body(head)
        self._reusable = head.keeps_open
        return self._object(text)

    async def call(self, body: bytes) -> Reply:
        return await self._reply(await self._begin("", f"Content-Length: {len(body)}\r\n", body))

    async def upload(self, query: str, file: Readable) -> Reply:
        connection = await self._begin(query, "Transfer-Encoding: chunked\r\n", b"")

        async def send() -> None:
            while data := await asyncio.to_thread(file.read, _FILE_CHUNK):
                await connection.write_chunk(data)
            await connection.write_chunk(b"")

        # A refusal may come at any point of the file.
        sending = asyncio.create_task(send())
        replying = asyncio.create_task(self._reply(connection))
        try:
            await asyncio.wait([sending, replying], return_when=asyncio.FIRST_COMPLETED)
            if sending.done():
                sending.result()
            return await replying
        finally:
            self._reusable = False
            sending.cancel()
            replying.cancel()

    async def download(self, body: bytes, headers: str = "") -> tuple[_http.Head, AsyncGenerator[bytes, None]]:
        connection = await self._begin("", f"{headers}Content-Length: {len(body)}\r\n", body)
        head = await self._head(connection)

        async def chunks() -> AsyncGenerator[bytes, None]:
            with self._network():
                async for chunk in connection.chunks(head):
                    self._stop_probing()
                    yield chunk
                    self._start_probing()

        return head, chunks()

    async def lines(self, body: bytes, silence: float = math.inf) -> AsyncGenerator[list[Reply], None]:
        """Yield the lines of the reply, as many as have come. Its end is a failure, since the reader stops at a whole reply's last line."""
        with self.limited(silence, f"silence for {silence} s"):
            _, chunks = await self.download(body, "Accept: application/x-ndjson\r\n")
        begun: list[bytes] = []
        while True:
            with self.limited(silence, f"silence for {silence} s"):
                chunk = await anext(chunks, None)
            if chunk is None:
                raise self._broken("its reply ended too soon")
            *whole, rest = chunk.split(b"\n")
            if whole:
                whole[0] = b"".join([*begun, whole[0]])
                begun = []
                lines = [self._object(line) for line in whole]
                failure = lines.pop() if is_failure(lines[-1]) else None
                if lines:
                    yield lines
                if failure:
                    raise self.error(failure)
            begun.append(rest)

    @contextmanager
    def limited(self, seconds: float, why: str) -> Iterator[None]:
        """Break the connection if the block takes longer."""
        timer = self._servers.loop.call_later(seconds, self.abort, why) if seconds < math.inf else None
        try:
            yield
        finally:
            if timer:
                timer.cancel()
