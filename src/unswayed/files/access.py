"""Open files: failures become one line, what is read is bounded, and what is written is whole."""

import gzip
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unswayed.errors import InputError, suggest

#: The most that a compressed file may hold.
MAX_EXPANDED_BYTES = 4 * 2**30
_MOST_GZIP_RATIO = 1_032
_PIECE = 2**22


def format_of(path: Path) -> str:
    """The suffix that names the format, under any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read into one line that names the file."""
    try:
        yield
    except FileNotFoundError:
        near = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"{path} does not exist.{suggest(path.name, near)}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not text in the expected encoding. Save it as UTF-8, or name its own, "
            "such as --encoding cp1252 or --encoding utf-16, which applies to every file."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def check_expansion(path: Path) -> None:
    """Refuse a gzip or zip file that holds too much, without keeping any of it."""
    size = 0
    if path.suffix.lower() == ".gz" and path.stat().st_size * _MOST_GZIP_RATIO > MAX_EXPANDED_BYTES:
        with gzip.open(path) as file:
            while size <= MAX_EXPANDED_BYTES and (piece := file.read(_PIECE)):
                size += len(piece)
    elif path.is_file() and zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_EXPANDED_BYTES:
        raise InputError(
            f"{path} expands to over {MAX_EXPANDED_BYTES / 2**30:g} GiB, the limit for a compressed "
            "file; unpack it, or use Parquet."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only once it is fully written."""
    try:
        if path.exists() and not path.is_file():  # A pipe or device cannot be replaced.
            yield path
            return
        final = path.resolve()
        scratch = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            scratch.touch(final.stat().st_mode if final.exists() else 0o666)
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None
