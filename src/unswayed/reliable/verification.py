"""Hand a table and its proofs to the checker."""

from typing import Any

import numpy as np

from unswayed.arrays import Ints, Rows
from unswayed.errors import InputError
from unswayed.reliable.checker import failures
from unswayed.tables.rows import indexable
from unswayed.tables.schema import Schema
from unswayed.tables.table import find_column, read_table
from unswayed.tables.targets import read_labels
from unswayed.threats import Threat

FORMAT, VERSION = "unswayed proofs", 1


def verify(proofs: Any, X: Rows, y: Any, *, row_numbers: Ints | None = None) -> list[str]:
    """Why the proofs fail on these training rows. The list is empty only if every proof holds."""
    require_proofs(proofs)
    table, (codes, labels) = read_table(indexable(X), Schema()), read_labels(y, Threat())
    if len(codes) != len(table):
        raise InputError(f"X has {len(table)} rows, but y has {len(codes)}.")
    names = table.names or tuple(map(str, range(table.shape[1])))
    places = [find_column(str(name), names, "the training table") for name in proofs["features"]]
    points = table.numbers[:, places]
    usable = np.flatnonzero(np.isfinite(points).all(axis=1) & (codes >= 0))
    rows = zip(
        (usable if row_numbers is None else np.asarray(row_numbers)[usable]).tolist(),
        points[usable].tolist(),
        map(str, labels.values[codes[usable]].tolist()),
        strict=True,
    )
    return list(failures(proofs, list(rows)))


def require_proofs(proofs: Any) -> None:
    if not isinstance(proofs, dict) or proofs.get("format") != FORMAT:
        raise InputError("these are not proofs that `prove` wrote.")
    if proofs.get("version") != VERSION:
        raise InputError(
            f"the proofs are in version {proofs.get('version')!r} of the format; "
            f"this release reads version {VERSION}."
        )
    if not isinstance(proofs.get("features"), list) or not isinstance(
        proofs.get("target"), str | None
    ):
        raise InputError("the proofs do not name their features and target.")
