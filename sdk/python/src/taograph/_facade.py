"""What the generated methods stand on."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextlib import aclosing
from typing import TypeVar

from . import _background
from ._json import Reply
from ._state import State

T = TypeVar("T")


class _Base:
    def __init__(self, state: State) -> None:
        self._state = state

    @property
    def token(self) -> str:
        """Covers every write so far, and is empty before the first. It is safe in a cookie or a URL."""
        return self._state.token


class Facade(_Base):
    def _run(self, work: Coroutine[None, None, T]) -> T:
        return _background.run(work)

    def _each(self, stream: AsyncGenerator[list[Reply], None], make: Callable[[Reply], T]) -> Generator[T, None, None]:
        async def more() -> list[Reply] | None:
            return await anext(stream, None)

        # The loop closes a stream that is dropped. To wait for that here could be to wait on the loop's own thread.
        while (items := _background.run(more())) is not None:
            yield from map(make, items)


class AsyncFacade(_Base):
    async def _each(self, stream: AsyncGenerator[list[Reply], None], make: Callable[[Reply], T]) -> AsyncGenerator[T, None]:
        async with aclosing(stream):
            async for items in stream:
                for item in items:
                    yield make(item)
