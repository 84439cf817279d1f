"""Text for the terminal. Whatever came from the data is shown as plain characters."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from unswayed.errors import Note

_LONGEST_CELL = 60
#: A table's heads and rows.
Grid = tuple[Sequence[str], Sequence[Sequence[object]]]


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which means that --require was not met.


def plain(text: object) -> str:
    """The text on one line, without control characters."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    console = _Console(stderr=stderr, highlight=False)
    console.print(Text(plain(text), style), soft_wrap=stderr or not console.is_terminal)


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Add the library's notes to the list, rather than show them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Note)
        yield
    notes += [str(warning.message) for warning in caught if warning.category is Note]


def show_notes(notes: Iterable[str]) -> list[str]:
    """Show each once, and return those."""
    distinct = list(dict.fromkeys(notes))
    for note in distinct:
        say(f"note: {note}", stderr=True)
    return distinct


def say_where(what: str, path: object, option: str) -> None:
    say(f"{what} are in {path}." if path else f"Use {option} FILE to keep {what.lower()}.")


def percent(share: float | None) -> str:
    """A share that never rounds up to everything or down to nothing."""
    if share is None:
        return "-"
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"


def amount(value: float) -> str:
    if value != value:
        return "-"
    if abs(value) == float("inf"):
        return "unbounded"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def show_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, head in enumerate(heads):
        table.add_column(head, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)[:_LONGEST_CELL]) for cell in row))
    console = _Console(highlight=False)
    console.print()
    console.print(table)
