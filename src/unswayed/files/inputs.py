"""Read a training or query file, whatever its format, as a sample."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unswayed.errors import InputError, suggest
from unswayed.files.access import check_expansion, format_of, reading
from unswayed.files.arrays import read_arrays
from unswayed.files.delimited import read_delimited
from unswayed.files.json_lines import read_json_lines
from unswayed.files.keys import with_keys_as_columns
from unswayed.files.parquet import SUFFIXES as PARQUET_SUFFIXES
from unswayed.files.parquet import parquet_files, read_parquet
from unswayed.files.pictures import read_pictures
from unswayed.files.samples import FileOptions, Sample
from unswayed.files.sheet import Dialect, Request, Sheet, missing_feature
from unswayed.files.workbook import read_workbook
from unswayed.tables.cells import as_objects, tidy_name
from unswayed.tables.choices import Cap, commonest, count_backers, past_the_budget
from unswayed.tables.schema import Layout, Schema
from unswayed.tables.spreading import query_table, training_table
from unswayed.tables.table import Table, find_column, find_columns, table_of
from unswayed.tables.targets import read_contributors
from unswayed.threats import Threat

_READERS = {
    **dict.fromkeys(PARQUET_SUFFIXES, read_parquet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
}
_ARRAY_SUFFIXES = (".npz", ".npy")
_ARCHIVE_SUFFIXES = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")


class Roles(NamedTuple):
    """Places in a header."""

    features: list[int]
    target: int
    contributor: int | None


def read_training(path: Path, source: FileOptions, threat: Threat) -> Sample:
    # What a folder holds has no say unless --target asks for a table: one image could be x.parquet.
    with reading(path):
        of_images = path.is_dir() and not (source.target and parquet_files(path))
    if of_images:
        return _from_folder(path, source, threat, None)
    if format_of(path) in _ARRAY_SUFFIXES:
        sample = _from_arrays(path, source)
        if sample.y is None:
            raise InputError(f"{path} has no array {source.target or 'y'!r} of targets.")
        return sample
    if (
        source.dialect.columns
        and source.dialect.header
        and _READERS.get(format_of(path)) is not read_json_lines
    ):
        raise InputError("--columns is for --no-header and JSON Lines; to drop some, use --ignore.")
    request = Request((required_target(path, source),), source.dialect, threat, source.contributor)
    sheet, *_ = _read(path, request)
    sheet = with_keys_as_columns(sheet, [source.target, source.contributor, *source.ignore])
    roles = roles_in(sheet, path, source)
    names = tuple(sheet.names[place] for place in roles.features)
    groups = None if roles.contributor is None else sheet.columns[roles.contributor]
    columns = [_with_rows(sheet, path).columns[place] for place in roles.features]
    schema = _schema_for(sheet, source)
    if source.spread:
        table, notes = training_table(names, columns, schema, threat, read_contributors(groups))
        sheet.notes += notes
    else:
        table = table_of(names, columns, schema)
    sample = _sample(path, sheet, table, roles.target, schema)
    used = [*roles.features, roles.target, roles.contributor]
    sample.notes += _check_formulas(sheet, used, path, groups, source.budget)
    sample.notes += _note_skipped(len(sheet.skipped), path)
    return replace(sample, groups=groups)


def required_target(path: Path, source: FileOptions) -> str:
    if source.target is None:
        raise InputError(f"name the column of {path} to predict with --target.")
    return source.target


def roles_in(sheet: Sheet, path: Path, source: FileOptions) -> Roles:
    target, contributor = find_column(required_target(path, source), sheet.names, str(path)), None
    left_out = {target} | {find_column(name, sheet.names, str(path)) for name in source.ignore}
    if source.contributor is not None:
        contributor = find_column(source.contributor, sheet.names, str(path))
        if contributor == target:
            raise InputError("--contributor and --target name the same column.")
        left_out.add(contributor)
    unnamed = {place for place, name in enumerate(sheet.names) if _UNNAMED.fullmatch(name)}
    if unnamed - left_out:
        sheet.notes.append(f"Ignored {len(unnamed - left_out)} column(s) with no name in {path}.")
    places = [place for place in range(len(sheet.names)) if place not in left_out | unnamed]
    if not places:
        raise InputError(f"{path} has no column left to learn from.")
    return Roles(places, target, contributor)


def read_queries(path: Path, source: FileOptions, layout: Layout) -> Sample:
    """The training file's features, by name, and its target if this file has it."""
    notes: list[str] = []
    sample, *_ = stream_queries(path, source, layout, None, notes)
    sample.notes += notes
    return sample


def stream_queries(
    path: Path, source: FileOptions, layout: Layout, block: int | None, notes: list[str]
) -> Iterator[Sample]:
    """The queries, about `block` at a time where the format allows. A later block may have no rows.

    Once the last has been read, `notes` has what is to be said of the file as a whole.
    """
    source, shape = replace(source, contributor=None), layout.row_shape
    if path.is_dir() and shape[1:]:
        yield _from_folder(path, source, Threat(), layout)
        return
    if (format_of(path) in _ARRAY_SUFFIXES) == bool(layout.features):
        raise InputError(
            f"the training rows and {path} must both be tables, or both arrays or images."
        )
    if not layout.features:
        sample = _from_arrays(path, source)
        if sample.X.shape[1:] != shape and min(sample.X.ndim - 1, len(shape)) < 2:
            shapes = f"{sample.X.shape[1:]}, but the training rows {shape}"
            raise InputError(f"the rows of {path} have the shape {shapes}.")
        yield sample
        return
    names, n_skipped = layout.features, 0
    dialect = replace(
        source.dialect, encoding=source.dialect.query_encoding or source.dialect.encoding
    )
    for number, sheet in enumerate(
        _read(path, Request(names, dialect, Threat(), None, layout, block))
    ):
        sheet, present = (
            with_keys_as_columns(sheet, [layout.target]),
            set(map(tidy_name, sheet.names)),
        )
        if absent := [name for name in names if tidy_name(name) not in present]:
            raise missing_feature(
                str(path), absent[0], suggest(absent[0], set(sheet.names) - set(names))
            )
        places = find_columns(names, sheet.names, str(path))
        others = (place for place in range(len(sheet.names)) if place not in places)
        wanted = layout.target and tidy_name(layout.target)
        target = next((p for p in others if tidy_name(sheet.names[p]) == wanted), None)
        n_skipped += len(sheet.skipped)
        notes += _check_formulas(sheet, [*places, target], path, None, None)
        if not number or len(sheet.columns[0]) or sheet.skipped:
            columns = [
                (sheet if number else _with_rows(sheet, path)).columns[place] for place in places
            ]
            if sheet.separator or sheet.keyed:
                _check_encoding(dict(zip(names, columns, strict=True)), dialect, path)
            schema = _schema_for(sheet, source)
            table = (
                query_table(names, columns, schema, layout)
                if source.spread
                else table_of(names, columns, schema)
            )
            yield _sample(path, sheet, table, target, schema)
    notes += sheet.notes + _note_skipped(n_skipped, path)


def _check_formulas(
    sheet: Sheet, places: list[int | None], path: Path, groups: Any, budget: int | None
) -> list[str]:
    """A few in a training file are missing cells, since the attacker can type a formula too."""
    found = {place: rows for place, rows in sheet.uncalculated.items() if place in places}
    if not found:
        return []
    rows = np.unique(np.concatenate(list(found.values())))
    what = f"{len(rows):,} row(s) of {path} have a formula with no value, as in column "
    what += repr(sheet.names[min(found)])
    if budget is None or past_the_budget(rows, read_contributors(groups), budget):
        raise InputError(f"{what}; open it in a spreadsheet program and save it again.")
    return [f"{what}. Those cells count as missing."]


def _read(path: Path, request: Request) -> Iterator[Sheet]:
    if format_of(path) in _ARCHIVE_SUFFIXES:
        raise InputError(f"unpack {path} first; the only compression that is read is gzip.")
    with reading(path):
        reader = read_parquet if path.is_dir() else _READERS.get(format_of(path), read_delimited)
        if reader is not read_parquet:
            check_expansion(path)
        yield from reader(path, request)


def _with_rows(sheet: Sheet, path: Path) -> Sheet:
    if not len(sheet.columns[0]):
        detail = f"; {len(sheet.skipped)} had the wrong number of cells" if sheet.skipped else ""
        raise InputError(f"{path} has no rows{detail}.")
    return sheet


def _note_skipped(count: int, path: Path) -> list[str]:
    return [f"Skipped {count:,} record(s) of the wrong shape in {path}."] * bool(count)


def _check_encoding(columns: dict[str, Any], dialect: Dialect, path: Path) -> None:
    """Most encodings take any bytes, so the training file's would garble UTF-8 without an error."""
    if dialect.query_encoding or codecs.lookup(dialect.encoding).name.startswith("utf"):
        return
    for name, column in columns.items():
        cells = [
            cell for cell in as_objects(column) if isinstance(cell, str) and not cell.isascii()
        ]
        with suppress(UnicodeError):
            if cells and "\n".join(cells).encode(dialect.encoding).decode():
                raise InputError(
                    f"column {name!r} of {path} looks like UTF-8, not {dialect.encoding}; "
                    "name that file's encoding with --query-encoding."
                )


def _schema_for(sheet: Sheet, source: FileOptions) -> Schema:
    is_open = not source.decimal_given and sheet.separator not in (None, ",")
    return replace(source.schema, decimal="either") if is_open else source.schema


def _sample(path: Path, sheet: Sheet, table: Table, target: int | None, schema: Schema) -> Sample:
    notes = sheet.notes + [doubt.on_the_command_line() for doubt in table.doubts]
    y, name = (None, None) if target is None else (sheet.columns[target], sheet.names[target])
    return Sample(path, table, y, None, schema, sheet, name, notes, sheet.skipped, sheet.caps)


def _from_folder(path: Path, source: FileOptions, threat: Threat, like: Layout | None) -> Sample:
    """Queries are grey or not `like` the training images; those are what most of them are."""
    if source.ignore or source.contributor:
        raise InputError(f"--ignore and --contributor need columns, which the folder {path} lacks.")
    with reading(path):
        pixels, labels, files, skipped, n_others = read_pictures(
            path, threat.trusts_features, (like or Layout).edition
        )
    notes, caps = [f"Skipped {len(skipped):,} unreadable image(s) in {path}."] * bool(skipped), []
    notes += [f"Skipped {n_others:,} file(s) in {path} that are not images."] * bool(n_others)
    grey = like is not None and len(like.row_shape) == 2
    if like is None:
        colourless = (pixels == pixels[..., :1]).all(axis=(1, 2, 3))
        grey, radius = commonest(count_backers(colourless.tolist(), None), threat)
        caps = [Cap(radius, "whether most of the images are grey")]
        if {"train", "test"} <= set(labels):
            notes.append(
                f"The subfolders of {path} are its classes; did you mean {path / 'train'}?"
            )
    X = pixels.mean(axis=3).round().astype(np.uint8) if grey else pixels
    return Sample(path, X, labels, notes=notes, skipped=skipped, files=files, caps=caps)


def _from_arrays(path: Path, source: FileOptions) -> Sample:
    if source.ignore:
        raise InputError(f"--ignore needs named columns, which {path} lacks.")
    with reading(path):
        check_expansion(path)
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
