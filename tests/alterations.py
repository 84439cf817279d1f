"""Alter a model file as a forger would, who puts the checksum right."""

import copy
import warnings

import numpy as np

from unswayed import InputError, load
from unswayed.saving.container import read_container, write_container

_ODD = [None, True, -1, 0, 1, 2, 7, 2**31, 2**70, -0.5, 1e300, "", "cells", "rewrite", [], {}]


def _places(value):
    for key in value.keys() if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def alter(source, altered, rng):
    number, document, arrays = read_container(source)
    arrays = [array.copy() for array in arrays]
    if rng.random() < 0.5:
        array = arrays[place := rng.integers(len(arrays))]
        odd = rng.choice(
            [-1, -(2**31), 0, 1, 3, 99, 2**31 - 1]
            + [np.nan, np.inf, 1e300] * (array.dtype.kind == "f")
        )
        with warnings.catch_warnings(action="ignore"):
            changed = np.where(
                rng.random(array.shape) < rng.choice([2 / (array.size + 1), 1]), odd, array
            ).astype(array.dtype)
            retyped = array.astype(rng.choice(["f4", "f8", "i4", "i8", "u1", "?"]))
        others = [
            array[1:],
            array[:0],
            array[::-1],
            array.T,
            array[..., :-1],
            np.concatenate([array] * 2),
            retyped,
        ]
        arrays[place] = changed if rng.random() < 0.6 else others[rng.integers(len(others))]
    else:
        places = list(_places(document))
        (holder, key), (other, other_key) = (places[at] for at in rng.integers(len(places), size=2))
        nudged = holder[key] + int(rng.choice([-1, 1])) if type(holder[key]) is int else None
        holder[key] = [_ODD[rng.integers(len(_ODD))], copy.deepcopy(other[other_key]), nudged][
            rng.integers(3)
        ]
    write_container(altered, document, arrays, number)


def is_answered(path, queries):
    """False if it is refused. Any other error escapes."""
    try:
        model = load(path)
        model.predict_proba(queries) if hasattr(model, "classes_") else model.certify(
            queries, high=20
        )
        result = (
            model.certify(queries) if hasattr(model, "classes_") else model.interval(queries, 1)
        )
    except InputError:
        return False
    assert len(result) == len(queries)
    return True
