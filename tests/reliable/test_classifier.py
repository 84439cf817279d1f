import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from truths import trial

from unswayed import (
    ActiveLearner,
    Halfspaces,
    InputError,
    Intervals,
    Mistakes,
    ReliableClassifier,
    Rules,
    Stumps,
    Thresholds,
    measure_shift,
    plot_region,
    prove,
    verify,
)
from unswayed.errors import Note

LINE = np.arange(20.0)[:, None]
HALVES = (LINE[:, 0] >= 10).astype(int)


def cloud(n, width, seed=0, flipped=0):
    X = np.random.default_rng(seed).normal(size=(n, width))
    return X, (X.sum(axis=1) > 0.2).astype(int) ^ (np.arange(n) < flipped)


@pytest.mark.filterwarnings("ignore::unswayed.errors.Note")
@pytest.mark.parametrize("first", range(0, 1080, 180))
def test_no_targeted_attack_gets_a_wrong_label_certified_and_every_proof_holds(first):
    certified = 0
    for seed in range(first, first + 180):
        hypotheses, budget, X, y, queries, truth = trial(seed)
        model = ReliableClassifier(hypotheses, budget).fit(X, y)
        result = model.certify(queries)
        assert model.assumption_.status != "refuted"
        assert (result.prediction == truth)[result.certified].all()
        certified += result.certified.sum()
        if not getattr(hypotheses, "search", 0):
            proofs = json.loads(json.dumps(prove(model, queries)))
            assert verify(proofs, X, y) == []
            assert len(proofs["proofs"]) == result.certified.sum()
    assert certified > 200


@pytest.mark.parametrize("hypotheses", [Stumps(), Halfspaces(), Thresholds(0, [0, 1])])
def test_the_radius_is_one_short_of_what_an_attacker_needs(hypotheses):
    """If the truth's threshold is 13.5, the four rows from 10 to 13 were flipped."""
    results = [
        ReliableClassifier(hypotheses, b).fit(LINE, HALVES).certify([[13.2]]) for b in (3, 4)
    ]
    assert [result.radius[0] for result in results] == [3, 3]
    assert [result.certified[0] for result in results] == [True, False]
    assert (results[0].kind, results[0].threat, results[0].unit) == ("correct", "rewrite", "rows")


@pytest.mark.parametrize("width", [2, 4])
def test_refuted_rows_certify_nothing_and_name_the_budget_that_fits(width):
    X, y = cloud(400, width)
    y[np.argsort(X.sum(axis=1))[[20, 40, 60, 80, 100]]] = 1
    with pytest.warns(Note, match="refute.*fit is 5"):
        model = ReliableClassifier(budget=2).fit(X, y)
    assert model.assumption_.status == "refuted"
    assert not model.certify(X).certified.any()
    assert (model.certify(X).radius == -1).all()
    assert model.set_params(budget=5).fit(X, y).certify(X).certified.mean() > 0.9


def test_tolerance_is_paid_for_out_of_the_radius():
    model = ReliableClassifier(Stumps(), 1, tolerance=0.1).fit(LINE, HALVES)
    result = model.certify([[12.5], [13.5]])
    assert (result.radius.tolist(), result.certified.tolist()) == ([0, 1], [False, True])
    assert ReliableClassifier(tolerance=0.29).fit(*cloud(100, 2)).assumption_.tolerated == 29


def test_abstentions_fall_to_the_safe_label():
    model = ReliableClassifier(Stumps(), 2, safe_label="deny")
    result = model.fit(LINE, np.array(["deny", "allow"])[HALVES]).certify(LINE)
    assert (result.prediction == "allow").tolist() == (LINE[:, 0] >= 12).tolist()
    assert result.radius[11] == -1


def test_the_region_under_attack_is_where_every_attack_leaves_a_certificate():
    X, y = LINE[4:16], HALVES[4:16]
    model, everywhere = ReliableClassifier(Stumps(), 2), np.ones(20, bool)
    for flipped in combinations(range(12), 2):
        everywhere &= model.fit(X, y ^ np.isin(np.arange(12), flipped)).certify(LINE).certified
    model.fit(X, y)
    assert model.region(LINE, attack=2).tolist() == everywhere.tolist()
    assert 0 < everywhere.sum() < model.region(LINE).sum()


def test_many_classes_in_bands_and_in_fitted_models():
    y = np.array(["low", "mid", "high", "top"])[LINE[:, 0].astype(int) // 5]
    bands = ReliableClassifier(Thresholds(0, ["low", "mid", "high", "top"]), 1).fit(LINE, y)
    trees = [DecisionTreeClassifier().fit(LINE + shift, y) for shift in (-1, 0, 1)]
    listed = clone(ReliableClassifier(Rules(trees), 3)).fit(LINE, y)
    for model in (bands, listed):
        result = model.certify([[2.0], [7.0], [12.0], [17.0], [10.0]])
        assert result.prediction[:4].tolist() == ["low", "mid", "high", "top"]
        assert result.certified.tolist() == [True] * 4 + [False]


def test_bands_take_the_rows_spelling_and_name_a_label_that_they_lack():
    y = LINE[:, 0] // 7
    model = ReliableClassifier(Thresholds(0, [0, 1, 2]), 1).fit(LINE, y)
    assert verify(prove(model, LINE), LINE, y) == []
    with pytest.warns(Note, match=r"rows also have \[2.0\]"):
        ReliableClassifier(Thresholds(0, [0, 1, "2"]), 1).fit(LINE, y)


def test_the_active_learner_passes_over_rows_with_gaps():
    X, y = cloud(300, 2)
    X[::2, 0] = np.nan
    learner = ActiveLearner(X)
    learner.tell([0], y[:1])
    while len(rows := learner.ask(1)):
        learner.tell(rows, y[rows])
    assert sum(row % 2 == 0 for row in learner.answers) < 5
    assert learner.model.certify(X).certified[1::2].all()


def test_a_class_of_ones_own():
    class Constant:
        def prepare(self, X, y):
            self.labels, counts = np.unique(y, return_counts=True)
            self.wrong = len(y) - counts
            return self

        def mistakes(self, X, budget):
            counts = np.tile(self.wrong, (len(X), 1))
            return Mistakes(self.labels, counts, counts)

        def fewest(self, budget):
            return self.wrong.min(), self.wrong.min()

    model = ReliableClassifier(Constant(), 3).fit(LINE[:12], HALVES[:12])
    assert model.certify([[0]]).radius.tolist() == [9]
    with pytest.raises(InputError, match="steps"):
        model.reliability_radius([[0]])


def test_frames_gaps_and_a_stray_label():
    X, y = cloud(300, 3)
    frame, labels = pd.DataFrame(X, columns=list("abc")), np.array(["no", "yes"], object)[y]
    frame.iloc[0, 0], labels[1], labels[2] = np.nan, None, "other"
    model = ReliableClassifier(budget=2).fit(frame, labels)
    result = model.certify(frame[["c", "a", "b"]].set_index(np.arange(300) + 7))
    assert model.assumption_.fewest_mistakes == (1, 1)
    assert not result.certified[0]
    assert result.certified.mean() > 0.7
    assert result.to_frame().index[0] == 7
    again = pickle.loads(pickle.dumps(model)).certify(pl.from_pandas(frame))
    assert (again.radius == result.radius).all()
    with pytest.raises(InputError, match="text in 'd'"):
        model.fit(frame.assign(d="word"), labels)


def test_row_order_and_batch_change_nothing():
    X, y = cloud(500, 4, flipped=3)
    queries, order = cloud(60, 4, 1)[0], np.random.default_rng(0).permutation(500)
    radius = ReliableClassifier(budget=9).fit(X, y).certify(queries).radius
    shuffled = ReliableClassifier(budget=9).fit(X[order], y[order])
    assert [shuffled.certify(query[None]).radius[0] for query in queries] == radius.tolist()


def test_grid_search():
    grid = {"hypotheses": [Stumps(), Halfspaces()]}
    search = GridSearchCV(ReliableClassifier(budget=90), grid, cv=2).fit(*cloud(200, 2))
    assert search.best_params_ == {"hypotheses": Halfspaces()}


@pytest.mark.parametrize(
    ("hypotheses", "width"), [(Halfspaces(), 1), (Halfspaces(), 2), (Stumps(), 2), (Intervals(), 2)]
)
@pytest.mark.parametrize(("norm", "order"), [("l1", 1), ("l2", 2), ("linf", np.inf)])
def test_exact_radii_are_the_distance_to_the_edge_of_the_region(hypotheses, width, norm, order):
    X = cloud(300, width)[0]
    y = {Halfspaces: X.sum(axis=1) > 0, Stumps: X[:, 0] > 0, Intervals: abs(X[:, 0]) < 0.7}
    model = ReliableClassifier(hypotheses, 2).fit(X, y[type(hypotheses)])
    queries = cloud(25, width, 1)[0]
    radii, result = model.reliability_radius(queries, norm=norm), model.certify(queries)
    assert ((radii >= 0) == result.certified).all()
    angles = np.arange(720) * np.pi / 360
    moves = np.column_stack([np.cos(angles), np.sin(angles)])[:, :width]
    moves /= np.linalg.norm(moves, order, axis=1, keepdims=True)
    for query, radius, label in zip(queries, radii, result.prediction, strict=True):
        if radius > 0:
            inside = model.certify(query + moves * radius * (1 - 1e-9))
            assert (inside.certified & (inside.prediction == label)).all()
            if not isinstance(hypotheses, Intervals):  # A narrow rival can be stepped over.
                assert not model.region(query + moves * radius * 1.01).all()


@pytest.mark.parametrize(("norm", "dual"), [("l1", np.inf), ("l2", 2), ("linf", 1)])
def test_radii_in_space_stop_short_of_every_rule_in_the_budget(norm, dual):
    X, y = cloud(600, 3, flipped=2)
    model, queries = ReliableClassifier(budget=4).fit(X, y), cloud(12, 3, 1)[0]
    radii = model.reliability_radius(queries, norm=norm)
    rules = np.array([1, 1, 1, -0.2]) + np.random.default_rng(0).normal(size=(5000, 4)) * 0.02
    rules = rules[((X @ rules[:, :3].T + rules[:, 3] > 0) != y[:, None]).sum(axis=0) <= 4]
    gaps = abs(queries @ rules[:, :3].T + rules[:, 3]) / np.linalg.norm(rules[:, :3], dual, axis=1)
    assert len(rules) > 50
    assert (radii <= gaps.min(axis=1)).all()
    assert np.median(radii / gaps.min(axis=1)) > 0.7


def test_losses_safe_regions_and_strategic_agents():
    frame = pd.DataFrame({"score": LINE[:, 0], "age": LINE[:, 0] % 3})
    model = ReliableClassifier(Stumps(), 1).fit(frame, HALVES)
    queries = pd.DataFrame({"score": [4.0, 9.5], "age": [1, 1]})
    assert model.reliability_radius(queries) == pytest.approx([4, -1])
    for loss in ("true_label", "constrained"):
        assert model.reliability_radius(queries, loss).tolist() == [np.inf, -1]
        assert model.safely_reliable(queries, 3, 99, loss).tolist() == [True, False]
    assert model.safely_reliable(queries, 3, 0.9).tolist() == [True, False]
    assert not model.safely_reliable(queries, 3, 1.1).any()
    assert model.cost_to_game(queries, {"age": 0, "score": 2.5}) == pytest.approx([10, -1])
    assert model.cost_to_game(queries, [np.inf, 1]).tolist() == [np.inf, -1]
    with pytest.raises(InputError, match="each of the 2"):
        model.cost_to_game(queries, {"score": 1})


def test_shift_towards_the_boundary_lowers_the_share_and_raises_the_coefficient():
    X = np.random.default_rng(0).uniform(-1, 1, (4000, 1))
    model = ReliableClassifier(Stumps(), 40).fit(X, X[:, 0] > 0)
    new = np.random.default_rng(1).uniform(-1, 1, (20_000, 1))
    same = measure_shift(model, new, np.where(abs(new[:, 0]) < 0.1, "near", None), 0.999)
    squeezed = measure_shift(model, new / 5)
    # For thresholds the coefficient is 2 on the training distribution, and grows with the density.
    assert same.disagreement == pytest.approx(2, rel=0.3)
    assert squeezed.disagreement == pytest.approx(10, rel=0.3)
    assert (
        same.overall.low
        < model.region(np.linspace(-1, 1, 99_999)[:, None]).mean()
        < same.overall.high
    )
    assert same.groups["near"].high < same.groups[None].share == 1
    assert squeezed.overall.high < same.overall.low


@pytest.mark.parametrize("hypotheses", [Halfspaces(), Stumps()])
def test_the_active_learner_certifies_what_the_passive_one_does(hypotheses):
    X, queries = cloud(1500, 2)[0], cloud(4000, 2, 1)[0]
    y = np.where(X[:, 0] + X[:, 1] * isinstance(hypotheses, Halfspaces) > 0.3, "yes", "no")
    learner = ActiveLearner(X, hypotheses, budget=5)
    while len(rows := learner.ask()):
        learner.tell(rows, y[rows])
    passive = ReliableClassifier(hypotheses, 5).fit(X, y)
    assert (learner.model.region(queries) == passive.region(queries)).all()
    assert learner.n_labels < 200
    with pytest.raises(InputError, match="only once"):
        learner.tell(list(learner.answers)[:1], ["no"])


def test_a_labeller_who_lies_within_the_budget_gets_no_wrong_label_certified():
    X, y = cloud(800, 2)
    learner, lies = ActiveLearner(X, budget=4), 0
    while len(rows := learner.ask(5)):
        lie = (learner.n_labels > 20) & (np.arange(len(rows)) < 4 - lies) & (y[rows] == 1)
        lies += lie.sum()
        learner.tell(rows, y[rows] ^ lie)
        result = learner.model.certify(X)
        assert (result.prediction == y)[result.certified].all()
    assert lies == 4
    assert result.certified.mean() > 0.95


def test_the_plot_shades_both_labels_and_leaves_a_gap():
    X, y = cloud(200, 2)
    frame, y = pd.DataFrame(X, columns=["$a^$", "b"]), np.array(["$\\bad$", "_b"])[y]
    figure = plot_region(ReliableClassifier(budget=3).fit(frame, y), frame, y)
    figure.draw_without_rendering()
    assert len(np.unique(figure.axes[0].images[0].get_array().reshape(-1, 4), axis=0)) == 3
