import asyncio
import math
import os
import ssl
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from ._lane import Lane
from ._prepare import Timeout, seconds
from ._row import Row
from ._servers import Servers, authorization, parse_addresses
from .errors import InvalidArgumentError

_MAX_GATHERED = 500


class Shared:
    """What a client shares with its sessions."""

    def __init__(
        self,
        addresses: str | Sequence[str],
        key: str | None,
        tenant: str,
        user: str | None,
        timeout: Timeout,
        retry_for: float | timedelta,
        tls: ssl.SSLContext | None,
    ) -> None:
        if not isinstance(tenant, str):
            raise InvalidArgumentError('tenant must be a name, such as "default"')
        self.tenant = tenant
        self.retry_for = seconds("retry_for", retry_for)
        self._timeout = math.inf if timeout is None else seconds("timeout", timeout)
        self._addresses = parse_addresses(addresses, tls)
        self._authorization = authorization((key or "").strip(), user)
        self._servers: Servers | None = None
        self._lanes: dict[str, Lane] = {}
        self._pid = 0

    def __del__(self) -> None:
        # A program that makes a client for each request would otherwise run out of sockets.
        with suppress(AttributeError, RuntimeError):  # it was never made whole, or its loop has been closed
            if self._servers and self._pid == os.getpid():
                self._servers.loop.call_soon_threadsafe(self._servers.close)

    def servers(self) -> Servers:
        """Return the connections. They belong to a loop, so they start afresh in the next asyncio.run, and after a fork."""
        old = self._servers
        if old and old.loop is asyncio.get_running_loop():
            return old
        if old and old.loop.is_running() and self._pid == os.getpid():
            raise RuntimeError("an AsyncClient serves one event loop at a time: make one for each")
        servers = Servers(self._addresses, self.tenant, self._authorization)
        servers.closed = old is not None and old.closed
        self._servers, self._pid = servers, os.getpid()
        # A cached read should wait for neither the database nor a commit, so each sort has a lane.
        self._lanes = {
            "read": Lane(servers, _MAX_GATHERED, 32),
            "strong": Lane(servers, _MAX_GATHERED, 8),
            "write": Lane(servers, _MAX_GATHERED, 8),
            "alone": Lane(servers, 1, 64),
            "long": Lane(servers, 1, math.inf),
        }
        return servers

    def lane_of(self, row: Row, strong: bool) -> Lane:
        if row.travel != "gathered":
            return self._lanes[row.travel]
        return self._lanes["write" if row.writes else "strong" if strong else "read"]

    def timeout_of(self, row: Row, timeout: Timeout) -> float:
        if timeout is not None:
            return seconds("timeout", timeout)
        return math.inf if row.travel == "long" else self._timeout

    async def close(self) -> None:
        self.servers().close()
        await asyncio.sleep(0)  # in which the loop closes the sockets
