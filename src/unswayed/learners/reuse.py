"""Submodels of an earlier fit, found again by everything that went into them."""

import secrets
import sys
from dataclasses import dataclass, field, fields, is_dataclass
from types import FunctionType
from typing import Any

import numpy as np

from unswayed.arrays import Array, Rows
from unswayed.learners.shards import Shards
from unswayed.tables.digests import digest, digester
from unswayed.tables.rows import exactly

KEY_BYTES = 32


@dataclass
class Reuse:
    """Each submodel under its key; None for one that could not be fitted.

    A submodel is a function of what its key digests, so taking it from here is refitting it.
    """

    fits: dict[bytes, Any] = field(default_factory=dict)
    n_refitted: int = 0

    def split(self, keys: Array, shards: Shards) -> tuple[dict[int, Any], list[int]]:
        """The submodels that are here, and those that have rows but are not."""
        occupied = np.flatnonzero(shards.sizes).tolist()
        found = {m: self.fits[key] for m in occupied if (key := keys[m].tobytes()) in self.fits}
        if all(fit is None for fit in found.values()):
            found = {}  # If they all fail again, the error is wanted.
        self.n_refitted += len(occupied) - len(found)
        return found, [model for model in occupied if model not in found]


def keys_of(X: Rows, shards: Shards, learner: object, label_values: Array | None = None) -> Array:
    """Submodels by bytes: a digest of the learner, the seed, and the rows, targets and weights."""
    keys, of_rows = np.zeros((len(shards), KEY_BYTES), np.uint8), digester(X)
    shared = digest(_describe(learner))
    for model in np.flatnonzero(shards.sizes).tolist():
        span, labels = shards.span(model), shards.labels_of(model)
        key = digest(
            shared,
            str(model if shards.parents is None else shards.parents[model]),
            of_rows(shards.rows[span]),
            shards.targets[span],
            None if shards.weights is None else shards.weights[span],
            None if label_values is None else exactly(label_values[labels].tolist()),
        )
        keys[model] = np.frombuffer(key, np.uint8)
    return keys


def by_key(keys: Array, fits: dict[int, Any]) -> dict[bytes, Any]:
    return {
        keys[model].tobytes(): fits.get(model)
        for model in np.flatnonzero(keys.any(axis=1)).tolist()
    }


def _describe(value: object) -> str:
    """Text that is the same for two settings only if they are."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        kind = type(value)
        release = getattr(sys.modules.get(kind.__module__.split(".")[0]), "__version__", "")
        settings = _describe(sorted(value.get_params(False).items()))
        return f"{kind.__module__}.{kind.__qualname__} {release} {settings}"
    if is_dataclass(value) and not isinstance(value, type):
        return f"{type(value).__name__} {_describe([getattr(value, one.name) for one in fields(value)])}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_describe, value))}]"
    if isinstance(value, FunctionType):
        # A lambda cannot be pickled, and a named function may have been defined again.
        cells = [
            cell.cell_contents
            for cell in value.__closure__ or ()
            if cell.cell_contents is not value
        ]
        return f"{value!r}{hash(value.__code__)}{_describe([cells, value.__defaults__])}"
    try:
        return exactly(value)
    except Exception:  # What cannot be compared is fitted again.
        return secrets.token_hex()
