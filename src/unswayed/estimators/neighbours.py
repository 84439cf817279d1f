"""The estimators for votes among the nearest rows."""

from typing import Any

from sklearn.utils import Tags

from unswayed.estimators.base import StableClassifier, StableEstimator, StableRegressor
from unswayed.recipes.neighbours import NeighbourRecipe
from unswayed.recipes.settings import NEIGHBOUR_KEYS


class _Neighbours(StableEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _method(self) -> NeighbourRecipe:
        return NeighbourRecipe(
            **{key: getattr(self, key) for key in NEIGHBOUR_KEYS if hasattr(self, key)}
        )


class NeighborsClassifier(_Neighbours, StableClassifier):
    """The plurality of a query's neighbours, with the exact radius under each threat.

        >>> from sklearn.datasets import load_digits
        >>> X, y = load_digits(return_X_y=True)
        >>> result = NeighborsClassifier(n_neighbors=101).fit(X[1:], y[1:]).certify(X[:1])
        >>> int(result.prediction[0]), int(result.radius[0])
        (0, 50)

    X is numbers, dense or sparse, used as they are. Do not scale it by statistics of the whole
    table, unless the threat is "relabel". Rows that are not finite are left out, and ties in
    distance go by the row hash; among duplicates of one row or of the query, a radius may be
    lower than exact. Set one of the first three arguments; with none, 5 neighbours vote.

    Args:
        n_neighbors: So many nearest rows vote.
        radius: The rows within this distance vote. Where there is none, the model abstains.
        n_per_class: The class whose m-th nearest row is nearest wins. No scale needs choosing, but
            a class of fewer than m rows is never predicted.
        metric: "euclidean", "cosine" or "manhattan".

    The other arguments are those of `PartitionClassifier`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        n_per_class: int | None = None,
        metric: str = "euclidean",
        threat: str = "add_remove",
        labels: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_per_class = n_per_class
        self.metric = metric
        self.threat = threat
        self.labels = labels
        self.n_jobs = n_jobs


class NeighborsRegressor(_Neighbours, StableRegressor):
    """The lower median of the neighbours' targets (kNN-CR and rNN-CR), with exact bounds.

        >>> model = NeighborsRegressor(n_neighbors=5).fit([[x] for x in range(9)], range(9))
        >>> result = model.interval([[4]], budget=1)
        >>> float(result.low[0]), float(result.prediction[0]), float(result.high[0])
        (4.0, 4.0, 5.0)

    The arguments are those of `NeighborsClassifier`, less `n_per_class` and `labels`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        metric: str = "euclidean",
        threat: str = "add_remove",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.threat = threat
        self.n_jobs = n_jobs
