"""Compiled kernels, threads and progress, set up so that none of them can change a result."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import repeat
from threading import Lock, Thread
from typing import Any, TypeVar, cast

import joblib
import numba
import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before its threads are limited)
from threadpoolctl import ThreadpoolController

from unswayed.errors import interrupted

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

#: Queries are read, turned into features and answered this many at a time.
QUERIES_IN_A_BLOCK = 2**15

#: Wraps a stream of finished steps to show progress: (steps, their number, what is being done).
progress_display: ContextVar[Callable[[Iterable[Any], int, str], Iterable[Any]] | None] = (
    ContextVar("progress_display", default=None)
)


def kernel(function: Function) -> Function:
    """Compile with strict IEEE arithmetic, so that vector width and batch size change no bit."""
    return _compiled(function, error_model="numpy")


def loose_kernel(function: Function) -> Function:
    """Compile with freedom to reorder sums, for estimates whose error is bounded in any order."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, **options)(function)
    # With nowhere to keep a cache, as in a read-only container, each run compiles for itself.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def tracked(steps: Iterable[Item], total: int, task: str) -> Iterable[Item]:
    """The steps, shown as progress if a display is set."""
    if interrupted.is_set():
        raise KeyboardInterrupt
    display = progress_display.get()
    return steps if display is None else display(steps, total, task)


def blocks(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `total` items."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def even_blocks(total: int, size: int, threads: int) -> list[slice]:
    """Like `blocks`, but cut so that every thread gets the same share."""
    rounds = -(-total // (size * threads))
    return blocks(total, size if total <= size // 4 else -(-total // (rounds * threads)))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _OneThread:
    """The limit is the whole process's, so it is lifted only when the last thread is done with it."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = [library.num_threads for library in _blas().lib_controllers]
            self._users += 1
            _set_blas_threads(repeat(1))  # Every time: some libraries keep a limit for each thread.

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                _set_blas_threads(self._before)


def _set_blas_threads(counts: Iterable[int]) -> None:
    for library, count in zip(_blas().lib_controllers, counts, strict=False):
        if library.num_threads != count:
            # From 3.8, threadpoolctl obeys only the thread that set a limit first, until released.
            release = getattr(library, "clear_controlling_thread", lambda force: None)
            release(force=True)
            library.set_num_threads(count)
            release(force=True)


_ONE_THREAD = _OneThread()


def one_blas_thread() -> AbstractContextManager[None]:
    """For many small products, which threads slow down, and whose rounding must not follow them."""
    return _ONE_THREAD


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """Threads for compiled work: like BLAS, every core unless told otherwise."""
    return _cores() if n_jobs is None else int(joblib.effective_n_jobs(n_jobs))


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], task: str, n_jobs: int | None = None
) -> Iterator[Result]:
    """Results in order. BLAS gets one thread an item, since its rounding follows its threads."""
    threads = min(thread_count(n_jobs), len(items))
    with one_blas_thread():
        if threads <= 1:
            yield from tracked(map(work, items), len(items), task)
            return
        pool = ThreadPoolExecutor(threads, initializer=_set_blas_threads, initargs=(repeat(1),))
        try:
            yield from tracked(pool.map(work, items), len(items), task)
        finally:
            pool.shutdown(cancel_futures=True)


def ending_with_this_process() -> dict[str, Any]:
    """Options for `joblib.Parallel`, whose workers would otherwise outlive a parent that is killed."""
    return {"initializer": _follow, "initargs": (os.getpid(),)} if os.name == "posix" else {}


def _follow(owner: int) -> None:
    parent = os.getppid()

    def watch() -> None:
        with suppress(ProcessLookupError):
            while os.getppid() == parent:
                os.kill(owner, 0)
                time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
