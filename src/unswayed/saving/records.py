"""What a record of the schema is, and how its arrays are checked."""

from functools import cache
from typing import Any, get_type_hints

import msgspec
import numpy as np
from scipy import sparse


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag=True, tag_field="is"):
    """An array is declared as `Annotated[Any, "types: sizes"]`, such as "f4 f8: rows 3".

    Sizes of one name must agree within a record. Among the types, "none" lets the array be
    absent, "sparse" makes it a CSR matrix, and "dense" lets it be either.
    """

    def __post_init__(self) -> None:
        sizes: dict[str, int] = {}
        for name, types, dimensions in _arrays_of(type(self)):
            if (array := getattr(self, name)) is None and "none" in types:
                continue
            forms = (
                np.ndarray
                if "sparse" not in types
                else sparse.csr_array | (np.ndarray if "dense" in types else sparse.csr_array)
            )
            require(
                isinstance(array, forms)
                and array.dtype.str[1:] in types
                and array.ndim == len(dimensions),
                f"{name} has the wrong type",
            )
            for size, dimension in zip(array.shape, dimensions, strict=True):
                require(
                    size
                    == (
                        int(dimension) if dimension.isdigit() else sizes.setdefault(dimension, size)
                    ),
                    f"{name} has the wrong shape",
                )
        self.check()

    def check(self) -> None:
        """What must hold between the fields."""


@cache
def _arrays_of(kind: type) -> list[tuple[str, list[str], list[str]]]:
    notes = {
        name: getattr(hint, "__metadata__", [None])[0]
        for name, hint in get_type_hints(kind, include_extras=True).items()
    }
    return [
        (name, note.split(":")[0].split(), note.split(":")[1].split())
        for name, note in notes.items()
        if isinstance(note, str)
    ]


def require(holds: Any, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(fault)


def require_places(places: Any, count: int, name: str, least: int = 0) -> None:
    require((least <= places) & (places < count), f"{name} are out of range")


def require_starts(starts: Any, total: int, name: str) -> None:
    """Where each run begins, and the last ends."""
    require(
        len(starts) > 1 and starts[0] == 0 and starts[-1] == total,
        f"{name} do not cover their runs",
    )
    require(starts[1:] >= starts[:-1], f"{name} are out of order")


def require_finite(matrix: Any, name: str) -> None:
    require(
        np.isfinite(matrix.data if sparse.issparse(matrix) else matrix), f"{name} are not finite"
    )
