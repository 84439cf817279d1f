"""Arrays, images and tables as a linear model's features, and features back as rows."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from unswayed.arrays import Floats, Matrix, Rows
from unswayed.errors import InputError
from unswayed.exposure.region import NUMBERS, Region
from unswayed.tables.rows import pixel_levels

MAX_FEATURES = 100_000
#: (low, high) for every number, or a mapping of column names or positions to those. The key None
#: stands for the rest.
Box = tuple[Any, Any] | Mapping[Any, tuple[float, float] | None] | None


class Encoding(Protocol):
    """Fitted to the clean rows, and then fixed.

    Attributes:
        about: What the model sees, in words.
        names: What to call each feature; all of one category column have one name.
        centres, scales: A feature times its scale, plus its centre, is in the user's units.
    """

    about: str
    region: Region
    names: list[str]
    centres: Floats
    scales: Floats

    def encode(self, X: Rows) -> Matrix: ...

    def decode(self, points: Floats) -> Rows: ...


def limits_of(low: Any, high: Any, whole: Any, given: Any) -> tuple[Any, Any]:
    """The range of some numbers: the given one, if any, narrowed to whole numbers where they are."""
    if given is None:
        return low, high
    try:
        low, high = (np.broadcast_to(np.asarray(end, float).ravel(), np.size(low)) for end in given)
    except (TypeError, ValueError):
        raise InputError(
            f"a box is a low and a high number, or arrays of them; got {given!r}."
        ) from None
    low, high = (
        np.where(whole, np.ceil(low - 1e-9), low),
        np.where(whole, np.floor(high + 1e-9), high),
    )
    if not (np.isfinite(low) & np.isfinite(high) & (low <= high)).all():
        raise InputError(f"the box {given!r} is unbounded, or holds no valid value.")
    return low, high


class ArrayEncoding:
    """Numbers as they are. Images are scaled to run from 0 to 1."""

    def __init__(self, X: Matrix, box: Box) -> None:
        self.shape, self.dtype, self.sparse = X.shape[1:], X.dtype, sparse.issparse(X)
        white = pixel_levels(X)
        is_image, self.levels = white is not None, white or 1.0
        flat = self._flat(X)
        low, high = flat.min(axis=0).toarray(), flat.max(axis=0).toarray()
        fractional = flat.indices[flat.data != np.round(flat.data)]
        whole = np.bincount(fractional, minlength=flat.shape[1]) == 0
        if is_image:
            low, high, whole[:] = np.minimum(low, 0), np.maximum(high, self.levels), whole.all()
        boxes: Mapping[Any, Any] = box if isinstance(box, Mapping) else {None: box}
        for place in sorted(boxes, key=lambda place: place is not None):
            if place is not None and place not in range(len(low)):
                raise InputError(f"the box names {place!r}, but features go by position here.")
            span, given = slice(None) if place is None else slice(place, place + 1), boxes[place]
            if given is not None and self.levels > 1:
                given = tuple(np.multiply(end, self.levels) for end in given)
            low[span], high[span] = limits_of(low[span], high[span], whole[span], given)
        if is_image and not 0 <= low.min() <= high.max() <= self.levels:
            raise InputError("pixels run from 0 to 1 here, and so must the box.")
        # Features that are always 0 cannot matter, and a hashed matrix has millions.
        seen = np.bincount(flat.indices, minlength=len(low)) > 0
        self.used = used = np.flatnonzero(seen | (low != 0) | (high != 0))
        if not 0 < len(used) <= MAX_FEATURES:
            raise InputError(f"an audit takes 1 to {MAX_FEATURES:,} features, not {len(used):,}.")
        self.whole, zeros = whole[used], np.zeros(len(used))
        self.centres: Floats = zeros
        self.scales: Floats = zeros + 1
        low, high, steps = (side[used] / self.levels for side in (low, high, whole))
        self.region = Region(low, high, steps, zeros, np.array([0, len(used)]), np.array([NUMBERS]))
        places = np.transpose(np.unravel_index(used, self.shape)).tolist()
        self.names = [f"pixel {tuple(p)}" if is_image else f"feature {p[0]}" for p in places]
        self.about = "pixels from 0 to 1" if is_image else "the numbers as they are"

    def encode(self, X: Matrix) -> Matrix:
        if getattr(X, "shape", ())[1:] != self.shape:
            raise InputError(f"the test rows must be arrays of shape {self.shape}, as in training.")
        flat = self._flat(X)[:, self.used]
        flat.data /= self.levels
        return flat

    def decode(self, points: Floats) -> Matrix:
        values = sparse.csr_array(
            np.where(self.whole, np.round(points * self.levels), points * self.levels)
        )
        shape = (len(points), int(np.prod(self.shape)))
        rows = sparse.csr_array((values.data, self.used[values.indices], values.indptr), shape)
        with np.errstate(all="ignore"):
            if (rows.data.astype(self.dtype) == rows.data).all():
                rows = rows.astype(self.dtype)
        return rows if self.sparse else rows.toarray().reshape(-1, *self.shape)

    def _flat(self, X: Matrix) -> Matrix:
        flat = X if sparse.issparse(X) else np.asarray(X).reshape(len(X), -1)
        flat = sparse.csr_array(flat, dtype=np.float64, copy=True)
        flat.sum_duplicates()
        if not (np.abs(flat.data) < 1e50).all():
            raise InputError(
                "X has missing, infinite or huge numbers; a frame may have missing ones."
            )
        return flat
