"""Parse the command line, run one command, and turn its outcome into an exit status."""

import errno
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from unswayed.cli.parser import build_parser
from unswayed.errors import InputError, Note

_BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141


def run() -> None:
    """The installed command. Being told to stop is like Ctrl-C, so that no scratch file is left."""
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # As under nohup.
            signal.signal(getattr(signal, name), signal.default_int_handler)
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = build_parser().parse_args(argv)
        # Only now is a command imported, so that --help need not wait for scikit-learn.
        from unswayed.cli.progress import showing_progress

        module, function = options.command.split(":")
        with showing_progress(), warnings.catch_warnings():
            warnings.showwarning = _show_note
            status: int = getattr(import_module(f"unswayed.cli.{module}"), function)(options)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), _BAD_INPUT)
    except MemoryError:
        return _fail("the input is too large for this machine's memory.", _BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("interrupted.", _INTERRUPTED)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC) and not isinstance(
            error, BrokenPipeError
        ):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return (
            _fail("the disk is full.", _BAD_INPUT) if error.errno == errno.ENOSPC else _BROKEN_PIPE
        )
    return status


def _show_note(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
    """Our own notes in one line. A library's warnings about one partition would only be noise."""
    from unswayed.report.terminal import say

    if issubclass(category, Note):
        say(f"note: {message}", stderr=True)


def _fail(message: str, status: int) -> int:
    from unswayed.report.terminal import say

    say(f"unswayed: {message}", stderr=True)
    return status
