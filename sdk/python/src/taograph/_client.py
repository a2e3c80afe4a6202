import ssl
import sys
from collections.abc import Sequence
from datetime import timedelta

from ._generated.async_calls import AsyncCalls
from ._generated.calls import Calls
from ._shared import Shared
from ._state import State
from ._token import merge_tokens


class Session(Calls):
    """The calls, with a token of their own. Its reads show its writes, on any server."""

    def session(self, token: str | None = None) -> "Session":
        """Return a session that shares these connections. Its reads show the writes made here so far, and those of token.

        What it writes, and a token that turns out to be lost, affect it alone.
        """
        return Session(self._state.session(token))


class AsyncSession(AsyncCalls):
    """Session, for asyncio."""

    def session(self, token: str | None = None) -> "AsyncSession":
        """Return a session that shares these connections, as Session.session does."""
        return AsyncSession(self._state.session(token))


class _Configured:
    def __init__(
        self,
        addresses: str | Sequence[str] = "http://127.0.0.1:7420",
        *,
        key: str | None = None,
        tenant: str = "default",
        user: str | None = None,
        token: str | None = None,
        timeout: float | timedelta | None = 30,
        retry_for: float | timedelta = 10,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        """Make a client, which connects on first use.

        :param addresses: the URL of a server's HTTP address, or several, in a list or with commas between them
        :param key: is sent with every call, once the store has keys
        :param user: whom the catalogue's audit trail names
        :param token: another client's token, whose writes this one's reads then show too
        :param timeout: seconds for each call with its retries, or None for no limit
        :param retry_for: seconds for which a call is tried again, from its first failure
        :param tls: the authorities to trust and any certificate of the client, in place of Python's defaults
        """
        self._state = State(Shared(addresses, key, tenant, user, timeout, retry_for, tls), merge_tokens("", token or ""))


class Client(_Configured, Session):
    """A client of a server, or of any of several. Share one between threads: it gathers their calls into one request."""

    def close(self) -> None:
        """End the connections, and the calls under way."""
        if not sys.is_finalizing():
            self._run(self._state.shared.close())

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Configured, AsyncSession):
    """Client, for asyncio. Share one between the tasks of a loop: it gathers their calls into one request."""

    async def close(self) -> None:
        """End the connections, and the calls under way."""
        await self._state.shared.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
