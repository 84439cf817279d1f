"""Attack one prediction of an estimator."""

from typing import Any

from unswayed.arrays import Rows
from unswayed.attacks.goal import Victim
from unswayed.attacks.moves import Dataset
from unswayed.attacks.result import Attack
from unswayed.attacks.targeted import attack_victim
from unswayed.errors import InputError
from unswayed.estimators.base import StableEstimator, job_of
from unswayed.tables.cells import as_objects
from unswayed.tables.rows import count_rows, indexable, like_rows
from unswayed.tables.targets import one_column


def attack(
    model: StableEstimator,
    X: Rows,
    y: Any,
    query: Rows,
    *,
    groups: Any = None,
    low: float | None = None,
    high: float | None = None,
    max_changes: int | None = None,
) -> Attack:
    """The fewest changes that could be found to alter the prediction for one query.

        >>> from unswayed import NeighborsClassifier
        >>> X, y = [[x] for x in range(10)], ["a"] * 5 + ["b"] * 5
        >>> print(attack(NeighborsClassifier(5), X, y, [[0]]))
        Safe up to 2 rows (proven), broken at 3 (observed): the prediction goes from 'a' to 'b'.

    Copies of the model are fitted; it, X and y are left as they are. The attack obeys the model's
    threat and is checked by a refit before it is returned.

    Args:
        query: One row, in the same form as X.
        low: For a regressor, with `high`: the limits to push the prediction past.
        max_changes: Give up beyond this many. The default is four times the radius, plus 20.
    """
    if not isinstance(model, StableEstimator) or getattr(model, "trigger", None):
        raise InputError("attack takes one of unswayed's stable estimators, without a trigger.")
    X, query = indexable(X), indexable(query)
    if count_rows(query) != 1:
        raise InputError(f"query must be one row, such as X[:1]; it has {count_rows(query)}.")
    names = None if groups is None else as_objects(one_column(groups, "groups"))
    data = Dataset(X, as_objects(one_column(y, "y")), names)
    job, row = job_of(model), like_rows(query, X)
    victim = Victim(job, job.fit(*data), data, query if job.method is job.settings else row, row)
    return attack_victim(victim, low, high, max_changes)
