import copy
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from unswayed import InputError, audit
from unswayed.errors import Note
from unswayed.exposure.region import CATEGORY, NUMBERS, WORDS, Region, extreme, nearest


def blobs(seed, n=300, width=3, gap=1.0, offset=0.0):
    rng = np.random.default_rng(seed)
    y = (rng.random(2 * n) < 0.45).astype(int)
    X = rng.normal(size=(2 * n, width)) + gap * (2 * y[:, None] - 1) + offset
    return X[:n], y[:n], X[n:], y[n:]


def refit(loss, X, y):
    options = {"C": 1 / (0.09 * len(y)), "max_iter": 100_000, "random_state": 0}
    if loss == "hinge":
        return LinearSVC(loss="hinge", **options).fit(X, y)
    return LogisticRegression(solver="liblinear", **options).fit(X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize(("seed", "offset"), list(enumerate([0, 0, 0, 3, -8, 30, 1000])))
def test_no_attack_passes_the_bound(loss, seed, offset):
    X, y, *test = blobs(seed, 120, 1 + seed % 3, 2 + seed % 2, offset)
    result = audit(X, y, *test, loss=loss, fraction=[0.03, 0.1][seed % 2])
    assert result.upper_bound <= result.theorem4_bound
    assert abs(offset) > 3 or result.upper_bound < 1
    assert all(attack.train_error <= result.upper_bound for attack in result.attacks)
    assert all(point.train_error <= point.upper_bound for point in result.curve)
    if abs(offset) < 100:
        assert max(attack.solver_gap for attack in result.attacks) < 1e-3
        # The loss bounds the error, and is what the bound is really about: try every corner.
        k = result.best.n_rows
        for corner, label in product(product(*zip(X.min(0), X.max(0), strict=True)), (0, 1)):
            model = refit(loss, np.vstack([X, [corner] * k]), np.append(y, [label] * k))
            margins = (2 * y - 1) * model.decision_function(X)
            losses = (
                np.maximum(1 - margins, 0) if loss == "hinge" else np.log2(1 + np.exp(-margins))
            )
            assert min(losses.mean(), 1) <= result.upper_bound


def test_the_bound_is_the_stated_formula_at_the_clean_model_and_nearly_least_overall():
    X, y, *test = blobs(0, 200, 1, gap=3, offset=2)
    result = audit(X, y, *test, fraction=0.05)

    def bound(w, b):
        clean = np.maximum(1 - (2 * y - 1) * (w * X[:, 0] + b), 0).mean()
        worst = 1 + max(abs(w * end + b) for end in (X.min(), X.max()))
        return clean + 0.05 * worst + 1.05 * 0.045 * (w * w + b * b)

    model = refit("hinge", X, y)
    assert result.theorem4_bound == pytest.approx(bound(model.coef_[0, 0], model.intercept_[0]))
    least = min(bound(w, b) for w in np.linspace(0, 1, 101) for b in np.linspace(-2, 0, 101))
    assert least - 0.003 < result.upper_bound < least + 0.003


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_every_attack_is_reproduced_by_a_refit_and_hurts(loss):
    X, y, X_test, y_test = blobs(1, width=20, gap=0.35)
    kept = X.copy(), y.copy()
    result = audit(X, y, X_test, y_test, loss=loss, fraction=0.08, box=(-4, 4))
    assert result.base_error == pytest.approx(1 - refit(loss, X, y).score(X_test, y_test))
    for attack in result.attacks:
        model = refit(loss, np.vstack([X, attack.X]), np.append(y, attack.y))
        assert attack.X.shape == (24, 20)
        assert abs(attack.X).max() <= 4
        assert attack.error == pytest.approx(1 - model.score(X_test, y_test))
        assert attack.train_error == pytest.approx(1 - model.score(X, y))
        assert attack.train_error > result.base_train_error + 0.05 * (attack.name != "label_flips")
    assert result.attacked_error > result.base_error + 0.1
    assert (kept[0] == X).all()
    assert (y == kept[1]).all()


def test_the_test_rows_shape_the_poison_only_when_asked():
    X, y, X_test, y_test = blobs(2, width=10, gap=0.4)
    one, other = (audit(X, y, X_test[at], y_test[at]).best for at in (slice(60), slice(60, None)))
    aimed = audit(X, y, X_test[:60], y_test[:60], attacker_knows_test=True).best
    assert (one.X == other.X).all()
    assert aimed.error > one.error


def test_the_measures_of_two_gaussians():
    X, y, X_test, y_test = blobs(0, 4000, 1, gap=4)
    result = audit(X, y, X_test, y_test, box=(-20, 20))
    assert [result.sep, result.sd, result.size] == pytest.approx([8, 1, 40], rel=0.03)
    assert [result.sep_sd, result.sep_size] == pytest.approx([8, 0.2], rel=0.03)
    assert result.verdict == "robust"
    assert audit(*blobs(0, width=10, gap=0.4), box=(-99, 99)).verdict == "highly vulnerable"


@pytest.mark.parametrize(
    "model", [LinearSVC(loss="hinge", C=0.05, intercept_scaling=2), LogisticRegression(C=0.1)]
)
def test_the_users_own_model_is_attacked_and_left_alone(model):
    X, y, X_test, y_test = blobs(3, gap=1.5)
    before = pickle.dumps(model.fit(X, y))
    result = audit(X, y, X_test, y_test, model=model, fraction=0.1)
    assert pickle.dumps(model) == before
    poisoned = copy.deepcopy(model).fit(np.vstack([X, result.best.X]), np.append(y, result.best.y))
    assert result.attacked_error == pytest.approx(1 - poisoned.score(X_test, y_test), abs=0.004)
    assert result.attacked_train_error <= result.upper_bound < 1


def test_sparse_counts_stay_whole_and_match_dense():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.poisson(np.where((np.arange(30) % 2 == y[:, None]), 0.9, 0.3)) * (np.arange(30) != 7)
    dense = audit(X[:300], y[:300], X[300:], y[300:])
    result = audit(sparse.csr_matrix(X[:300]), y[:300], sparse.csr_matrix(X[300:]), y[300:])
    poison = result.best.X.toarray()
    assert poison.dtype == X.dtype
    assert ((poison >= 0) & (poison <= X[:300].max(axis=0))).all()
    assert (poison == dense.best.X).all()


def test_poison_for_a_table_is_rows_that_could_be_submitted():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    words = np.array([["good", "fine", "ok", "the"], ["bad", "awful", "ok", "the"]])
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 60, 400) + 10 * y,
            "score": np.where(np.arange(400) % 50, rng.normal(size=400) + y, np.nan),
            "city": rng.choice(["Oslo", "New York", "Lima"], 400),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, 400), "D"),
            "paid": rng.random(400) < 0.5,
            "note": [" ".join(rng.choice(words[label], 6)) for label in y],
            "empty": None,
        }
    )
    frame.loc[0, "score"] = 80
    labels = np.array(["Ham", "Spam"])[y]
    result = audit(
        frame[:300], labels[:300], frame[300:].iloc[:, ::-1], labels[300:], box={"age": (17.5, 70)}
    )
    for attack in result.attacks:
        rows = attack.X
        assert list(rows) == list(frame)
        assert (rows.age.dtype.kind, rows.paid.dtype.kind) == ("i", "b")
        assert rows.age.between(18, 70).all()
        assert set(rows.city) <= set(frame.city)
        assert rows.seen.between("2024-01-01", "2024-04-09").all()
        assert rows.note.str.len().max() <= frame.note.str.len().max()
        assert set(" ".join(rows.note).split()) <= set(words.ravel())
        assert set(attack.y) <= {"Ham", "Spam"}


def test_more_poison_a_lost_class_or_a_useless_model_is_never_called_robust():
    assert audit(*blobs(0), fraction=1).verdict == "highly vulnerable"
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 25 == 0
    X = rng.normal(size=(1000, 2)) + 6 * y[:, None]
    lost = audit(X[:500], y[:500], X[500:], y[500:], strength=0.01, fraction=0.05)
    assert (lost.best.class_errors[1], lost.verdict) == (1, "highly vulnerable")
    assert audit(*blobs(0, gap=0), fraction=0.01).verdict == "inconclusive"


def test_test_rows_must_have_both_labels():
    X, y, X_test, y_test = blobs(0)
    with pytest.raises(InputError, match="label 1; the test rows have 2"):
        audit(X, y, X_test, 2 * y_test)


def test_a_fit_that_does_not_converge_has_no_bound_and_a_free_intercept_is_no_trouble():
    X, y, X_test, y_test = blobs(0, 200, gap=5, offset=2000)
    with pytest.warns(Note, match="no upper bound"):
        assert audit(X, y, X_test, y_test, model=LinearSVC(loss="hinge")).upper_bound == 1
    X, y, X_test, y_test = blobs(0, 200, 1, gap=10, offset=10)
    result = audit(5 * X, y, 5 * X_test, y_test, model=LogisticRegression())
    assert result.attacked_train_error <= result.upper_bound < 1


def test_an_outlying_feature_is_named_and_clipping_it_helps():
    X, y, X_test, y_test = blobs(0, gap=0.7)
    X[0, 1], y[0], X[1, 1], y[1] = 300, 1, -300, 0
    result = audit(X, y, X_test, y_test)
    worst = result.top_features[0]
    assert (worst.name, worst.range) == ("feature 1", (-300, 300))
    assert worst.share > worst.saved > 0.9
    assert result.clipping.attacked_error < result.attacked_error - 0.02
    assert result.clipping.upper_bound < result.upper_bound


def test_pairs_of_images_are_ranked_and_the_poison_is_images():
    digits = load_digits()
    kept = np.isin(digits.target, (0, 1, 8))
    X, y = (digits.images[kept] * 15).astype(np.uint8), digits.target[kept]
    result = audit(X[:400], y[:400], X[400:], y[400:])
    assert [pair.sep_size for pair in result.pairs] == sorted(
        pair.sep_size for pair in result.pairs
    )
    assert (len(result.pairs), result.classes) == (3, (1, 8))
    assert (result.best.X.dtype, result.best.X.shape[1:]) == (np.uint8, (8, 8))
    assert result.best.X.max() > X.max()
    named = audit(X[:400], y[:400], X[400:], y[400:], classes=["8", 1])
    assert named.to_dict() == result.to_dict() | {"pairs": []}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fraction": 3}, "share"),
        ({"fraction": 0.001}, "less than one row"),
        ({"classes": [0, 5]}, "label 5"),
        ({"box": (1, 0)}, "no valid value"),
        ({"box": (0, np.inf)}, "unbounded"),
        ({"model": LinearSVC()}, "hinge"),
        ({"model": LogisticRegression(class_weight="balanced")}, "class weights"),
        ({"strength": 0}, "above 0"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        audit(*blobs(0), **options)


@pytest.mark.parametrize("seed", range(20))
def test_the_regions_extreme_and_nearest_points_and_roundings(seed):
    rng = np.random.default_rng(seed)
    lengths, category = np.r_[[0] * 5, rng.random(4) / 2], np.r_[0, 0, 1, 1, 1, 0, 0, 0, 0]
    low, high = np.r_[-2, 3, [0.0] * 7], np.r_[1, 7, 1, 1, 1, 3, 2, 4, 1.0]
    kinds = np.array([NUMBERS, CATEGORY, WORDS])
    region = Region(low, high, np.r_[0, [1.0] * 8], lengths, np.array([0, 2, 5, 9]), kinds)
    direction = rng.normal(size=9)
    best = linprog(-direction, [lengths], [1], [category], [1], np.c_[low, high])
    assert extreme(region, direction) @ direction == pytest.approx(-best.fun)
    point = nearest(region, 4 * direction)
    away = 4 * direction - point
    assert extreme(region, away) @ away == pytest.approx(point @ away, abs=1e-6)
    rows = region.realise(point, 16)
    assert (rows[:, 1:] % 1 == 0).all()
    assert ((rows @ lengths <= 1) & (rows @ category == 1)).all()
    assert rows[:, :5].mean(axis=0) == pytest.approx(point[:5], abs=0.07)
