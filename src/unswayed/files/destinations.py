"""Where results go: checked before the work is done, and written whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from unswayed.errors import InputError, interrupted
from unswayed.files.access import files_under, format_of
from unswayed.files.parquet import SUFFIXES as PARQUET_SUFFIXES
from unswayed.files.parquet import parquet_files
from unswayed.files.pictures import is_picture

STANDARD_OUTPUT = Path("-")
EXACT_FORMATS = (".parquet", ".jsonl", ".ndjson")
TABLE_FORMATS = (".csv", ".tsv", ".txt", "", ".xlsx", *EXACT_FORMATS)
PAGE_FORMATS = (".html", ".htm")
ANY_FORMAT = ("*",)
_results: ContextVar[TextIO] = ContextVar("results")


@contextmanager
def reserving_standard_output() -> Iterator[None]:
    """Keep it for the file named "-". Whatever is printed goes to standard error."""
    token = _results.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _results.reset(token)


def check_outputs(
    inputs: Iterable[Path | None], *outputs: tuple[Path | None, Sequence[str]]
) -> None:
    """Refuse a destination before the work is done. Each is a path, if asked for, and its formats."""
    sources, taken = [path for path in inputs if path is not None], set()
    for path, formats in outputs:
        if path == STANDARD_OUTPUT:
            if formats != TABLE_FORMATS:
                raise InputError("only a table of results can go to '-'; name a file for this one.")
        elif path is not None:
            with _writing(path):
                _check_name(path, formats)
                _check_inputs_survive(path, sources)
                if path.resolve() in taken:
                    raise InputError(f"{path} is named for two outputs.")
                taken.add(path.resolve())
                if path.exists() and not os.access(path, os.W_OK):
                    raise InputError(f"cannot write {path}: it is read-only.")
                if path.is_file() or not path.exists():
                    _new_scratch(path.resolve(), private=True).unlink()


def _check_name(path: Path, formats: Sequence[str]) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    is_packed = path.suffix.lower() == ".gz" and format_of(path) not in (
        ".csv",
        ".tsv",
        ".txt",
        "",
        ".jsonl",
        ".ndjson",
    )
    if formats != ANY_FORMAT and (is_packed or format_of(path) not in formats):
        endings = ", ".join(filter(None, formats))
        raise InputError(f"cannot write {path}: its name must end in {endings}.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist.")
    is_stdout = False
    with suppress(OSError, ValueError):  # Standard output may be no file at all.
        is_stdout = path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    if is_stdout:
        raise InputError(f"{path} is also where standard output goes, and would be overwritten.")


def _check_inputs_survive(path: Path, sources: Sequence[Path]) -> None:
    for source in filter(os.path.exists, sources):
        parts = parquet_files(source)
        if path.exists():
            # Results are text, tables or models, so an earlier one in the folder is no input.
            is_image = source.is_dir() and is_picture(path)
            images = files_under(source) if is_image else []
            if any(
                map(path.samefile, filter(os.path.exists, [*parts, *(source / i for i in images)]))
            ):
                raise InputError(f"{path} is one of the inputs, and would be overwritten.")
        joins = (
            path.suffix.lower() in PARQUET_SUFFIXES and source.resolve() in path.resolve().parents
        )
        if joins and parts and source.is_dir():
            raise InputError(f"{path} would become a part of the table in {source}.")


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only once it is fully written.

    A `private` file is for its owner alone, as any that holds the user's rows must be.
    """
    if path == STANDARD_OUTPUT and (results := _results.get(None)):
        with TemporaryDirectory() as folder:
            yield (scratch := Path(folder, "results"))
            with scratch.open("rb") as written:
                shutil.copyfileobj(written, results.buffer)
            results.flush()
        return
    with _writing(path):
        if path.exists() and not path.is_file():  # A pipe or device cannot be replaced.
            yield path
            return
        scratch = _new_scratch(final := path.resolve(), private)
        try:
            yield scratch
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
            if interrupted.is_set():
                raise KeyboardInterrupt
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)


class Failures(list[InputError]):
    """Outputs that could not be written, held back so that the others still are."""

    @contextmanager
    def held_back(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.append(error)

    def raise_any(self) -> None:
        if self:
            raise InputError(" ".join(map(str, self)) + " Any other output was written.")


def _new_scratch(final: Path, private: bool) -> Path:
    scratch = final.with_name(f".{final.name[:50]}.{secrets.token_hex(4)}.part")
    usual = final.stat().st_mode if final.exists() else 0o666
    scratch.touch(0o600 if private else usual, exist_ok=False)
    return scratch


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None
