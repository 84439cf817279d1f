"""The target and contributor columns: labels, numbers and names."""

import math
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unswayed.arrays import Array, Bools, Floats, Hashes, Ints
from unswayed.errors import InputError
from unswayed.tables.cells import (
    MAX_CELL_LENGTH,
    MISSING_WORDS,
    as_column,
    as_objects,
    is_missing,
    python_values,
    read_cells,
    read_names,
    refuse_rounded,
)
from unswayed.tables.choices import Cap, commonest, count_backers
from unswayed.tables.hashing import hash_rows
from unswayed.tables.schema import Schema
from unswayed.tables.table import columns_of, row_width, table_of
from unswayed.threats import Threat

NO_LABEL = -1
#: A cell of these types holds more than one label.
SEVERAL = (list, dict, set, np.ndarray)
_NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII)
#: What `str.strip` removes, for Arrow's regular expressions.
_SPACE = r"[\t-\r\x1c-\x1f\x85\pZ]"

#: Sorts numbers by value, then text by its bytes. None stands for a missing label.
LabelKey = tuple[int, Any] | None


@dataclass(frozen=True)
class Labels:
    """The labels of a table, numbered in an order that each label fixes by itself.

    Attributes:
        values: The labels as they were written, in that order.
        caps: For each label that could be written in several ways, how safe the chosen way is.
        merged: The spellings of each label that is written in several ways.
        usual_type: If labels are of several types, the commonest, and how safe that choice is.
    """

    values: Array
    caps: dict[int, Cap] = field(default_factory=dict)
    merged: dict[int, str] = field(default_factory=dict)
    closed: bool = False
    usual_type: tuple[str, Cap] | None = None

    def sorted_order(self) -> Ints:
        """The order in which scikit-learn lists classes."""
        return np.array(sorted(range(len(self.values)), key=self._sort_key), dtype=np.int64)

    def _sort_key(self, code: int) -> tuple[int, Any]:
        return exact_key(self.values[code]) or (2, "")


def one_column(values: Any, name: str) -> Any:
    """The values as a column, whether they came flat or as a table of width one."""
    if isinstance(
        values, pa.Array | pa.ChunkedArray
    ):  # Through NumPy, one gap makes floats of all.
        return as_column(values)
    if not hasattr(values, "shape") and hasattr(values, "__array__"):
        values = np.asarray(values)
    if values is None or isinstance(values, str) or not hasattr(values, "__len__"):
        raise InputError(f"{name} should be a 1d array, with one value a row; got {values!r}.")
    if isinstance(values, list | tuple):
        return as_column([row[0] if row_width(row) == 1 else row for row in values])
    columns = columns_of(values)[1]
    if len(columns) != 1:
        raise InputError(f"{name} should be a 1d array; it has {len(columns)} columns.")
    if len(getattr(values, "shape", ())) == 2:
        from sklearn.exceptions import DataConversionWarning

        warning = f"A column-vector {name} was passed when a 1d array was expected."
        warnings.warn(warning, DataConversionWarning, stacklevel=4)
    return as_column(columns[0])


def without_padding(column: pa.Array | Array) -> pa.Array | Array:
    """What `as_column` gave, without the spaces around its text."""
    if isinstance(column, np.ndarray):
        trim = np.frompyfunc(lambda cell: cell.strip() if isinstance(cell, str) else cell, 1, 1)
        return trim(column) if column.dtype == object else column
    if column.type != pa.large_string():
        return column
    return pc.replace_substring_regex(column, f"^{_SPACE}+|{_SPACE}+$", "")


def exact_key(label: object) -> LabelKey:
    """Labels are the same when Python says that they are equal."""
    if is_missing(label):
        return None
    if isinstance(label, Real | Decimal):
        return (0, label) if abs(label) != math.inf else None
    return (1, str(label))


def tidy_key(label: object) -> LabelKey:
    """Labels are the same whatever their letter case, spacing or way of writing a number."""
    if is_missing(label) or isinstance(label, SEVERAL):
        return None
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    if text in MISSING_WORDS or text in ("inf", "-inf"):
        return None
    return (0, Decimal(text)) if _NUMERAL.fullmatch(text) else (1, text)


def read_labels(
    y: Any,
    threat: Threat,
    *,
    key: Callable[[object], LabelKey] = exact_key,
    closed: Sequence[Any] | None = None,
    contributors: Hashes | None = None,
) -> tuple[Ints, Labels]:
    """Each row's label number, or -1, and the labels. Any outside a `closed` set is missing."""
    column = one_column(y, "y")
    spellings, spelling_of_row = distinct_labels(column, tidy=key is tidy_key)
    if contributors is not None and len(contributors) != len(column):
        raise InputError(f"y has {len(column)} rows, but groups has {len(contributors)}.")
    if closed is not None:
        values = sorted(closed, key=lambda label: (key(label) or (2, ""), repr(label)))
        if not values or len(set(map(exact_key, values)) - {None}) < len(values):
            raise InputError("labels must list each label once.")
        return match_labels(spellings, values, key)[spelling_of_row], Labels(
            _label_array(values), closed=True
        )

    keys = [key(spelling) for spelling in spellings]
    code_of_key = {label: code for code, label in enumerate(sorted(set(filter(None, keys))))}
    codes = np.array([code_of_key[label] if label else NO_LABEL for label in keys], dtype=np.int32)
    ways: dict[int, list[int]] = defaultdict(list)
    for place, code in enumerate(codes):
        ways[code].append(place)
    backers: Any = np.bincount(spelling_of_row, minlength=len(spellings)).tolist()
    if contributors is not None:
        backers = count_backers(spelling_of_row.tolist(), contributors.tolist())
    values, caps = [], {}
    merged: dict[int, str] = {}
    for code in range(len(code_of_key)):
        counts = {repr(spellings[way]): backers[way] for way in ways[code]}
        winner, radius = commonest(counts, threat)
        values.append(next(spellings[way] for way in ways[code] if repr(spellings[way]) == winner))
        if key is tidy_key:
            listed = ", ".join(sorted(counts, key=lambda way: (-counts[way], way))[:3])
            caps[code] = Cap(radius, f"the commonest spelling of one label ({listed})")
            merged |= {code: listed} if len(counts) > 1 else {}
    kind = column.dtype if isinstance(column, np.ndarray) and column.dtype.kind in "biuf" else None
    codes, usual_type = codes[spelling_of_row], None
    types = [
        storage_type(label) if found else None for label, found in zip(spellings, keys, strict=True)
    ]
    if key is tidy_key and len(set(types) - {None}) > 1:
        labelled = codes != NO_LABEL
        owners = None if contributors is None else contributors[labelled].tolist()
        usual_type = commonest_type(
            count_backers(np.array(types, object)[spelling_of_row[labelled]], owners), threat
        )
    return codes, Labels(_label_array(values, kind), caps, merged, usual_type=usual_type)


def storage_type(label: object) -> str:
    """Labels can share a typed column where this is the same."""
    too_long = type(label) is int and not -(2**63) <= label < 2**63
    return "long" if too_long else type(label).__name__


def commonest_type(backers: Mapping[str, int], threat: Threat) -> tuple[str, Cap]:
    name, radius = commonest(backers, threat)
    return name, Cap(radius, "the commonest type of the labels (list them in a settings file)")


def count_honest_labels(codes: Ints, contributors: Hashes | None, budget: int) -> tuple[int, int]:
    """How many labels and rows are left without the `budget` rows or contributors that bring most."""
    labelled, budget = codes != NO_LABEL, max(budget, 1)
    if contributors is None:
        return len(pd.unique(codes[labelled])) - budget, int(labelled.sum())
    owners, own = pd.factorize(contributors[labelled])[0], pd.Series(codes[labelled])
    rest = own[~np.isin(owners, own.groupby(owners).nunique().nlargest(budget).index)]
    return rest.nunique(), len(rest)


def is_labelled(column: Any) -> Bools:
    """Which cells of a target column hold a label or a finite number."""
    spellings, spelling_of_row = distinct_labels(column, tidy=False)
    return np.array([exact_key(spelling) is not None for spelling in spellings], bool)[
        spelling_of_row
    ]


def match_labels(
    labels: Sequence[Any], known: Sequence[Any], key: Callable[[object], LabelKey]
) -> Ints:
    """Each label's place among the known ones, or -1. An exact match comes first."""
    exact = {exact_key(label): place for place, label in enumerate(known)}
    places = [exact.get(exact_key(label), NO_LABEL) for label in labels]
    if NO_LABEL in places:
        alike: dict[LabelKey, int] = {
            found: place for place, label in enumerate(known) if (found := key(label))
        }
        pairs = zip(labels, places, strict=True)
        places = [alike.get(key(label), NO_LABEL) if place < 0 else place for label, place in pairs]
    return np.array(places, dtype=np.int32)


def match_truth(
    y: Any, known: Array, key: Callable[[object], LabelKey] = tidy_key
) -> tuple[Ints, Array]:
    """Each query's true label as a place, or -1, in `known` followed by any new labels."""
    spellings, spelling_of_row = distinct_labels(one_column(y, "y"), tidy=key is tidy_key)
    places = match_labels(spellings, known.tolist(), key)
    new = {key(label): label for label, place in zip(spellings, places, strict=True) if place < 0}
    labels = [*known.tolist(), *(label for found, label in new.items() if found)]
    places = match_labels(spellings, labels, key) if len(labels) > len(known) else places
    return places[spelling_of_row], _label_array(labels)


def read_values(y: Any, schema: Schema) -> Floats:
    """Numeric targets; NaN where a cell is missing, infinite or not a number."""
    numbers = read_cells(one_column(y, "y"), schema, dates=False).numbers
    return np.where(np.isfinite(numbers), numbers, np.nan)


def read_contributors(groups: Any) -> Hashes | None:
    """A hash of each row's contributor. All missing names are one contributor."""
    if groups is None:
        return None
    column = one_column(groups, "groups")
    refuse_rounded(column, "the contributors")
    return hash_rows(table_of(None, [read_names(column, Schema())], Schema()))


def distinct_labels(column: Any, tidy: bool) -> tuple[list[Any], Ints]:
    """The distinct spellings in a column, and each row's place among them."""
    if isinstance(column, pa.Array) and pa.types.is_floating(column.type):
        column = np.asarray(column)
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        native = column.astype(column.dtype.newbyteorder("="), copy=False)
        native = native + 0.0 if native.dtype.kind == "f" else native  # -0.0 becomes 0.0
        place_of_row, found = pd.factorize(native, use_na_sentinel=False)
        return found.tolist(), place_of_row
    if isinstance(column, pa.Array) and (
        column.type == pa.large_string()
        or pa.types.is_integer(column.type)
        or column.type == pa.bool_()
    ):
        encoded = column.dictionary_encode(null_encoding="encode")
        ways, place_of_entry = distinct_labels(as_objects(encoded.dictionary), tidy)
        return ways, place_of_entry[np.asarray(encoded.indices)]
    spellings: list[Any] = []
    place_of_spelling: dict[str, int] = {}
    places = []
    for value in python_values(column):
        label = value.item() if isinstance(value, np.generic) else value
        if tidy and isinstance(label, str):
            label = label[:MAX_CELL_LENGTH].encode(errors="replace").decode()
        place = place_of_spelling.setdefault(repr(label), len(spellings))
        if place == len(spellings):
            spellings.append(label)
        places.append(place)
    return spellings, np.array(places, dtype=np.int64)


def _label_array(values: Sequence[Any], kind: np.dtype[Any] | None = None) -> Array:
    kinds = {type(value) for value in values}
    small_integers = kinds == {int} and max(map(abs, values)) < 2**63
    if kind is not None or small_integers or kinds in ({float}, {bool}):
        return np.array(values, dtype=kind)
    return np.fromiter(values, dtype=object, count=len(values))
