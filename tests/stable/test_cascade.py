import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

from unswayed import CascadeClassifier, InputError, NeighborsClassifier, PartitionClassifier
from unswayed.models.base import Question
from unswayed.threats import THREATS

X, y = load_digits(return_X_y=True)
ROBUST, ACCURATE = NeighborsClassifier(n_per_class=70), NeighborsClassifier(3)


def test_it_is_more_accurate_than_its_robust_stage_and_more_robust_than_its_accurate_one():
    robust, both, accurate = (
        model.fit(X[300:], y[300:]).certify(X[:300])
        for model in (ROBUST, CascadeClassifier([ROBUST, ACCURATE], [20]), ACCURATE)
    )
    assert (both.prediction == y[:300]).mean() > (robust.prediction == y[:300]).mean() + 0.03
    assert np.median(both.radius) > 10 * max(np.median(accurate.radius), 1)


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize(
    "stage",
    [
        NeighborsClassifier(9),
        NeighborsClassifier(n_per_class=4),
        NeighborsClassifier(radius=1),
        PartitionClassifier(RidgeClassifier(), 9),
    ],
)
def test_one_change_moves_a_guarded_radius_by_at_most_one(stage, threat):
    """The cascade's argument rests on this, also as a label comes or goes."""
    rng, queries = np.random.default_rng(0), np.arange(-2.0, 3)[:, None]
    model = CascadeClassifier([stage, NeighborsClassifier(1)], [1], threat=threat)
    rows, labels, before = rng.integers(-2, 3, 45).tolist(), ["b"] * 42 + ["a", "c", "c"], None
    for _ in range(35):
        radii = (
            model.fit(np.array(rows, float)[:, None], labels)
            .model_.model.stages[0]
            .answer(queries, Question())
            .radius
        )
        assert before is None or np.abs(radii - before).max() <= 1
        before, place, label = radii, rng.integers(len(rows)), rng.choice(list("abbbd"))
        if threat == "remove" or (threat == "add_remove" and rng.random() < 0.5):
            del rows[-1], labels[-1]
        elif threat == "add_remove":
            rows, labels = [*rows, rng.integers(-2, 3)], [*labels, label]
        else:
            rows[place], labels[place] = rows[place] * (1 if threat == "relabel" else -1), label


@pytest.mark.parametrize(
    ("stages", "thresholds", "words"),
    [
        ([ROBUST, ACCURATE], [], "a threshold for each"),
        ([ROBUST, ACCURATE], [0], "at least 1"),
        ([RidgeClassifier(), ACCURATE], [1], "a stage must be"),
        ([PartitionClassifier(RidgeClassifier(), spread=2), ACCURATE], [1], "last stage"),
    ],
)
def test_unsound_cascades_are_refused(stages, thresholds, words):
    with pytest.raises(InputError, match=words):
        CascadeClassifier(stages, thresholds).fit(X, y)
