import numpy as np
import pandas as pd
import polars as pl
import pytest
from families import FAMILIES, answers, rows_for, table, unfitted
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from unswayed import CertifiedClassifier, InputError, PartitionClassifier, load, save
from unswayed.recipes import training
from unswayed.tables.digests import digester
from unswayed.tables.rows import take_rows

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", FAMILIES)
def test_an_update_of_a_loaded_model_is_a_full_refit_to_the_byte(name, tmp_path):
    X, y = rows_for(name)
    save(unfitted(name).fit(X[:-1], y[:-1]), tmp_path / "old")
    updated, refitted = (
        load(tmp_path / "old").update(X[1:], y[1:]),
        unfitted(name).fit(X[1:], y[1:]),
    )
    assert answers(updated, X) == answers(refitted, X)
    assert updated.fingerprint_ == refitted.fingerprint_
    if name in ("classes", "closed", "numbers"):
        assert 0 < updated.n_refitted_ <= 2 < refitted.n_refitted_
        mine, theirs = (
            vars(m.model_.leaves(m.model_.read(X))[0][0].voters.scorer) for m in (updated, refitted)
        )
        assert all(
            np.array_equal(part, theirs[key])
            for key, part in mine.items()
            if isinstance(part, np.ndarray)
        )


@pytest.mark.parametrize(
    "container", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist]
)
def test_only_the_touched_partitions_of_a_random_learner_are_refitted(container):
    rng = np.random.default_rng(0)
    X, y = container(rng.normal(size=(400, 3))), rng.choice(["b", "c"], 400)
    y[399] = "a"  # A new first label renumbers all the others.
    old, new = np.arange(397), rng.permutation(np.arange(2, 400))
    model = PartitionClassifier(ExtraTreeClassifier(), 40).fit(take_rows(X, old), y[old])
    before, full = model.partitions_, clone(model).fit(take_rows(X, new), y[new])
    model.update(take_rows(X, new), y[new])
    assert (model.votes(X) == full.votes(X)).all()
    assert model.n_refitted_ == len({*before[:2], *full.partitions_[new >= 397]})


def test_dropping_a_contributor_refits_one_partition():
    X, y, _ = table(600)
    groups, model = np.arange(600) // 7, CertifiedClassifier(2)
    kept = groups != 3
    model.fit(X, y, groups).update(X[kept], y[kept], groups[kept])
    assert model.n_refitted_ == 1
    assert answers(model, X) == answers(clone(model).fit(X[kept], y[kept], groups[kept]), X)


def test_a_changed_learner_target_weight_or_category_list_is_noticed():
    X, y, _ = table(200)
    X = X.astype({"city": "category"})
    steps = make_column_transformer(
        (OneHotEncoder(), ["city"]), (FunctionTransformer(lambda x: x), ["size"])
    )
    model, ones = (
        PartitionClassifier(make_pipeline(steps, DecisionTreeClassifier()), 5),
        np.ones(200),
    )
    assert model.fit(X, y, sample_weight=ones).update(X, y, sample_weight=ones).n_refitted_ == 0
    ones[0] = 2
    assert model.update(X, y, sample_weight=ones).n_refitted_ == 1
    y[1] = "ham"
    assert model.update(X, y, sample_weight=ones).n_refitted_ == 1
    X["city"] = X.city.cat.add_categories("Rome")
    assert model.update(X, y, sample_weight=ones).n_refitted_ == 5
    model.set_params(estimator__decisiontreeclassifier__max_depth=1)
    assert model.update(X, y, sample_weight=ones).n_refitted_ == 5


def test_rows_whose_hashes_collide_are_still_told_apart(monkeypatch):
    monkeypatch.setattr(training, "hash_rows", lambda X: np.zeros(len(X), np.uint64))
    X, y = np.arange(20.0)[:, None], np.arange(20) // 10
    model = PartitionClassifier(DecisionTreeClassifier(), 1).fit(X, y).update(X + 100, y)
    assert model.predict([[105]]).tolist() == [0]


def test_digests_tell_apart_what_a_learner_could():
    cells = [1, 1.0, "1", True, None, np.nan, "a", "A", (1,), [1]]
    frames = [pd.DataFrame({"a": pd.Series([cell], dtype=object)}) for cell in cells]
    frames += [
        pd.DataFrame({name: [1]}, dtype=kind) for name in "ab" for kind in ("i8", "u8", "Int64")
    ]
    assert len({digester(frame)(np.array([0])) for frame in frames}) == len(frames)


def test_a_failed_update_leaves_the_model_as_it_was():
    X, y, _ = table(90)
    model = CertifiedClassifier(1).fit(X, y)
    before = answers(model, X)
    with pytest.raises(InputError):
        model.update(X, ["other"] * 5)
    assert answers(model, X) == before


def test_the_command_updates_a_saved_model(run):
    X, y, _ = table(400)
    for name, rows in (("old", slice(399)), ("new", slice(400))):
        X.assign(y=y)[rows].to_csv(f"{name}.csv", index=False)
    run("classify old.csv new.csv --target y --budget 2 --save m")
    command = "classify new.csv new.csv --target y --budget 2"
    assert "Refitted 1 submodel" in run(f"{command} --update m --save m --out a.csv").err
    run(f"{command} --out b.csv")
    assert pd.read_csv("a.csv").equals(pd.read_csv("b.csv"))
