"""What can stop a run: input that the user can put right, or the user."""

from collections.abc import Iterable
from difflib import get_close_matches
from threading import Event

#: Set once the command is told to stop. Compiled code can turn Ctrl-C into another error, or lose it.
interrupted = Event()


class InputError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""


class Note(UserWarning):
    """Something about the input that the user should know. The command shows it as a note."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    by_case = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_case, n=1)
    return f" Did you mean {by_case[nearest[0]]!r}?" if nearest else ""


def require_count(name: str, value: object, least: int, most: int | None = None) -> int:
    """The setting as an int, if it is a whole number in range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    count: int = value.__index__()
    if count < least:
        raise InputError(f"{name} must be at least {least}, not {count}.")
    if most is not None and count > most:
        raise InputError(f"{name} can be at most {most:,}, not {count:,}.")
    return count


def require_choice(name: str, value: object, choices: Iterable[str]) -> str:
    """The setting, if it is one of the choices."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        listed = ", ".join(map(repr, known))
        raise InputError(f"{name} must be one of {listed}, not {value!r}.")
    return value
