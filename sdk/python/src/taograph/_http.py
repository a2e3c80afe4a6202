"""As much of HTTP/1.1 as the calls need. The standard library has no client for asyncio."""

import asyncio
import socket
import ssl
from collections.abc import AsyncGenerator
from dataclasses import dataclass

_CONNECT_TIMEOUT = 3
_READ_BYTES = 256 << 10

# What a connection that breaks, or a peer that does not speak HTTP, may raise.
ERRORS = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, asyncio.TimeoutError)


@dataclass(slots=True)
class Head:
    status: int
    # By their names in lower case.
    headers: dict[str, str]
    keeps_open: bool


class _Protocol(asyncio.StreamReaderProtocol):
    """Takes the place of a StreamWriter, whose finaliser would, in a forked child, unhook the parent's socket."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        super().__init__(reader)
        self.writable = asyncio.Event()
        self.writable.set()

    def pause_writing(self) -> None:
        self.writable.clear()

    def resume_writing(self) -> None:
        self.writable.set()


class Connection:
    """Carries one request at a time."""

    def __init__(self, transport: asyncio.Transport, protocol: _Protocol, reader: asyncio.StreamReader) -> None:
        self._transport = transport
        self._protocol = protocol
        self._reader = reader
        self.idle_since = 0.0

    @staticmethod
    async def open(host: str, port: int, tls: ssl.SSLContext | None) -> "Connection":
        reader = asyncio.StreamReader(_READ_BYTES)
        opening = asyncio.get_running_loop().create_connection(lambda: _Protocol(reader), host, port, ssl=tls)
        try:
            transport, protocol = await asyncio.wait_for(opening, _CONNECT_TIMEOUT)
        except asyncio.TimeoutError:
            raise OSError(f"no connection within {_CONNECT_TIMEOUT} s") from None
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        return Connection(transport, protocol, reader)

    def is_open(self) -> bool:
        return not self._reader.at_eof() and not self._transport.is_closing()

    def abort(self, why: str = "the connection was closed") -> None:
        self._reader.set_exception(ConnectionAbortedError(why))
        self._transport.abort()

    def write(self, data: bytes) -> None:
        self._transport.write(data)

    async def write_chunk(self, data: bytes) -> None:
        """Send a part of a body of unknown length. An empty one is its end."""
        await self._protocol.writable.wait()
        if self.is_open():
            self._transport.write(b"%x\r\n%s\r\n" % (len(data), data))

    async def read_head(self) -> Head:
        first, *lines = (await self._reader.readuntil(b"\r\n\r\n"))[:-4].decode("latin-1").split("\r\n")
        if not first.startswith("HTTP/1."):
            raise ValueError("it does not speak HTTP/1")
        status = int(first[9:12])
        if status < 200:
            return await self.read_head()
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        delimited = "content-length" in headers or "transfer-encoding" in headers
        return Head(status, headers, first.startswith("HTTP/1.1") and delimited and headers.get("connection", "").lower() != "close")

    async def read_body(self, head: Head) -> bytes:
        if "content-length" in head.headers:
            return await self._reader.readexactly(int(head.headers["content-length"]))
        return b"".join([chunk async for chunk in self.chunks(head)])

    async def chunks(self, head: Head) -> AsyncGenerator[bytes, None]:
        reader = self._reader
        if "transfer-encoding" in head.headers:
            while size := int((await reader.readuntil(b"\r\n")).partition(b";")[0], 16):
                yield await reader.readexactly(size)
                await reader.readexactly(2)
            while await reader.readuntil(b"\r\n") != b"\r\n":  # trailers
                pass
        elif "content-length" in head.headers:
            for left in range(int(head.headers["content-length"]), 0, -_READ_BYTES):
                yield await reader.readexactly(min(left, _READ_BYTES))
        else:
            while chunk := await reader.read(_READ_BYTES):
                yield chunk
