"""Certify through a scikit-learn Pipeline, if nothing before its last step can carry poison."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from unswayed.arrays import Rows
from unswayed.errors import InputError
from unswayed.estimators.transformers import PhotoFeatures, ShapeFeatures, TextEncoder
from unswayed.tables.rows import index_of

# By exact type: a subclass may learn, and a step that keeps no state may still mix its rows.
_ROW_BY_ROW = (
    *(ShapeFeatures, PhotoFeatures, TextEncoder, HashingVectorizer, FeatureHasher),
    *(preprocessing.Normalizer, preprocessing.Binarizer, preprocessing.PolynomialFeatures),
)


def certify(
    pipeline: Any, X: Rows, low: Any = None, high: Any = None, *, budget: int | None = None
) -> Any:
    """What the last step of a fitted Pipeline certifies, if the steps before it learn nothing.

        >>> from sklearn.datasets import load_digits
        >>> from sklearn.pipeline import make_pipeline
        >>> from unswayed import NeighborsClassifier
        >>> X, y = load_digits(return_X_y=True)
        >>> pipeline = make_pipeline(preprocessing.Normalizer(), NeighborsClassifier(101))
        >>> int(certify(pipeline.fit(X[1:], y[1:]), X[:1]).radius[0])
        50

    A step that learns from the table lets one row change what every other looks like. The last
    step cannot see that, so its radii would be false. Such steps are refused.

    Args:
        low, high: For a regressor, the limits to stay within. The result is a `Certificate`.
        budget: For a regressor without limits; the result is its `Interval` at this budget.
    """
    steps, model = [], pipeline
    while isinstance(model, Pipeline):
        steps += [step for _, step in model.steps[:-1]]
        model = model.steps[-1][1]
    if not hasattr(model, "certify"):
        raise InputError(
            f"the last step must be one of Unswayed's estimators, not a {type(model).__name__}."
        )
    for step in steps:
        _check(step)
    index = index_of(X)
    for step in steps:
        X = X if step is None or isinstance(step, str) else step.transform(X)
    limited = low is not None or high is not None
    if not hasattr(model, "interval") and (limited or budget is not None):
        raise InputError("low, high and budget are for regressors.")
    if limited and budget is not None:
        raise InputError("give limits for a radius or a budget for a range, not both.")
    if not hasattr(model, "interval"):
        return replace(model.certify(X), index=index)
    return replace(
        model.certify(X, low, high) if limited else model.interval(X, budget), index=index
    )


def _check(step: Any) -> None:
    parts = _parts(step)
    if parts is None:
        raise InputError(
            f"{type(step).__name__} may learn from the table or mix its rows, so one row could change "
            "every prediction. Leave it out (the Certified estimators scale and encode for themselves), "
            "or put it inside the partitions: PartitionClassifier(make_pipeline(step, learner))."
        )
    for part in parts:
        _check(part)


def _parts(step: Any) -> list[Any] | None:
    """The steps within a step that adds no learning of its own; None for any other."""
    kind = type(step)
    if kind is Pipeline:
        return [part for _, part in step.steps]
    if kind is FeatureUnion:
        return [part for _, part in step.transformer_list]
    if kind is ColumnTransformer:
        # It may pick columns by their cells, and a dense or sparse result by the share of zeros.
        picks = any(callable(columns) for *_, columns in step.transformers)
        parts = [*(part for _, part, _ in step.transformers), step.remainder]
        by_zeros = 0 < step.sparse_threshold < 1 and any(map(_may_be_sparse, parts))
        if by_zeros:
            raise InputError(
                "set the ColumnTransformer's sparse_threshold to 0 or 1, or rows decide it."
            )
        return None if picks else parts
    if kind is preprocessing.FunctionTransformer:
        fixed = step.func is None or isinstance(step.func, np.ufunc)
    elif kind in (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder):
        counts = step.min_frequency, step.max_categories
        fixed = not isinstance(step.categories, str) and counts == (None, None)
    elif kind is SimpleImputer:
        # Left to itself, it picks its constant by the type of the column.
        constant = step.strategy == "constant" and step.fill_value is not None
        fixed = constant and step.keep_empty_features and not step.add_indicator
    else:
        fixed = step is None or kind is str or kind in _ROW_BY_ROW
    return [] if fixed else None


def _may_be_sparse(step: Any) -> bool:
    hashes = isinstance(step, HashingVectorizer | FeatureHasher)
    return (
        hashes
        or getattr(step, "sparse_output", False)
        or any(map(_may_be_sparse, _parts(step) or ()))
    )
