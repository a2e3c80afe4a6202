"""The blocking client runs its calls on one event loop, in a thread of its own. So the calls of many threads gather too."""

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from .errors import UnavailableError

P = ParamSpec("P")
T = TypeVar("T")

# New calls wait no longer than this for the threads that have just been answered.
_WAKE_TIMEOUT = 0.01


class _Executor(ThreadPoolExecutor):
    """Looks up host names and reads files. Pools take no work once the main thread has ended, though other threads may still call."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        try:
            return super().submit(fn, *args, **kwargs)
        except RuntimeError:
            done: Future[T] = Future()
            done.set_result(fn(*args, **kwargs))
            return done


class _Background:
    """Threads that have just been answered tend to call again at once. So new calls start once all of those have woken."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(_Executor(thread_name_prefix="taograph"))
        self._ready: deque[Callable[[], None]] = deque()
        self._waking: set[threading.Lock] = set()
        self._timer: asyncio.TimerHandle | None = None
        threading.Thread(target=self._loop.run_forever, name="taograph", daemon=True).start()

    def run(self, work: Coroutine[None, None, T]) -> T:
        done = threading.Lock()
        done.acquire()
        tasks: list[asyncio.Task[T]] = []

        def start() -> None:
            tasks.append(self._loop.create_task(work))
            tasks[0].add_done_callback(lambda _: self._wake(done))

        def abandon() -> None:
            self._start_ready()
            for task in tasks:
                task.cancel()

        try:
            self._ready.append(start)
            self._signal()
            done.acquire()
        except BaseException:  # such as KeyboardInterrupt
            self._loop.call_soon_threadsafe(abandon)
            raise
        self._waking.discard(done)
        self._signal()
        return tasks[0].result()

    def _signal(self) -> None:
        if self._ready and not self._waking:
            self._loop.call_soon_threadsafe(self._start_ready)

    def _start_ready(self) -> None:
        while self._ready:
            self._ready.popleft()()

    def _wake(self, done: threading.Lock) -> None:
        self._waking.add(done)
        self._timer = self._timer or self._loop.call_later(_WAKE_TIMEOUT, self._stop_waiting)
        done.release()

    def _stop_waiting(self) -> None:
        self._timer = None
        self._waking.clear()
        self._start_ready()


_starting = threading.Lock()
_background: _Background | None = None


def run(work: Coroutine[None, None, T]) -> T:
    """Return the result of a coroutine, which is cancelled if the wait is interrupted."""
    global _background
    if sys.is_finalizing():  # when the loop's thread no longer runs
        work.close()
        raise UnavailableError("the interpreter is shutting down")
    if _background is None:
        with _starting:
            _background = _background or _Background()
    return _background.run(work)


def _forget() -> None:
    global _background, _starting
    _background, _starting = None, threading.Lock()


# A child has no such thread. Windows cannot fork.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
