"""A key inside a column of objects, named like order.label, as a column of its own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from unswayed.files.sheet import Sheet
from unswayed.tables.cells import as_column, as_objects, tidy_name
from unswayed.tables.nested import read_objects, value_of


def with_keys_as_columns(sheet: Sheet, wanted: Iterable[str | None]) -> Sheet:
    """Each such value is taken out of its object, so that a target is never among the features."""
    for name in filter(None, wanted):
        places = {tidy_name(own): place for place, own in enumerate(sheet.names)}
        root, *keys = name.split(".")
        if not keys or tidy_name(root) not in places:
            continue
        column = as_column(sheet.columns[place := places[tidy_name(root)]])
        if not (objects := read_objects(column)):
            continue
        # Row by row, or one record with a key of the whole name would hide all the others.
        names, columns, own = sheet.names, list(sheet.columns), places.get(tidy_name(name))
        values = [None] * len(column) if own is None else list(as_objects(columns[own]))
        columns[place] = rest = list(as_objects(column))
        for row, cell in objects.items():
            rest[row], value = _taken_out(cell, keys)
            values[row] = values[row] if value is None else value
        if own is not None:
            columns[own] = values
        elif any(value is not None for value in values):
            names, columns = (*names, name), [*columns, values]
        sheet = replace(sheet, names=names, columns=columns)
    return sheet


def _taken_out(cell: Any, keys: list[str]) -> tuple[Any, Any]:
    if not isinstance(cell, dict):
        return cell, None
    rest = {key: value for key, value in cell.items() if tidy_name(key) != tidy_name(keys[0])}
    value = value_of(cell, keys[0])
    if keys[1:] and value is not None:
        rest[keys[0]], value = _taken_out(value, keys[1:])
    return rest, value
