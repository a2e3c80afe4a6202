import asyncio
import base64
import json
import re
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from . import _http
from .errors import InvalidArgumentError

# Well within the two minutes for which a server keeps an idle connection.
_IDLE_TIMEOUT = 30
_PROBE_TIMEOUT = 3


@dataclass(frozen=True, slots=True, eq=False)
class Address:
    # For messages.
    text: str
    host: str
    port: int
    tls: ssl.SSLContext | None
    prefix: str
    host_header: str

    def head(self, method: str, path: str, headers: str) -> bytes:
        return f"{method} {self.prefix}{path} HTTP/1.1\r\nHost: {self.host_header}\r\n{headers}\r\n".encode()


def parse_addresses(addresses: str | Sequence[str], tls: ssl.SSLContext | None) -> list[Address]:
    texts = addresses.split(",") if isinstance(addresses, str) else addresses
    if not texts:
        raise InvalidArgumentError("the list of addresses is empty")
    return [_parse_address(text.strip(), tls) for text in texts]


def _parse_address(text: str, tls: ssl.SSLContext | None) -> Address:
    if "@" in text:
        raise InvalidArgumentError("an address may not hold a user or a password: give the argument key")
    not_url = InvalidArgumentError(f"the address {json.dumps(text)} is not a URL such as http://127.0.0.1:7420")
    try:
        url = urlsplit(text)
        port = url.port
    except ValueError:
        raise not_url from None
    if url.scheme not in ("http", "https") or not url.hostname or url.query or url.fragment or not re.fullmatch("[!-~]+", text):
        raise not_url
    origin = f"{url.scheme}://{url.netloc}"
    if url.scheme == "https":
        return Address(origin, url.hostname, port or 443, tls or ssl.create_default_context(), url.path.rstrip("/"), url.netloc)
    if tls:
        raise InvalidArgumentError(f"the argument tls is given, but {origin} does not start with https://")
    return Address(origin, url.hostname, port or 80, None, url.path.rstrip("/"), url.netloc)


def authorization(key: str, user: str | None) -> str:
    """Return the header's line, if there is to be one."""
    if not re.fullmatch("[!-~]*", key):
        raise InvalidArgumentError("the key holds a space, or a character that no key has")
    if user and ":" in user:
        raise InvalidArgumentError("the user may not hold a colon")
    if user:
        return f"Authorization: Basic {base64.b64encode(f'{user}:{key}'.encode()).decode()}\r\n"
    return f"Authorization: Bearer {key}\r\n" if key else ""


class Servers:
    """The connections of a client on one event loop. It uses one address until that fails."""

    def __init__(self, addresses: list[Address], tenant: str, authorization: str) -> None:
        self.loop = asyncio.get_running_loop()
        self.addresses = addresses
        self.current = addresses[0]
        self.tenant_path = f"/v1/tenants/{quote(tenant, safe='')}/"
        self.authorization = authorization
        # Whether any has ever answered.
        self.reached = False
        self.closed = False
        self._idle: dict[Address, list[_http.Connection]] = {address: [] for address in addresses}
        self._busy: set[_http.Connection] = set()
        self._sweep: asyncio.TimerHandle | None = None
        self._probes: dict[Address, tuple[float, asyncio.Task[bool]]] = {}

    def failed(self, address: Address) -> None:
        """Turn to the next address, unless another call has already done so."""
        if address is self.current:
            self.current = self.addresses[(self.addresses.index(address) + 1) % len(self.addresses)]

    async def take(self, address: Address) -> _http.Connection:
        idle = self._idle[address]
        while idle and not self._is_fresh(idle[-1]):
            idle.pop().abort()
        connection = idle.pop() if idle else await _http.Connection.open(address.host, address.port, address.tls)
        if self.closed:
            connection.abort()
            raise OSError("the client is closed")
        self._busy.add(connection)
        return connection

    def release(self, address: Address, connection: _http.Connection, reusable: bool) -> None:
        self._busy.discard(connection)
        if not reusable or self.closed:
            connection.abort()
            return
        connection.idle_since = self.loop.time()
        self._idle[address].append(connection)
        self._sweep = self._sweep or self.loop.call_later(_IDLE_TIMEOUT, self._close_idle)

    def _is_fresh(self, connection: _http.Connection) -> bool:
        return connection.is_open() and self.loop.time() - connection.idle_since < _IDLE_TIMEOUT

    def _close_idle(self) -> None:
        for idle in self._idle.values():
            while idle and not self._is_fresh(idle[0]):
                idle.pop(0).abort()
        self._sweep = self.loop.call_later(_IDLE_TIMEOUT, self._close_idle) if any(self._idle.values()) else None

    def suspect(self, address: Address) -> None:
        """Probe a server that a caller has given up on. Callers with short timeouts would otherwise never leave a frozen one."""
        if len(self.addresses) > 1 and not self.loop.is_closed():
            # Not at once: a loop that is shutting down cancels its callers, and would complain of a new task.
            self.loop.call_later(0.25, lambda: self.closed or self.probe(address))

    def probe(self, address: Address) -> "asyncio.Task[bool]":
        """Tell a slow server from one that is frozen or cut off, and turn away from the second. Any reply will do."""
        at, alive = self._probes.get(address, (0, None))
        if not alive or (alive.done() and self.loop.time() - at >= _PROBE_TIMEOUT):
            alive = self.loop.create_task(self._is_alive(address))
            self._probes[address] = self.loop.time(), alive
        return alive

    async def _is_alive(self, address: Address) -> bool:
        connection = None
        try:
            connection = await _http.Connection.open(address.host, address.port, address.tls)
            connection.write(address.head("GET", "/healthz", ""))
            await asyncio.wait_for(connection.read_head(), _PROBE_TIMEOUT)
        except _http.ERRORS:
            self.failed(address)
            return False
        finally:
            if connection:
                connection.abort()
        return True

    def close(self) -> None:
        self.closed = True
        for pending in (self._sweep, *(alive for _, alive in self._probes.values())):
            if pending:
                pending.cancel()
        for connection in self._busy.union(*self._idle.values()):
            connection.abort("the client is closed")
