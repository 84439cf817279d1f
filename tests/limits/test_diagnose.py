from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from unswayed import InputError, diagnose, make_schmidt
from unswayed.geometry import pairs
from unswayed.limits.curve import robustly_right

ORDERS = {"l2": 2, "linf": np.inf, "hamming": 0}


def distances(X, Z, norm):
    return np.linalg.norm(X[:, None] - Z, ORDERS[norm], axis=2)


@pytest.mark.parametrize("norm", ORDERS)
@pytest.mark.parametrize("seed", range(24))
def test_the_ceiling_equals_exhaustive_search(norm, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 4, (10, 4)).astype(float), np.arange(10) % (2 + seed % 3)
    radius = {"l2": rng.choice([0, 1, 1.5]), "linf": rng.choice([0.5, 1]), "hamming": 1}[norm]
    clash = (distances(X, X, norm) <= 2 * radius) & (y[:, None] != y)
    subsets = (list(rows) for size in range(10, 0, -1) for rows in combinations(range(10), size))
    most = next(len(rows) for rows in subsets if not clash[np.ix_(rows, rows)].any())
    found = diagnose(X, y, radius, norm)
    assert (found.forced_errors, found.exact) == (10 - most, True)
    listed = found.pairs[["row", "other_row"]].to_numpy()
    assert sorted(listed.tolist()) == np.argwhere(np.triu(clash)).tolist()
    assert found.pairs.distance.tolist() == pytest.approx(distances(X, X, norm)[tuple(listed.T)])


@pytest.mark.parametrize("seed", range(4))
def test_the_ceiling_is_the_best_of_all_classifiers_of_four_bits(seed):
    cube, y = np.array(list(product((0, 1), repeat=4))), np.arange(7) % 2
    X = cube[np.random.default_rng(seed).integers(0, 16, 7)]
    classifiers = (np.arange(2**16)[:, None] >> np.arange(16)) & 1
    balls = distances(X, cube, "hamming") <= 1
    right = sum(
        (classifiers[:, ball] == label).all(axis=1) for ball, label in zip(balls, y, strict=True)
    )
    assert diagnose(X, y, 1, "hamming").ceiling == pytest.approx(right.max() / 7)


def test_pairs_across_blocks_and_past_the_limit(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2)), rng.integers(0, 2, 300)
    monkeypatch.setattr(pairs, "_ROWS", 70)
    monkeypatch.setattr(pairs, "_QUERIES", 40)
    whole = diagnose(X, y, 0.2)
    assert len(whole.pairs) == ((cdist(X, X) <= 0.4) & (y[:, None] < y)).sum()
    monkeypatch.setattr(pairs, "MOST_PAIRS", 200)
    sampled = diagnose(X, y, 0.2)
    assert (whole.exact, sampled.exact, sampled.all_pairs) == (True, False, False)
    assert whole.ceiling <= sampled.ceiling < 0.8


@pytest.mark.parametrize("norm", ORDERS)
def test_no_move_in_the_ball_turns_a_proven_neighbour_or_class_mean(norm):
    rng = np.random.default_rng(0)
    y = np.arange(240) % 3
    if norm == "hamming":
        X, radius = (y[:, None] + (rng.random((240, 6)) < 0.25)) % 3.0, 1
        moves = np.vstack([np.eye(6), 2 * np.eye(6)])
    else:
        X, radius = rng.normal(size=(240, 2)) + 3 * np.eye(3)[y, :2], 0.4
        moves = rng.normal(size=(300, 2))
        moves *= radius / np.linalg.norm(moves, ORDERS[norm], axis=1, keepdims=True)
    found = robustly_right(X[:60], y[:60], X[60:], y[60:], radius, norm)
    means = np.array([X[:60][y[:60] == label].mean(axis=0) for label in range(3)])
    for name, rows, labels in (
        ("nearest neighbour", X[:60], y[:60]),
        ("nearest class mean", means, range(3)),
    ):
        if name in found:
            model = KNeighborsClassifier(1, metric="hamming" if norm == "hamming" else "l2").fit(
                rows, labels
            )
            moved = (X[60:, None] + moves).reshape(-1, X.shape[1])
            said = model.predict(moved % 3 if norm == "hamming" else moved).reshape(180, -1)
            held = (said == y[60:, None]).all(axis=1)
            assert not (found[name] & ~held).any()
            assert 0.7 * held.sum() < found[name].sum() < 180


def test_each_verdict():
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    X = rng.normal(size=(1000, 2)) + 6 * y[:, None]
    assert diagnose(X, y, 1).verdict == "a robust model is in hand"
    assert diagnose(X, y, 4).verdict == "no robust model exists at this radius"
    assert diagnose(rng.normal(size=(1000, 30)), y, 0.1).verdict == "inconclusive"
    hard = make_schmidt(250, n_features=2000, spread=1.5, random_state=0)
    assert diagnose(*hard, 0.6, "linf").verdict == "more data is helping"
    rare = diagnose(rng.normal(size=(1000, 2)), np.arange(1000) < 20, 0.5)
    assert (rare.ceiling, rare.verdict) == (0.98, "no robust model exists at this radius")
    tiny = np.append(np.zeros(1000), np.arange(20) // 2 + 1)
    assert diagnose(rng.normal(size=(1020, 5)), tiny, 0.001).verdict == "inconclusive"
    assert "Computational hardness" in str(rare)


def test_pixels_run_from_0_to_1():
    X = np.zeros((2, 2, 2), np.uint8)
    X[1] = 255
    assert [diagnose(X, [0, 1], radius).ceiling for radius in (0.999, 1)] == [1, 0.5]
    with pytest.raises(InputError, match="whole"):
        diagnose(X, [0, 1], 0.5, "hamming")


def test_the_command_on_text_with_gaps(run, tmp_path):
    lines = ["a,b,c,y", "Red,1,,no", "bad", "red ,1.0,x,Yes", "blue,2,z,yes", "green,3,w,"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    found = run("diagnose t.csv --target y --radius 1 --norm hamming --json --out p.csv").json
    assert (found["rows"], found["forced_errors"], len(found["notes"])) == (3, 1, 2)
    assert pd.read_csv("p.csv")[["row", "other_row", "distance"]].to_numpy().tolist() == [[0, 2, 1]]
    assert "cannot be read off" in run("diagnose t.csv --target y --radius 0 --norm hamming").out
    assert run("diagnose t.csv --target y --radius 1").refused("text in 'a'")
