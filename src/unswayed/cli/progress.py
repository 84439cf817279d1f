"""Progress bars on standard error, for work that lasts long enough to need one."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress

from unswayed.compute import progress_display

_PATIENCE_SECONDS = 0.5


@contextmanager
def showing_progress() -> Iterator[None]:
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, redirect_stdout=False)

    def display(steps: Iterable[Any], total: int, task: str) -> Iterator[Any]:
        begun, bar = time.monotonic(), None
        try:
            for done, step in enumerate(steps, 1):
                if bar is None and done < total and time.monotonic() - begun > _PATIENCE_SECONDS:
                    progress.start()
                    bar = progress.add_task(task, total=total, completed=done)
                if bar is not None:
                    progress.update(bar, completed=done)
                yield step
        finally:
            if bar is not None:
                progress.remove_task(bar)
                if not progress.tasks:
                    progress.stop()

    token = progress_display.set(display if console.is_terminal else None)
    try:
        yield
    finally:
        progress_display.reset(token)
        if progress.live.is_started:
            progress.stop()
