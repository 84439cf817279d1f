"""What one partition's process is fitted to: a number on some scale, or balanced classes."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from unswayed.arrays import Floats, Ints
from unswayed.features.cells import LOG, PLAIN, ROOT, on_three_scales
from unswayed.learners.tabular.covariance import Prior, cholesky, invert

#: The variance of the constant term.
_CONSTANT = 3.0
#: A vote overshoots by this share over its rows: the median removes variance, but not shrinkage.
_OVERSHOOT = 0.3
#: The log-likelihood by which a plain scale must beat a compressed one to displace it.
_EVIDENCE = 2.0
#: Class frequencies begin to count once the rarest class has this many rows in the partition.
_ROWS_FOR_FREQUENCIES = 8


@dataclass(frozen=True)
class NumberOutput:
    """Targets standardised on `scale`, a compressed one if possible: prices vary by ratios."""

    targets: Floats
    scale: int
    centre: float
    deviation: float
    #: A handful of rows can fix about one slope, so that one is left free and the rest are shrunk.
    prior = Prior(0.5, 2.5, 2.0, 0.125, 0.6, 0.2, by_residual=True, one_leads=True)
    tuning_prior = Prior(3.0, 1.6, 2.0, 0.06, 0.6, 0.15, by_residual=True)
    n_slots = 1

    @classmethod
    def of(cls, values: Floats, scale: int | None = None) -> "NumberOutput":
        if scale is None:
            scale = LOG if values.min() > 0 else ROOT if values.min() == 0 else PLAIN
        scaled = on_three_scales(values[:, None].copy())[scale, 0]
        centre = scaled.mean()
        deviation = np.sqrt(((scaled - centre) ** 2).mean())
        return cls((scaled[:, None] - centre) / (deviation or 1), scale, centre, deviation)

    def or_plain(self, values: Floats, gram: Floats, noise: float) -> "NumberOutput":
        """The plain scale instead, if the first rows (those of `gram`) are likelier on it."""
        if self.scale == PLAIN or not self.deviation:
            return self
        plain, count = NumberOutput.of(values, PLAIN), len(gram)
        inverse = invert(gram + _CONSTANT, noise)
        misfit = [
            out.deviation**2 * (out.targets[:count].T @ inverse @ out.targets[:count]).item()
            for out in (plain, self)
        ]
        stretch = values if self.scale == LOG else 2 * np.sqrt(values + values.mean() / 10)
        evidence = np.log(stretch[:count]).sum() - count / 2 * np.log(misfit[0] / misfit[1])
        return plain if evidence > _EVIDENCE else self

    def solve(self, gram: Floats, noise: float, rows: slice) -> tuple[Floats, Floats]:
        """Each of these rows' coefficient, and the intercept, in the scale's own units."""
        dual = lapack.dpotrs(cholesky(gram + _CONSTANT, noise), self.targets[rows], lower=True)[0]
        dual *= self.deviation * (1 + _OVERSHOOT / len(self.targets))
        return dual, self.centre + _CONSTANT * dual.sum(axis=0)


@dataclass(frozen=True)
class ClassOutput:
    """One standardised indicator for each class."""

    targets: Floats
    members: Floats
    scale = PLAIN
    #: A handful of rows can bear little more than class means. More start from a flexible kernel.
    prior = Prior(0.0, 5.0, 2.0, 0.25, 1.0, 2.5, by_residual=False, crowding=2.0)
    tuning_prior = Prior(0.0, 2.0, 2.0, 0.25, 5.0, 0.3, by_residual=False)

    @classmethod
    def of(cls, labels: Ints, n_labels: int) -> "ClassOutput":
        members = (labels[:, None] == np.arange(n_labels)).astype(np.float64)
        centred = members - members.mean(axis=0)
        return cls(centred / (np.sqrt((centred**2).mean()) or 1), members)

    @property
    def n_slots(self) -> int:
        return int(self.members.shape[1]) - 1

    def solve(self, gram: Floats, noise: float, rows: slice) -> tuple[Floats, Floats]:
        """Coefficients and intercepts of each class's score less the first class's."""
        members = self.members[rows]
        present = np.flatnonzero(members.any(axis=0))
        dual, intercepts = np.zeros(members.shape), np.full(members.shape[1], -1.0)
        intercepts[present] = 0
        if len(present) > 1:
            dual[:, present], intercepts[present] = _balanced_fit(gram, noise, members[:, present])
        return dual[:, 1:] - dual[:, :1], intercepts[1:] - intercepts[0]


def _balanced_fit(gram: Floats, noise: float, members: Floats) -> tuple[Floats, Floats]:
    """Fit with every class weighing the same, and put each boundary midway between the classes.

    A row is far more like itself than any query will be, which in a small partition hands every
    query to the commonest class. So the boundaries are placed on scores with that excess removed.
    """
    count, n_classes = members.shape
    sizes = members.sum(axis=0)
    noises = noise * n_classes / count * (members @ sizes)
    root = lapack.dtrtri(cholesky(gram + _CONSTANT, noises), lower=True, overwrite_c=True)[0]
    dual = root.T @ (root @ (members - 1 / n_classes))

    own = gram.diagonal()
    scatter = own @ members - ((gram @ members) * members).sum(axis=0) / sizes
    pooled = scatter.sum() / (count - n_classes) if count > n_classes else 0.0
    excess = members @ np.where(sizes > 1, scatter / np.maximum(sizes - 1, 1), 0.95 * pooled)
    # Leaving the row out altogether removes the most that should be removed.
    excess = np.minimum(excess, 1 / np.einsum("ij,ij->j", root, root) - noises)
    scores = gram @ dual - dual * excess[:, None]
    means = members.T @ scores / sizes[:, None]
    inside = means.diagonal()
    outside = (means.sum(axis=0) - inside) / (n_classes - 1)
    intercepts = -(inside + outside) / 2

    # With rows to spare, lean towards the common classes, as linear discriminant analysis would.
    trust = 0.7 * (1 - _ROWS_FOR_FREQUENCIES / sizes.min())
    if trust > 0:
        variance = ((scores - members @ means) ** 2).mean()
        step = variance / max((inside - outside).mean(), 1e-3) * n_classes / (n_classes - 1)
        intercepts += trust * step * (np.log(sizes) - np.log(sizes).mean())
    return dual, intercepts
