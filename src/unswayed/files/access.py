"""Open files to read: failures become one line, and what is read is bounded."""

import gzip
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
            "such as --encoding cp1252 or --encoding utf-16. If the queries have another than the "
            "training file, give it with --query-encoding."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def is_zip(path: Path) -> bool:
    """By its start. `zipfile` looks at the end, which in a table is a row that anyone can write."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def check_expansion(path: Path) -> None:
    """Refuse a gzip or zip file that holds too much, without keeping any of it."""
    size = 0
    if path.suffix.lower() == ".gz" and path.stat().st_size * _MOST_GZIP_RATIO > MAX_EXPANDED_BYTES:
        with gzip.open(path) as file:
            while size <= MAX_EXPANDED_BYTES and (piece := file.read(_PIECE)):
                size += len(piece)
    elif is_zip(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_EXPANDED_BYTES:
        raise InputError(
            f"{path} expands to over {MAX_EXPANDED_BYTES / 2**30:g} GiB, the limit for a compressed "
            "file; unpack it, or use Parquet."
        )


def files_under(root: Path, in_hidden_folders: bool = False) -> list[Path]:
    """The files that are not hidden, from `root`, in order.

    Links to folders are followed, except back into a folder that they lie in.
    """
    found, waiting = [], [(root, frozenset([root.resolve()]))]
    while waiting:
        folder, above = waiting.pop()
        for path in folder.iterdir():
            hidden = path.name.startswith(".")
            if path.is_dir():
                if (in_hidden_folders or not hidden) and (real := path.resolve()) not in above:
                    waiting.append((path, above | {real}))
            elif not hidden and path.is_file():
                found.append(path.relative_to(root))
    return sorted(found)
