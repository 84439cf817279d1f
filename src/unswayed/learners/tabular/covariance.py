"""The kernel, and its weights tuned to one partition by their posterior probability."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from unswayed.arrays import Floats, Ints
from unswayed.compute import kernel
from unswayed.learners.tabular.columns import Block

_STEPS = 12
_CHANCE = 0.5
#: The prior's deviation for the logarithm of each weight.
_PRIOR_WIDTH = 4.0
#: The weight of the leading numbers, and of all numbers where the best of them explains nothing.
_LEADING, _FOLLOWING = 1.5, 1.8


class Prior(NamedTuple):
    """Weights before tuning. Relevance is a number's squared correlation with the target.

    With `by_residual`, all but the numbers' slopes shrink with the variance that the best single
    number leaves unexplained. With `one_leads`, the numbers that could explain the target alone
    get most of the slope. The numbers' weight is diluted as if each categorical column were
    `crowding` more of them.
    """

    relevance_power: float
    category: float
    prose: float
    sharpness: float
    curve: float
    noise: float
    by_residual: bool
    one_leads: bool = False
    crowding: float = 0.0


@dataclass(frozen=True)
class Covariance:
    """Weights of the linear part (`slopes`) and of the distance (`steps`), column by column.

    Both list the numeric columns, then the categorical ones; `slopes` ends with the prose ones.
    """

    slopes: Floats
    steps: Floats
    curve: float
    noise: float

    @classmethod
    def expected(cls, block: Block, targets: Floats, prior: Prior) -> "Covariance":
        """From standardised targets, rows by outputs."""
        count = len(targets)
        variance = np.maximum(block.numbers.var(axis=1), 1e-12)
        relevance = np.minimum(((block.numbers @ targets / count) ** 2).mean(axis=1) / variance, 1)
        # In a handful of rows some column always fits well by chance.
        residual = 1.02 - relevance.max(initial=0) + _CHANCE / count if prior.by_residual else 1.0
        on_numbers = (relevance + 0.05) ** prior.relevance_power
        n_numbers, n_categories = len(block.numbers), len(block.categories)
        if prior.one_leads and n_numbers:
            on_numbers = _with_leaders(block, relevance, on_numbers, residual)
        else:
            on_numbers = _shares(on_numbers)
        on_numbers *= n_numbers / (n_numbers + prior.crowding * n_categories or 1)
        on_categories = np.full(n_categories, prior.category * residual / (n_categories + 4))
        columns = np.append(on_numbers, on_categories)
        steps, prose = columns**0.25, np.full(len(block.bags), prior.prose)
        share = 1 / (1 + prose.sum()) if len(columns) else 1 / (prose.sum() or 1)
        slopes, steps = (
            np.append(columns, prose) * share,
            steps * prior.sharpness / (steps.sum() or 1),
        )
        return cls(slopes, steps, prior.curve * residual * share, prior.noise * residual)

    def linear(self, block: Block) -> Floats:
        n_numbers, n_columns = len(block.numbers), len(self.steps)
        gram = (block.numbers.T * self.slopes[:n_numbers]) @ block.numbers
        if n_columns > n_numbers:
            none, slopes = block.numbers[:0], self.slopes[n_numbers:n_columns]
            gram += slopes.sum() - _distances(
                none, block.categories, none, block.categories, slopes
            )
        for slope, bag in zip(self.slopes[n_columns:], block.bags, strict=True):
            gram += slope * bag.gram
        return gram

    def nearness(self, left: Block, right: Block) -> Floats:
        """1 / (1 + distance). Its fourth power is the curved kernel, a mixture of Laplace ones."""
        distances = _distances(
            left.numbers, left.categories, right.numbers, right.categories, self.steps
        )
        distances += 1
        return np.reciprocal(distances, out=distances)

    def curved(self, left: Block, right: Block) -> Floats:
        nearness = self.nearness(left, right)
        nearness *= nearness
        nearness *= nearness
        nearness *= self.curve
        return nearness

    def tuned(self, block: Block, targets: Floats) -> "Covariance":
        """Climb the posterior by a fixed number of bounded steps, from this as the prior mode."""
        start = np.log(np.concatenate([self.slopes, self.steps, [self.curve, self.noise]]))
        logs = start.copy()
        for step in range(_STEPS):
            weights = np.exp(logs)
            slope = self._with(weights)._gradient(block, targets) * weights
            slope -= (logs - start) / _PRIOR_WIDTH**2
            logs += slope / (np.abs(slope) + 0.3) * (1 - 0.7 * step / _STEPS)
        return self._with(np.exp(logs))

    def _with(self, weights: Floats) -> "Covariance":
        split = len(self.slopes)
        return Covariance(weights[:split], weights[split:-2], weights[-2], weights[-1])

    def _gradient(self, block: Block, targets: Floats) -> Floats:
        """Of the log marginal likelihood (Rasmussen and Williams 2006, equation 5.9)."""
        nearness = self.nearness(block, block)
        shape = np.square(np.square(nearness))
        inverse = invert(self.linear(block) + self.curve * shape + 1, self.noise)
        dual = inverse @ targets
        pull = (dual @ dual.T - inverse * targets.shape[1]) / 2
        by_distance = -4 * self.curve * pull * shape * nearness
        return np.concatenate([
            ((block.numbers @ pull) * block.numbers).sum(axis=1),
            pull.sum() - _distance_sums(block.numbers[:0], block.categories, pull),
            [(pull * bag.gram).sum() for bag in block.bags],
            _distance_sums(block.numbers, block.categories, by_distance),
            [(pull * shape).sum(), np.trace(pull)],
        ])  # fmt: skip


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum() or 1))


def _with_leaders(block: Block, relevance: Floats, usual: Floats, residual: float) -> Floats:
    """Slopes by each number's likelihood as the only predictor, plus `usual` ones for the rest."""
    count, n_columns = block.numbers.shape[1], len(block.numbers) + len(block.categories)
    # The more columns compete, the more often the best fit is luck.
    evidence = -np.log(1.03 - relevance) * count * 8 / n_columns
    # A column of few values, such as a flag, often fits a few rows and says little about others.
    variety = (1 + np.count_nonzero(np.diff(np.sort(block.numbers)), axis=1)) ** 0.7
    leading = _shares(np.exp(evidence - evidence.max()) * variety)
    return _LEADING * leading + _FOLLOWING * residual**2 * _shares(usual * variety)


def cholesky(gram: Floats, diagonal: Floats | float) -> Floats:
    """The lower factor of the matrix with `diagonal` added."""
    shifted = gram.copy()
    shifted.flat[:: len(gram) + 1] += diagonal
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    return np.asarray(factor)


def invert(gram: Floats, diagonal: Floats | float) -> Floats:
    """The inverse of the matrix with `diagonal` added."""
    lower = lapack.dpotri(cholesky(gram, diagonal), lower=True, overwrite_c=True)[0]
    inverse: Floats = lower + lower.T
    inverse.flat[:: len(gram) + 1] /= 2
    return inverse


@kernel
def _distances(
    numbers: Floats, categories: Ints, other_numbers: Floats, other_categories: Ints, steps: Floats
) -> Floats:
    distances = np.zeros((numbers.shape[1], other_numbers.shape[1]))
    for row in range(len(distances)):
        for column in range(len(numbers)):
            step, own = steps[column], numbers[column, row]
            for other in range(distances.shape[1]):
                distances[row, other] += step * abs(own - other_numbers[column, other])
        for column in range(len(categories)):
            step, category = steps[len(numbers) + column], categories[column, row]
            for other in range(distances.shape[1]):
                distances[row, other] += step * (category != other_categories[column, other])
    return distances


def _distance_sums(numbers: Floats, categories: Ints, weights: Floats) -> Floats:
    """For each column, the sum over pairs of rows of their weight times their distance in it."""
    return np.asarray(_distance_sums_by_row(numbers, categories, weights).sum(axis=1))


@kernel
def _distance_sums_by_row(numbers: Floats, categories: Ints, weights: Floats) -> Floats:
    sums = np.zeros((len(numbers) + len(categories), len(weights)))
    for row in range(len(weights)):
        for column in range(len(numbers)):
            own = numbers[column, row]
            for other in range(row):
                sums[column, other] += 2 * weights[row, other] * abs(own - numbers[column, other])
        for column in range(len(categories)):
            category, place = categories[column, row], len(numbers) + column
            for other in range(row):
                sums[place, other] += (
                    2 * weights[row, other] * (category != categories[column, other])
                )
    return sums
