"""Fit the table learner to one partition."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from unswayed.arrays import Array, Floats, Ints
from unswayed.compute import blocks
from unswayed.features.cells import CellFeatures, category_tokens
from unswayed.learners.tabular.columns import Block, Reading
from unswayed.learners.tabular.covariance import Covariance, cholesky
from unswayed.learners.tabular.outputs import ClassOutput, NumberOutput

#: A larger partition is fitted in chunks of this size, whose models are averaged.
CHUNK = 1_024
#: A few models can each afford one exact fit this large, which follows curves far better.
_EXACT_ROWS, _FEW_MODELS = 4_096, 8
LEAST_ROWS_FOR_TUNING = 40


class Effort(NamedTuple):
    """How many rows tune the kernel, and how many are kept as centres of its curved part."""

    tuning_rows: int
    centres: int

    @classmethod
    def shared_by(cls, n_models: int) -> "Effort":
        """Less for each as there are more of them. Their number is a setting, not a row count."""
        tuning_rows = np.clip(1_500 / np.sqrt(n_models), 64, 320)
        centres = _EXACT_ROWS if n_models <= _FEW_MODELS else np.clip(2**18 // n_models, 24, CHUNK)
        return cls(int(tuning_rows), int(centres))


class TableFit(NamedTuple):
    """One submodel, as it is scored. The last axis of every weight is the slot.

    Attributes:
        columns: The numeric ones, then the categorical ones. `steps` has one entry for each.
        centre_numbers: Numeric columns by centres, with each column's step multiplied in.
        weights: Of the numbers, then of the centres.
    """

    columns: Ints
    scales: Ints
    standard: Floats
    steps: Floats
    centre_numbers: Floats
    centre_categories: Ints
    weights: Floats
    intercepts: Floats
    target_scale: int
    tokens: Ints
    token_weights: Floats


def fit_partition(
    rows: CellFeatures, targets: Array, effort: Effort, reading: Reading | None
) -> TableFit | None:
    """A fit to labels (integers) or numbers; None, to abstain, if there is only one label."""
    classes, n_labels = targets.dtype.kind == "i", targets.max() + 1
    if classes and n_labels == 1:
        return None
    reading = reading or Reading.learn(rows[:_EXACT_ROWS])
    size = CHUNK
    if effort.centres > CHUNK and not len(reading.prose):
        size, targets = effort.centres, targets[: effort.centres]
    output = ClassOutput.of(targets, n_labels) if classes else NumberOutput.of(targets)
    n_chunks = -(-len(targets) // size)
    chunks = blocks(len(targets), -(-len(targets) // n_chunks))
    first = reading.read(rows[chunks[0]])
    if len(targets) >= LEAST_ROWS_FOR_TUNING:
        sample = first.first(effort.tuning_rows)
        start = Covariance.expected(first, output.targets[chunks[0]], output.tuning_prior)
        covariance = start.tuned(sample, output.targets[: effort.tuning_rows])
    else:
        sample, covariance = first, Covariance.expected(first, output.targets, output.prior)
    if isinstance(output, NumberOutput) and len(targets) > 4:
        whole = covariance.linear(sample) + covariance.curved(sample, sample)
        output = output.or_plain(targets, whole, covariance.noise)

    curve = _Curve(
        covariance, first.first(effort.centres), exact=len(targets) <= min(effort.centres, size)
    )
    # Averaging removes variance and not bias, so each chunk is smoothed less (Zhang et al. 2015).
    noise = covariance.noise / np.sqrt(n_chunks)
    parts = []
    for chunk in chunks:
        block = first if chunk.start == 0 else reading.read(rows[chunk])
        gram, to_centres = curve.on(block)
        dual, intercepts = output.solve(np.add(gram, covariance.linear(block)), noise, chunk)
        centred = dual if to_centres is None else to_centres @ dual
        parts.append((intercepts, centred, *_linear_weights(reading, covariance, block, dual)))
    columns = list(zip(*parts, strict=True))
    intercepts, on_centres, on_numbers = (np.mean(column, axis=0) for column in columns[:3])
    vocabulary, places = np.unique(np.concatenate(columns[3]), return_inverse=True)
    token_weights = np.zeros((len(vocabulary), output.n_slots))
    np.add.at(token_weights, places, np.concatenate(columns[4]) / len(chunks))
    centres = curve.centres
    return TableFit(
        np.append(reading.numeric, reading.categorical),
        reading.scale,
        reading.standard,
        covariance.steps,
        (centres.numbers * covariance.steps[: len(centres.numbers), None]).astype(np.float32),
        centres.categories,
        np.vstack([on_numbers, curve.weights(on_centres)]),
        intercepts,
        output.scale,
        vocabulary,
        token_weights.astype(np.float32),
    )


class _Curve:
    """The curved kernel, projected on the centres (Nyström) unless they are all of the rows."""

    def __init__(self, covariance: Covariance, centres: Block, exact: bool) -> None:
        self.covariance, self.centres = covariance, centres
        self.flat = not len(covariance.steps)
        if self.flat:
            self.centres = centres.first(0)
        self.gram = covariance.curved(self.centres, self.centres)
        self.factor = None if exact or self.flat else cholesky(self.gram, 1e-6 * covariance.curve)

    def on(self, block: Block) -> tuple[Array | float, Array | None]:
        """The kernel among these rows, and the map from their coefficients to the centres'."""
        if self.flat:
            return 0.0, np.empty((0, block.numbers.shape[1]))
        if self.factor is None:
            return self.gram, None
        across = self.covariance.curved(block, self.centres).T
        features = solve_triangular(self.factor, across, lower=True, check_finite=False)
        return features.T @ features, features

    def weights(self, coefficients: Floats) -> Floats:
        if self.factor is not None:
            coefficients = solve_triangular(self.factor, coefficients, trans="T", lower=True)
        return coefficients * self.covariance.curve


def _linear_weights(
    reading: Reading, covariance: Covariance, block: Block, dual: Floats
) -> tuple[Floats, Ints, Floats]:
    """The linear part as weights on the numbers, and as tokens (with repeats) and their weights."""
    n_numbers, n_columns = len(block.numbers), len(covariance.steps)
    slopes = covariance.slopes[:, None]
    tokens = [category_tokens(block.categories, reading.categorical).ravel()]
    weights = [(slopes[n_numbers:n_columns, None] * dual).reshape(-1, dual.shape[1])]
    for slope, bag in zip(slopes[n_columns:], block.bags, strict=True):
        tokens.append(bag.tokens)
        weights.append(slope * (bag.matrix.T @ dual))
    on_numbers = slopes[:n_numbers] * (block.numbers @ dual)
    return on_numbers, np.concatenate(tokens), np.concatenate(weights)
