"""Check proofs in exact arithmetic. This file imports only the standard library.

A proof says: every hypothesis that gets at most `budget` rows wrong gives `point` this `label`.
The document also shows that there is such a hypothesis, so that this is not true emptily.
"""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import permutations, starmap
from math import inf, lcm
from operator import mul
from typing import Any

Example = tuple[tuple[float, ...], str | None]


class Invalid(Exception):
    """The reason that a proof fails."""


def failures(document: dict[str, Any], rows: list[tuple[int, list[float], str]]) -> Iterator[str]:
    """Why the document does not hold for these (number, point, label) rows; nothing if it does."""
    if _sha256(rows) != document.get("table_sha256"):
        yield "the training rows are not the ones that the proofs were made from"
    where = "the document"
    try:
        checker = Checker(
            document, {number: (tuple(point), label) for number, point, label in rows}
        )
        for proof in document["proofs"]:
            where = f"query {proof['query']}"
            try:
                checker.check(proof)
            except Invalid as reason:
                yield f"{where}: {reason}"
    except Invalid as reason:
        yield str(reason)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        yield f"{where} is malformed ({type(error).__name__}: {error})"
    if _sha256({key: document[key] for key in document.keys() - {"sha256"}}) != document.get(
        "sha256"
    ):
        yield "the proofs were changed after they were written: their checksum differs"


class Checker:
    def __init__(self, document: dict[str, Any], rows: dict[int, Example]) -> None:
        self.document, self.labels = document, document["labels"]
        _require(type(self.labels) is list, "the labels are no list")
        self.rows = {number: row for number, row in rows.items() if row[1] in self.labels}
        _require(type(document["budget"]) is int, "the budget is no whole number")
        _require(2 <= len(self.labels) == len(set(self.labels)), "the labels are not distinct")
        # Every hypothesis errs on the rows of any other label.
        self.budget = document["budget"] - (len(rows) - len(self.rows))
        pairs = list(permutations(self.labels, 2))
        patterns: dict[str, Sequence[Sequence[str]]] = {
            "halfspaces": [],
            "stumps": pairs,
            "intervals": [(outside, inside, outside) for outside, inside in pairs],
            "bands": [tuple(self.labels)],
        }
        self.patterns = patterns[document["hypotheses"]]
        self.features: range = range(len(document["features"]))
        self.lines, self.slots = cache(self._lines), cache(self._slots)
        self.in_slot, self.vector = cache(self._in_slot), cache(self._vector)
        if document["proofs"]:
            _require(self._some_fit() <= self.budget, "no hypothesis is shown to fit the budget")
            if document["hypotheses"] != "bands":
                self._no_other_label_fits(Counter(label for _, label in rows.values()))
            self.shared = document.get("conflicts", [])
            for numbers in self.shared:
                self._conflict(numbers, [])

    def check(self, proof: dict[str, Any]) -> None:
        point, label = tuple(proof["point"]), proof["label"]
        _require(label in self.labels, f"{label!r} is not one of the labels")
        finite = all(type(value) is float and abs(value) < inf for value in point)
        _require(finite and len(point) == len(self.features), "its point is malformed")
        rivals = [other for other in self.labels if other != label]
        forced: float
        if self.patterns:
            count = proof["first_rows"]
            forced = min(
                self.in_slot(count, feature, self._slot(count, feature, point[feature]), rival)
                for feature in self.features
                for rival in rivals
            )
        elif "conflicts" in proof:
            # A halfspace that gave the rival label would err somewhere in each disjoint set.
            sets = self.shared + proof["conflicts"]
            self._named([number for numbers in sets for number in numbers])
            for numbers in proof["conflicts"]:
                self._conflict(numbers, [(point, rivals[0])])
            forced = len(sets)
        else:
            x, y, one = self._vector(((*point, 0.0)[:2], rivals[0]))
            lines = self.lines(proof["first_rows"])
            forced = min((n for a, b, c, n in lines if a * x + b * y + c * one > 0), default=inf)
        _require(
            forced > self.budget, "its rows leave a hypothesis with another label in the budget"
        )

    def _named(self, numbers: list[int]) -> list[Example]:
        _require(len(set(numbers)) == len(numbers), "it uses a training row twice")
        missing = [number for number in numbers if number not in self.rows]
        _require(not missing, f"it names rows that are not usable training rows: {missing}")
        return [self.rows[number] for number in numbers]

    def _no_other_label_fits(self, counts: Counter[str | None]) -> None:
        """A rule has two labels, and errs on the rows of all others."""
        for label in counts.keys() - set(self.labels):
            partner = next((n for other, n in counts.most_common(2) if other != label), 0)
            wrong = counts.total() - counts[label] - partner
            _require(wrong > self.document["budget"], f"the label {label!r} is not ruled out")

    def _some_fit(self) -> float:
        """The mistakes of one hypothesis on the whole table."""
        examples = list(self.rows.values())
        if self.patterns:
            lines = (_along(examples, feature)[1] for feature in self.features)
            return min(_fewest(slots, pattern) for slots in lines for pattern in self.patterns)
        _require(len(self.labels) == 2, "a halfspace has two labels")
        weights = _whole([Fraction(weight) for weight in self.document["witness"]])
        return sum(_dot(weights, self._vector(example)) <= 0 for example in examples)

    # Halfspaces. One gets an example right when its weights have a positive product with the vector.

    def _vector(self, example: Example) -> list[int]:
        sign = 1 if example[1] == self.labels[1] else -1
        return [sign * value for value in _whole([*example[0], 1])]

    def _conflict(self, numbers: list[int], more: list[Example]) -> None:
        """Positive products cannot add up to 0, so no halfspace gets all of these right."""
        vectors = [self.vector(example) for example in self._named(numbers) + more]
        amounts = _dependence(vectors)
        cancel = not any(_dot(amounts, column) for column in zip(*vectors, strict=True))
        one_sign = any(amounts) and (min(amounts) >= 0 or max(amounts) <= 0)
        _require(cancel and one_sign, f"the training rows {numbers} do not force a mistake")

    def _lines(self, count: int) -> list[tuple[int, int, int, int]]:
        """(a, b, c, mistakes) of each line through two points that is next to a rule in the budget.

        The rules that label the rows alike are the positive combinations of the lines next to them,
        so a rule can give a point a label only if one of those lines does. Three points with no rows
        make sure that there are such lines.
        """
        _require(len(self.features) <= 2, "only a proof in the plane may try every line")
        examples = self._named(self.document["ranked_rows"][:count])
        *flat, one = _whole([value for point, _ in examples for value in (*point, 0)[:2]] + [1])
        points = {point: [0, 0] for point in ((0, 0), (one, 0), (0, one))}
        for x, y, (_, label) in zip(flat[::2], flat[1::2], examples, strict=True):
            points.setdefault((x, y), [0, 0])[self.labels.index(label)] += 1
        # Enough bits that different slopes get different keys.
        bits, lines = 2 * max(map(abs, [*flat, one])).bit_length() + 4, []
        for (x, y), at_pivot in points.items():
            # Turn a line about this point, from level; `wrong` counts with label 1 on its left.
            wrong, change, direction = 0, defaultdict[float, int](int), {}
            for (u, v), (zeros, ones) in points.items():
                if (u, v) != (x, y):
                    side = 1 if (v, u) > (y, x) else -1
                    dx, dy = side * (u - x), side * (v - y)
                    angle = (-dx << bits) // dy if dy else -inf
                    wrong += zeros if side > 0 else ones
                    change[angle] += side * (ones - zeros)
                    direction[angle] = dx, dy
            for angle in sorted(change):
                before, wrong, (dx, dy) = wrong, wrong + change[angle], direction[angle]
                flipped = len(examples) - sum(at_pivot) - max(before, wrong)
                for sign, cost in ((1, min(before, wrong)), (-1, flipped)):
                    if cost + min(at_pivot) <= self.budget:
                        a, b = -sign * dy, sign * dx
                        lines.append((a * one, b * one, -a * x - b * y, cost + min(at_pivot)))
        return lines

    # Segments of one feature.

    def _slots(self, count: int, feature: int) -> tuple[list[float], list[Counter[str | None]]]:
        return _along(self._named(self.document["ranked_rows"][:count]), feature)

    def _slot(self, count: int, feature: int, value: float) -> int:
        values = self.slots(count, feature)[0]
        return bisect_left(values, value) + bisect_right(values, value)

    def _in_slot(self, count: int, feature: int, slot: int, label: str | None) -> float:
        slots = self.slots(count, feature)[1]
        return min(_fewest(slots, pattern, slot, label) for pattern in self.patterns)


def _along(examples: list[Example], feature: int) -> tuple[list[float], list[Counter[str | None]]]:
    """The feature's distinct values, and the labels in each gap and at each value, in order."""
    values = sorted({point[feature] for point, _ in examples})
    slots: list[Counter[str | None]] = [Counter() for _ in range(2 * len(values) + 1)]
    for point, label in examples:
        slots[2 * bisect_left(values, point[feature]) + 1][label] += 1
    return values, slots


def _fewest(
    slots: list[Counter[str | None]], pattern: Sequence[str], at: int = -1, given: str | None = None
) -> float:
    """The fewest mistakes of segments with this pattern of labels, if slot `at` gets `given`."""
    costs: list[float] = [0] * len(pattern)
    for place, slot in enumerate(slots):
        before, total = inf, slot.total()
        for segment, label in enumerate(pattern):
            before = min(before, costs[segment])
            costs[segment] = inf if place == at and label != given else before + total - slot[label]
    return min(costs)


def _dependence(vectors: list[list[int]]) -> list[int]:
    """Amounts of the vectors that cancel, or zeros. The caller checks them."""
    width, reduced = len(vectors[0]), list[tuple[int, list[int]]]()
    for place, vector in enumerate(vectors):
        row = vector + [int(other == place) for other in range(len(vectors))]
        divisor = 1
        for axis, earlier in reduced:
            lead, own = earlier[axis], row[axis]
            row = [(lead * a - own * b) // divisor for a, b in zip(row, earlier, strict=True)]
            divisor = lead
        if not any(row[:width]):
            return row[width:]
        reduced.append((next(axis for axis in range(width) if row[axis]), row))
    return [0] * len(vectors)


def _whole(values: Sequence[float | Fraction]) -> list[int]:
    """The values times a positive number that makes them all whole."""
    ratios = [value.as_integer_ratio() for value in values]
    scale = lcm(*(below for _, below in ratios))
    return [above * (scale // below) for above, below in ratios]


def _dot(one: Sequence[int], other: Sequence[int]) -> int:
    return sum(starmap(mul, zip(one, other, strict=True)))


def _sha256(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise Invalid(reason)
