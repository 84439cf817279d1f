"""Python values as JSON. What JSON lacks is an object whose key "$" names its type."""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from scipy import sparse

from unswayed.arrays import Array
from unswayed.errors import InputError

_WIDEST_MATRIX = 2**28


def _matrix(parts: list[Any]) -> Any:
    *arrays, shape = parts
    if [one.dtype.kind for one in arrays] != ["f", "i", "i"] or max(shape) > _WIDEST_MATRIX:
        raise ValueError("a sparse matrix of the wrong type or size")
    matrix = sparse.csr_array(tuple(arrays), tuple(shape))
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any():  # SciPy does not look, if the last is 0.
        raise ValueError("a sparse matrix whose rows overlap")
    return matrix


#: name: (the types, a value's parts, the value from those). A subclass comes before its base.
TYPES: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple | range, list, tuple),
    "dict": (dict, lambda value: list(map(list, value.items())), dict),
    "objects": (np.ndarray, np.ndarray.tolist, lambda items: np.fromiter(items, object)),
    "matrix": (sparse.csr_array, lambda m: [m.data, m.indices, m.indptr, list(m.shape)], _matrix),
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    **{
        kind.__name__: (kind, kind.isoformat, kind.fromisoformat) for kind in (datetime, date, time)
    },
    "duration": (
        timedelta,
        lambda t: [t.days, t.seconds, t.microseconds],
        lambda parts: timedelta(*parts),
    ),
}


def to_json(value: Any, arrays: list[Array]) -> Any:
    """Arrays of numbers are added to `arrays`, and referred to by their place."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if (
        value is None
        or type(value) in (bool, int, str)
        or (type(value) is float and math.isfinite(value))
    ):
        return value
    if isinstance(value, list):
        return [to_json(part, arrays) for part in value]
    if isinstance(value, dict) and all(type(key) is str and key != "$" for key in value):
        return {key: to_json(part, arrays) for key, part in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"$": "array", "of": len(arrays) - 1}
    for name, (kind, take_apart, _) in TYPES.items():
        if isinstance(value, kind):
            return {"$": name, "of": to_json(take_apart(value), arrays)}
    raise InputError(
        f"a {type(getattr(value, 'learner', value)).__name__} cannot be saved as plain data. The learners "
        "that can are those of a settings file; for others, use pickle, and load only files that you trust."
    )


def from_json(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, list):
        return [from_json(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {key: from_json(part, arrays) for key, part in value.items()}
    return (
        arrays[value["of"]]
        if value["$"] == "array"
        else TYPES[value["$"]][2](from_json(value["of"], arrays))
    )
