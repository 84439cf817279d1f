"""A training or query file as features, target and contributors."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.errors import InputError, suggest
from unswayed.files.arrays import read_arrays
from unswayed.files.delimited import read_delimited
from unswayed.files.json_lines import read_json_lines
from unswayed.files.parquet import read_parquet
from unswayed.files.pictures import read_pictures
from unswayed.files.sheet import Dialect, Request, Sheet
from unswayed.files.workbook import read_workbook
from unswayed.tables.cells import as_objects, read_cells, tidy_name
from unswayed.tables.choices import Cap, commonest, count_backers
from unswayed.tables.schema import Schema
from unswayed.tables.table import find_column, find_columns, table_of
from unswayed.tables.targets import read_labels, tidy_key
from unswayed.threats import Threat

_READERS = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
}
_ARRAY_SUFFIXES = (".npz", ".npy")
_ARCHIVE_SUFFIXES = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")


@dataclass(frozen=True)
class Source:
    """What the user says about their training and query files."""

    target: str | None = None
    contributor: str | None = None
    ignore: tuple[str, ...] = ()
    dialect: Dialect = field(default_factory=Dialect)
    schema: Schema = field(default_factory=Schema)
    #: Whether the user chose the decimal mark; if not, each file's separator implies it.
    decimal_given: bool = False


@dataclass
class Sample:
    """The contents of one file. `sheet` holds the cells as they were written."""

    path: Path
    X: Rows
    y: Any
    groups: Any = None
    schema: Schema = field(default_factory=Schema)
    sheet: Sheet | None = None
    target: str | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    caps: list[Cap] = field(default_factory=list)
    #: For a folder, the name of each file in it, readable or not.
    files: list[str] | None = None

    @property
    def cap(self) -> int:
        return min((cap.radius for cap in self.caps), default=2**62)

    def record_numbers(self) -> Ints:
        """Each row's number among the file's records that are not blank, counting from 0."""
        places = np.arange(len(self.X))
        return np.asarray(places + np.searchsorted(self.skipped, places, side="right"))

    def as_written(self) -> Rows:
        """The features before any cell was interpreted."""
        if self.sheet is None:
            return self.X
        places = find_columns(self.X.names, self.sheet.names, str(self.path))
        columns = (
            pd.Series(as_objects(self.sheet.columns[place]), dtype=object) for place in places
        )
        return pd.DataFrame(dict(zip(self.X.names, columns, strict=True)))

    def target_labels(self) -> Array:
        """Each row's label in its commonest spelling, or None."""
        codes, labels = read_labels(self.y, Threat(), key=tidy_key)
        return np.append(labels.values.astype(object), np.array(None))[codes]

    def target_values(self) -> Floats:
        """The target as numbers in this file's own notation; NaN where it is not one."""
        cells = read_cells(self.y, self.schema, dates=False)
        self.notes += [
            doubt.in_column(self.target or "y").on_the_command_line() for doubt in cells.doubts
        ]
        return np.where(np.isfinite(cells.numbers), cells.numbers, np.nan)


def format_of(path: Path) -> str:
    """The suffix that names the format, under any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_training(path: Path, source: Source, threat: Threat) -> Sample:
    if path.is_dir():
        return _from_folder(path, source, threat, None)
    if format_of(path) in _ARRAY_SUFFIXES:
        sample = _from_arrays(path, source)
        if sample.y is None:
            raise InputError(f"{path} has no array {source.target or 'y'!r} of targets.")
        return sample
    if source.target is None:
        raise InputError(f"name the column of {path} to predict with --target.")
    if (
        source.dialect.columns
        and source.dialect.header
        and _READERS.get(format_of(path)) is not read_json_lines
    ):
        raise InputError("--columns is for --no-header and JSON Lines; to drop some, use --ignore.")
    sheet = _read(path, Request((source.target,), source.dialect, threat, source.contributor))
    target = find_column(source.target, sheet.names, str(path))
    left_out = {target} | {find_column(name, sheet.names, str(path)) for name in source.ignore}
    groups = None
    if source.contributor is not None:
        contributor = find_column(source.contributor, sheet.names, str(path))
        if contributor == target:
            raise InputError("--contributor and --target name the same column.")
        groups = sheet.columns[contributor]
        left_out.add(contributor)
    unnamed = {place for place, name in enumerate(sheet.names) if _UNNAMED.fullmatch(name)}
    if unnamed - left_out:
        sheet.notes.append(f"Ignored {len(unnamed - left_out)} column(s) with no name in {path}.")
    places = [place for place in range(len(sheet.names)) if place not in left_out | unnamed]
    if not places:
        raise InputError(f"{path} has no column left to learn from.")
    names = tuple(sheet.names[place] for place in places)
    return replace(_sample(path, sheet, names, places, target, source), groups=groups)


def read_queries(path: Path, source: Source, training: Sample) -> Sample:
    """The training file's features, by name, and its target if this file has it."""
    if path.is_dir() and training.X.shape[2:]:
        return _from_folder(path, replace(source, contributor=None), Threat(), training.X.ndim == 3)
    if (format_of(path) in _ARRAY_SUFFIXES) != (training.sheet is None):
        raise InputError(
            f"{training.path} and {path} must both be tables, or both arrays or images."
        )
    if training.sheet is None:
        sample = _from_arrays(path, replace(source, contributor=None))
        if sample.X.shape[1:] != training.X.shape[1:] and min(sample.X.ndim, training.X.ndim) < 3:
            shapes = f"{sample.X.shape[1:]}, but those of {training.path} {training.X.shape[1:]}"
            raise InputError(f"the rows of {path} have the shape {shapes}.")
        return sample
    names = training.X.names
    sheet = _read(
        path, Request(names, source.dialect, Threat(), None, training.sheet, training.target)
    )
    places = find_columns(names, sheet.names, str(path))
    others = (place for place in range(len(sheet.names)) if place not in places)
    target = next(
        (p for p in others if tidy_name(sheet.names[p]) == tidy_name(training.target)), None
    )
    return _sample(path, sheet, names, places, target, source)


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


def _read(path: Path, request: Request) -> Sheet:
    if format_of(path) in _ARCHIVE_SUFFIXES:
        raise InputError(f"unpack {path} first; the only compression that is read is gzip.")
    reader = _READERS.get(format_of(path), read_delimited)
    with reading(path):
        return reader(path, request)


def _sample(
    path: Path,
    sheet: Sheet,
    names: tuple[str, ...],
    places: list[int],
    target: int | None,
    source: Source,
) -> Sample:
    if not len(sheet.columns[0]):
        detail = f"; {len(sheet.skipped)} had the wrong number of cells" if sheet.skipped else ""
        raise InputError(f"{path} has no rows{detail}.")
    schema = source.schema
    if not source.decimal_given and sheet.separator not in (None, ","):
        schema = replace(schema, decimal="either")
    table = table_of(names, [sheet.columns[place] for place in places], schema)
    notes = sheet.notes + [doubt.on_the_command_line() for doubt in table.doubts]
    if sheet.skipped:
        notes.append(f"Skipped {len(sheet.skipped):,} record(s) of the wrong shape in {path}.")
    y, name = (None, None) if target is None else (sheet.columns[target], sheet.names[target])
    return Sample(path, table, y, None, schema, sheet, name, notes, sheet.skipped, sheet.caps)


def _from_folder(path: Path, source: Source, threat: Threat, grey: bool | None) -> Sample:
    """Queries are `grey` or not as the training images were; those are what most of them are."""
    if source.ignore or source.contributor:
        raise InputError(f"--ignore and --contributor need columns, which the folder {path} lacks.")
    with reading(path):
        pixels, labels, files, skipped = read_pictures(path)
    notes, caps = [f"Skipped {len(skipped):,} unreadable image(s) in {path}."] * bool(skipped), []
    if grey is None:
        colourless = (pixels == pixels[..., :1]).all(axis=(1, 2, 3))
        grey, radius = commonest(count_backers(colourless.tolist(), None), threat)
        caps = [Cap(radius, "whether most of the images are grey")]
        if {"train", "test"} <= set(labels):
            notes.append(
                f"The subfolders of {path} are its classes; did you mean {path / 'train'}?"
            )
    X = pixels.mean(axis=3).round().astype(np.uint8) if grey else pixels
    return Sample(path, X, labels, notes=notes, skipped=skipped, files=files, caps=caps)


def _from_arrays(path: Path, source: Source) -> Sample:
    if source.ignore:
        raise InputError(f"--ignore needs named columns, which {path} lacks.")
    with reading(path):
        arrays = read_arrays(path)
    for name in filter(None, ("x", source.contributor)):
        if name.lower() not in arrays:
            raise InputError(f"{path} has no array {name!r}; it has {', '.join(arrays) or 'none'}.")
    x, y = arrays["x"], arrays.get((source.target or "y").lower())
    groups = arrays[source.contributor.lower()] if source.contributor else None
    if not x.ndim or not x.size:
        raise InputError(f"{path} has no rows.")
    if any(
        column is not None and column.shape not in ((len(x),), (len(x), 1))
        for column in (y, groups)
    ):
        raise InputError(
            f"{path} must have one target, and one contributor, for each of its {len(x)} rows."
        )
    return Sample(
        path, x, None if y is None else y.ravel(), None if groups is None else groups.ravel()
    )
