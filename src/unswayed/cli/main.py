"""Parse the command line, run one command, and turn its outcome into an exit status."""

import errno
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from importlib import import_module
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from unswayed.cli.options import COMMANDS, Command
from unswayed.errors import InputError, Note, interrupted

_BAD_INPUT, _UNFINISHED, _INTERRUPTED, _BROKEN_PIPE = 2, 3, 130, 141


def run() -> None:
    """The installed command. Being told to stop is like Ctrl-C, so that no scratch file is left."""
    stops = [getattr(signal, name) for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(dir(signal))]
    stops = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]  # As under nohup.
    for stop in stops:
        signal.signal(stop, _interrupt)
    sys.unraisablehook = lambda lost: None if interrupted.is_set() else sys.__unraisablehook__(lost)
    status = main()
    for stop in stops:
        signal.signal(stop, signal.SIG_DFL)
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 1 is left to gates and proofs, so no error may escape."""
    try:
        status = _run_command(argv)
    except (Exception, KeyboardInterrupt) as error:
        return _explain(KeyboardInterrupt() if interrupted.is_set() else error)
    return _explain(KeyboardInterrupt()) if interrupted.is_set() else status


def _parse(words: list[str]) -> Command | None:
    """None once the help or the version has been shown."""
    app = App(
        name="unswayed",
        help="Predictions, with a proof of how many poisoned rows cannot change them.",
        help_format="plaintext",
        version=lambda: f"unswayed {version('unswayed')}",
        default_parameter=Parameter(
            negative=(),
            show_default=lambda value: str(value) if value else "",
            allow_repeating=True,
            json_list=False,
        ),
    )
    for place, command in enumerate(COMMANDS):
        app.command(command, sort_key=place)
    try:
        function, given, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        where = " ".join(["unswayed", *(error.command_chain or ())])
        raise InputError(
            f"{' '.join(str(error).split()).removesuffix('.')} (see {where} --help)."
        ) from None
    options = function(*given.args, **given.kwargs)
    if not words:
        raise InputError("name one of these commands.")
    return options if isinstance(options, Command) else None


def _run_command(argv: Sequence[str] | None) -> int:
    if (options := _parse(list(sys.argv[1:] if argv is None else argv))) is None:
        return 0
    # Only now is a command imported, so that --help need not wait for scikit-learn.
    from unswayed.cli.progress import showing_progress
    from unswayed.files.destinations import STANDARD_OUTPUT, reserving_standard_output

    module, function = options.runs.split(":")
    piped = getattr(options, "out", None) == STANDARD_OUTPUT
    with (
        showing_progress(),
        warnings.catch_warnings(),
        reserving_standard_output() if piped else nullcontext(),
    ):
        warnings.showwarning = _show_note
        status: int = getattr(import_module(f"unswayed.cli.{module}"), function)(options)
    sys.stdout.flush()
    return status


def _interrupt(*_: object) -> None:
    interrupted.set()
    raise KeyboardInterrupt


def _explain(error: BaseException) -> int:
    match error:
        case KeyboardInterrupt():
            return _fail("interrupted.", _INTERRUPTED)
        case InputError():
            return _fail(str(error), _BAD_INPUT)
        case MemoryError():
            return _fail("the input is too large for this machine's memory.", _BAD_INPUT)
        case BrokenPipeError() | OSError(errno=errno.ENOSPC):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            piped = isinstance(error, BrokenPipeError)
            return _BROKEN_PIPE if piped else _fail("the disk is full.", _BAD_INPUT)
        case BrokenExecutor():
            return _fail("a worker process was killed, perhaps for lack of memory.", _UNFINISHED)
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    cause = " ".join(str(error).split())[:300]
    return _fail(
        f"could not finish ({type(error).__name__}: {cause}). PYTHONDEVMODE=1 shows where.",
        _UNFINISHED,
    )


def _show_note(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
    """Our own notes in one line. A library's warnings about one partition would only be noise."""
    from unswayed.report.terminal import say

    if issubclass(category, Note):
        say(f"note: {message}", stderr=True)


def _fail(message: str, status: int) -> int:
    from unswayed.report.terminal import say

    say(f"unswayed: {message}", stderr=True)
    return status
