"""A table as a team would usually encode it: scaled numbers, one-hot categories and word counts."""

import warnings
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from unswayed.arrays import Array, Floats, Matrix, Native, starts_of
from unswayed.errors import InputError, Note, require_choice
from unswayed.exposure.encoding import MAX_FEATURES, Box, limits_of
from unswayed.exposure.region import CATEGORY, NUMBERS, WORDS, Region
from unswayed.exposure.written import Written
from unswayed.tables.cells import read_cells
from unswayed.tables.schema import Schema
from unswayed.tables.table import find_column

MOST_CATEGORIES, MOST_WORDS = 200, 5_000
_LEAST_WORDS_IN_PROSE = 3
_HUGE = 1e50
#: The years 1 to 9999.
_DAYS = (-719_162, 2_932_896)
SCALES = {
    "balanced": "numbers centred and divided by two deviations",
    "standard": "standardised numbers",
    "range": "numbers scaled from 0 to 1",
    "none": "numbers as they are",
}


class _Column:
    """One column's features. `low` and `high` are in the user's units."""

    kind: int
    names: list[str]
    low: Any = 0.0
    high: Any = 1.0
    step: float = 1.0
    lengths: Any = 0.0
    centre: float = 0.0
    scale: float = 1.0

    def encode(self, rows: Written, place: int) -> Matrix:
        raise NotImplementedError

    def decode(self, block: Floats) -> Any:
        raise NotImplementedError


class _Numbers(_Column):
    """A cell that is no number counts as the mean."""

    kind = NUMBERS

    def __init__(self, name: str, numbers: Floats, written: Array, box: Any, scale: str) -> None:
        known = np.abs(numbers) < _HUGE
        values, example = numbers[known], written[known.argmax()]
        self.names, self.mean, self.step = [name], values.mean(), float((values % 1 == 0).all())
        self.low, self.high = limits_of(values.min(), values.max(), self.step, box)
        if scale != "none" and np.ptp(values):
            self.centre = values.min() if scale == "range" else self.mean
            # Two deviations put a number on the scale of a 0-or-1 column (Gelman 2008).
            spreads = {
                "balanced": 2 * values.std(),
                "standard": values.std(),
                "range": np.ptp(values),
            }
            self.scale = spreads[scale]
        elif scale != "none":
            self.centre = self.mean
        as_number, as_date = (
            read_cells([example], Schema(), dates=d).numbers[0] for d in (False, True)
        )
        self.example, self.date_texts = example, np.isnan(as_number) and not np.isnan(as_date)
        self.truths = str(example).strip().lower() in ("true", "false")

    def encode(self, rows: Written, place: int) -> Matrix:
        numbers = rows.table.numbers[:, [place]]
        filled = np.where(np.abs(numbers) < _HUGE, numbers, self.mean)
        return sparse.csr_array((filled - self.centre) / self.scale)

    def decode(self, block: Floats) -> Any:
        values = np.clip(block[:, 0] * self.scale + self.centre, self.low, self.high)
        values = values.round() if self.step else values
        if isinstance(self.example, timedelta):
            return [timedelta(days) for days in values.clip(-_DAYS[1], _DAYS[1])]
        if isinstance(self.example, date) or self.date_texts:
            epoch = datetime(1970, 1, 1, tzinfo=UTC if getattr(self.example, "tzinfo", 0) else None)
            moments = [epoch + timedelta(days) for days in values.clip(*_DAYS)]
            if isinstance(self.example, datetime):
                return moments
            days = [moment.date() if self.step else moment for moment in moments]
            return [day.isoformat() for day in days] if self.date_texts else days
        if self.truths and np.isin(values, (0, 1)).all():
            return values.astype(bool)
        return values.astype(np.int64) if self.step and abs(values).max() < 2**53 else values


class _Categories(_Column):
    kind = CATEGORY

    def __init__(self, name: str, texts: Array, written: Array) -> None:
        counts = Counter(texts[texts != ""].tolist())
        self.texts = sorted(counts, key=lambda text: (-counts[text], text))[:MOST_CATEGORIES]
        spellings = dict(zip(texts.tolist(), written, strict=True))
        self.written = np.fromiter((spellings[text] for text in self.texts), object)
        self.names = [name] * len(self.texts)

    def encode(self, rows: Written, place: int) -> Matrix:
        found = pd.Index(self.texts).get_indexer(rows.texts(place))
        known = np.flatnonzero(found >= 0)
        cells = np.ones(len(known)), (known, found[known])
        return sparse.csr_array(cells, (len(rows), len(self.texts)))

    def decode(self, block: Floats) -> Any:
        return self.written[block.argmax(axis=1)]


class _Words(_Column):
    """The attacker's text is no longer than the longest clean one."""

    kind = WORDS

    def __init__(self, name: str, texts: list[str]) -> None:
        self.counter = CountVectorizer(max_features=MOST_WORDS)
        self.high = self.counter.fit_transform(texts).max(axis=0).toarray().ravel()
        self.words = self.counter.get_feature_names_out()
        self.lengths = np.array([len(word) + 1 for word in self.words]) / (max(map(len, texts)) + 1)
        self.names = [f"{name}: {word}" for word in self.words]

    def encode(self, rows: Written, place: int) -> Matrix:
        return sparse.csr_array(self.counter.transform(rows.prose(place)), dtype=np.float64)

    def decode(self, block: Floats) -> Any:
        return [" ".join(np.repeat(self.words, counts)) for counts in block.round().astype(int)]


def _is_prose(texts: Array) -> bool:
    sample = [text for text in texts[:2000].tolist() if text]
    words = [len(CountVectorizer().build_tokenizer()(text)) for text in sample[:300]]
    variety = len(set(sample)) / max(len(sample), 1)
    least = _LEAST_WORDS_IN_PROSE if variety < 0.8 else 1.5
    return variety > 0.25 and sum(words) >= least * len(words)


class TableEncoding:
    def __init__(self, rows: Written, box: Box, scale: str) -> None:
        table, numbers = rows.table, SCALES[require_choice("scale", scale, SCALES)]
        self.header, self.width = table.names, table.shape[1]
        self.shown = shown = table.names or tuple(map(str, range(self.width)))
        boxes = dict(box) if isinstance(box, Mapping) else {None: box}
        general = boxes.pop(None, None)
        by_place = {find_column(str(name), shown, "the table"): one for name, one in boxes.items()}
        self.columns: dict[int, _Column] = {}
        for place, (name, cells) in enumerate(zip(shown, rows.cells, strict=True)):
            n_texts = int((table.codes[:, place] >= 0).sum())
            n_numbers = int((np.abs(table.numbers[:, place]) < _HUGE).sum())
            if n_numbers and n_numbers >= n_texts:
                own = by_place.pop(place, general)
                self.columns[place] = _Numbers(name, table.numbers[:, place], cells, own, scale)
            elif n_texts and _is_prose(texts := rows.texts(place)):
                self.columns[place] = _Words(name, rows.prose(place))
            elif n_texts:
                self.columns[place] = _Categories(name, texts, cells)
            if min(n_texts, n_numbers) > len(table) / 100:
                lost = "text" if n_numbers >= n_texts else "numbers"
                warnings.warn(
                    f"{name!r} mixes numbers and text; its {lost} count as missing.", Note, 2
                )
        if by_place:
            raise InputError(f"the box names {shown[min(by_place)]!r}, which holds no numbers.")
        columns = list(self.columns.values())
        self.names = [name for column in columns for name in column.names]
        if not 0 < len(self.names) <= MAX_FEATURES:
            raise InputError(
                f"an audit takes 1 to {MAX_FEATURES:,} features, not {len(self.names):,}."
            )
        low, high, steps, lengths, self.centres, self.scales = (
            np.concatenate(
                [np.broadcast_to(getattr(c, part), len(c.names)) for c in columns], dtype=float
            )
            for part in ("low", "high", "step", "lengths", "centre", "scale")
        )
        kinds = np.array([column.kind for column in columns])
        self.region = Region(
            (low - self.centres) / self.scales,
            (high - self.centres) / self.scales,
            steps / self.scales,
            lengths,
            starts_of(np.array([len(column.names) for column in columns])),
            kinds,
        )
        parts = (
            numbers,
            "one-hot categories",
            "word counts",
        )
        self.about = "; ".join(parts[kind] for kind in np.unique(kinds))

    def encode(self, X: Native) -> Matrix:
        rows = Written.of(X, self.header)
        if len(rows.cells) != self.width:
            raise InputError(f"the test rows have {len(rows.cells)} columns, not {self.width}.")
        return sparse.hstack([c.encode(rows, place) for place, c in self.columns.items()], "csr")

    def decode(self, points: Floats) -> Native:
        cells: dict[str, Any] = {name: [None] * len(points) for name in self.shown}
        blocks = np.split(points, self.region.starts[1:-1], axis=1)
        for (place, column), block in zip(self.columns.items(), blocks, strict=True):
            cells[self.shown[place]] = column.decode(block)
        frame = pd.DataFrame(cells)
        return frame if self.header else frame.set_axis(range(self.width), axis=1)
