"""How much of a new distribution is still certified.

The certificates hold as they are on any distribution that the same truth labels. What changes is
their share, which unlabelled rows measure (Balcan, Hanneke, Pukdee, Sharma 2023).
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy.stats import binomtest

from unswayed.arrays import Bools, Rows
from unswayed.errors import InputError
from unswayed.reliable.classifier import ReliableClassifier, require_reliable
from unswayed.tables.targets import read_labels
from unswayed.threats import Threat

# Balls of fewer rows than this say more about the sample than about the distribution.
_LEAST_BALL, _WIDEST_BALL = 10, 4


@dataclass(frozen=True)
class Share:
    """The share certified, with an exact (Clopper-Pearson) interval for independent rows."""

    rows: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Shift:
    """Attributes:
    groups: Each subgroup's share; None stands for rows with no group. Each interval has the
        stated confidence by itself.
    disagreement: An estimate of the disagreement coefficient from the training distribution to
        the new one: the most, over r, of the share of new rows that hypotheses within r of the
        best disagree on, divided by r. The share not certified is about this times budget / rows.
    """

    overall: Share
    groups: dict[Any, Share]
    disagreement: float
    confidence: float
    kind: Literal["observed"] = "observed"


def measure_shift(
    model: ReliableClassifier, X: Rows, groups: Any = None, confidence: float = 0.95
) -> Shift:
    """The share of unlabelled rows X that a fitted model certifies, overall and by subgroup."""
    if not (isinstance(confidence, Real) and 0 < confidence < 1):
        raise InputError(f"confidence must be between 0 and 1, not {confidence!r}.")
    require_reliable(model)
    certified, by_group = model.region(X), {}
    if groups is not None:
        codes, names = read_labels(groups, Threat())
        if len(codes) != len(certified):
            raise InputError(f"X has {len(certified)} rows, but groups has {len(codes)}.")
        known = [*names.values.tolist(), None]
        by_group = {known[c]: _share(certified[codes == c], confidence) for c in np.unique(codes)}
    return Shift(_share(certified, confidence), by_group, _disagreement(model, X), confidence)


def _share(certified: Bools, confidence: float) -> Share:
    test = binomtest(int(certified.sum()), len(certified))
    return Share(len(certified), test.statistic, *map(float, test.proportion_ci(confidence)))


def _disagreement(model: ReliableClassifier, X: Rows) -> float:
    """A hypothesis with k more mistakes than the best stands in for one at distance k / rows."""
    fewest = model.assumption_.fewest_mistakes[1]
    least = max(model.assumption_.allowed - fewest, _LEAST_BALL)
    extra = np.arange(least, _WIDEST_BALL * least + 1)
    rival = model._oracle.mistakes(model._read_queries(X), fewest + int(extra[-1])).contest()[2]
    disputed = np.searchsorted(np.sort(rival), fewest + extra, side="right") / len(rival)
    return float((disputed / extra).max() * len(model._labelled))
