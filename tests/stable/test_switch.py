"""The default models choose between neighbours and partitions, and their certificates cover that."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from unswayed import CertifiedClassifier, CertifiedRegressor, attack
from unswayed.models.base import Question


@pytest.mark.parametrize("n_rows", [20, 31, 32, 33, 35, 60])
def test_a_range_holds_across_the_switch_from_neighbours_to_partitions(n_rows):
    """With a budget of 5, the switch is at 33 rows."""
    X = np.random.default_rng(0).uniform(size=(70, 2))
    y, queries = 10 * X[:, 0], np.array([[0.02, 0.5], [0.98, 0.5]])
    model = CertifiedRegressor(5).fit(X[:n_rows], y[:n_rows])
    assert ("nearest" in model.model_.describe()) == (n_rows < 33)
    result = model.interval(queries, 2)
    assert (model.certify(queries, result.low, result.high).radius >= 2).all()
    assert np.isfinite(result.high - result.low).all()
    for count in range(n_rows - 2, n_rows + 3):
        after = model.fit(X[:count], y[:count]).predict(queries)
        assert ((result.low <= after) & (after <= result.high)).all()


def test_many_classes_in_one_unit_get_neighbours_and_larger_radii():
    X, y = load_digits(return_X_y=True)

    def certified(**settings):
        result = CertifiedClassifier(20, settings=settings).fit(X[300:], y[300:]).certify(X[:300])
        return ((result.prediction == y[:300]) & (result.radius >= 20)).mean()

    assert certified() > max(0.7, certified(features="table") + 0.2)


def bullseye(sizes, n_odd=0):
    """Rings, which neighbours tell apart and small partitions often do not. Odd rows have a gap."""
    rng, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    angle = rng.uniform(0, 2 * np.pi, len(y))
    X = 50 + (1 + y[:, None]) * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    X[rng.permutation(len(y))[:n_odd], 2] = np.nan
    return X, y


def one_change(X, y, aim, threat, uses_neighbours):
    """The change that moves one of the three conditions furthest towards the other model."""
    odd, counts = np.isnan(X[:, 2]), np.bincount(y)
    if aim == "unit":
        gone = np.flatnonzero((odd != uses_neighbours) & (y == counts.argmax()))[0]
        row = [*X[gone, :2], np.nan if uses_neighbours else 50]
        label, adds = y[gone], threat == "rewrite"
        removes = True
    else:
        source, label = (counts.argmin(), 0) if uses_neighbours else (0, counts.argmin())
        gone = np.flatnonzero(y == source)[0]
        row = X[gone]
        adds = uses_neighbours or threat == "rewrite"
        removes = not uses_neighbours or threat == "rewrite"
    if adds:
        X, y = np.vstack([X, row]), np.append(y, label)
    return (np.delete(X, gone, axis=0), np.delete(y, gone)) if removes else (X, y)


@pytest.mark.parametrize("threat", ["add_remove", "rewrite"])
@pytest.mark.parametrize(
    ("aim", "sizes", "n_odd", "uses_neighbours"),
    [
        ("share", [57, 48, 48, 48], 0, True),
        ("share", [65, 48, 48, 48], 0, False),
        ("size", [396, 380, 380, 380], 0, True),
        ("size", [402, 380, 380, 380], 0, False),
        ("unit", [50] * 5, 123, True),
        ("unit", [50] * 5, 127, False),
    ],
)
def test_the_switch_takes_just_the_changes_that_are_counted(
    aim, sizes, n_odd, uses_neighbours, threat
):
    X, y = bullseye(sizes, n_odd)
    queries, model = bullseye([40] * len(sizes))[0], CertifiedClassifier(2, threat=threat)
    result, safe = model.fit(X, y).certify(queries), model.model_.model.safe
    assert ("nearest" in model.model_.describe()) == uses_neighbours
    for changes in range(1, safe + 2):
        X, y = one_change(X, y, aim, threat, uses_neighbours)
        changed = model.fit(X, y).predict(queries) != result.prediction
        assert ("nearest" in model.model_.describe()) == (uses_neighbours == (changes <= safe))
        assert (result.radius[changed] < changes).all()


@pytest.mark.parametrize(("n_blank", "step"), [(86, 1), (93, -1)])
def test_too_many_blanked_labels_throw_the_switch(n_blank, step):
    X, y = bullseye([50] * 6)
    order, model = (
        np.random.default_rng(0).permutation(300),
        CertifiedClassifier(2, threat="relabel"),
    )
    result = model.fit(X, np.where(order < n_blank, np.nan, y)).certify(X)
    assert model.model_.model.safe == 3
    for changes in range(1, 5):
        count = n_blank + step * changes
        changed = model.fit(X, np.where(order < count, np.nan, y)).predict(X) != result.prediction
        assert ("nearest" in model.model_.describe()) == (count < 90)
        assert (result.radius[changed] < changes).all()


def test_a_radius_stops_at_the_switch_only_where_the_models_differ():
    X, y = bullseye([61, 48, 48, 48])
    model = CertifiedClassifier(2).fit(X, y)
    (near, rows), (partitions, table) = model.model_.leaves(model.model_.read(X))
    winners, radii, *_ = near.answer(rows, Question())
    others = partitions.answer(table, Question()).value
    final = model.certify(X).radius
    assert model.model_.model.safe == 0
    assert radii[winners != others].max() > final[winners != others].max() == 0
    assert final.max() > 0


@pytest.mark.parametrize("sizes", [[61, 48, 48, 48], [70, 48, 48, 48], [40] * 6])
def test_an_attack_gets_through_the_switch(sizes):
    X, y = bullseye(sizes)
    found = attack(CertifiedClassifier(2), X, y, X[:1], max_changes=70)
    assert found.changes > found.radius
