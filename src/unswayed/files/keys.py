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
        if tidy_name(name) in places or tidy_name(root) not in places:
            continue
        column = as_column(sheet.columns[place := places[tidy_name(root)]])
        rest, values = list(as_objects(column)), [None] * len(column)
        for row, cell in read_objects(column).items():
            rest[row], values[row] = _taken_out(cell, keys)
        if any(value is not None for value in values):
            columns = [*sheet.columns[:place], rest, *sheet.columns[place + 1 :], values]
            sheet = replace(sheet, names=(*sheet.names, name), columns=columns)
    return sheet


def _taken_out(cell: Any, keys: list[str]) -> tuple[Any, Any]:
    if not isinstance(cell, dict):
        return cell, None
    rest = {key: value for key, value in cell.items() if tidy_name(key) != tidy_name(keys[0])}
    value = value_of(cell, keys[0])
    if keys[1:] and value is not None:
        rest[keys[0]], value = _taken_out(value, keys[1:])
    return rest, value
