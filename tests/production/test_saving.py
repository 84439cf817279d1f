import gzip
import os
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from alterations import alter, is_answered
from families import FAMILIES, answers, images, rows_for, table, unfitted
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from unswayed import CertifiedClassifier, InputError, PartitionClassifier, load, save
from unswayed.learners.plain import Trees
from unswayed.recipes.settings import Settings
from unswayed.saving.container import VERSION, read_container, write_container

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", FAMILIES)
def test_a_loaded_model_answers_alike_and_saves_alike(name, tmp_path):
    model, queries = unfitted(name).fit(*rows_for(name)), rows_for(name, 1)[0]
    save(model, tmp_path / "one")
    loaded = load(tmp_path / "one")
    assert answers(loaded, queries) == answers(model, queries)
    assert (loaded.fingerprint_, loaded.threat) == (model.fingerprint_, model.threat)
    assert Settings.of(loaded.settings) == Settings.of(model.settings)
    save(loaded, tmp_path / "two")
    assert answers(load(tmp_path / "two"), queries) == answers(model, queries)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_plain_trees_equal_scikit_learns_to_the_bit(n_classes):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((400, 3)) < 0.1, np.nan, rng.normal(size=(400, 3)))
    y = np.nan_to_num(X).sum(axis=1)
    kind = HistGradientBoostingClassifier if n_classes else HistGradientBoostingRegressor
    model = kind(max_iter=15).fit(X[:300], (y // 1 % n_classes if n_classes else y)[:300])
    assert (Trees.of(model).predict(X) == model.predict(X)).all()
    assert not n_classes or (Trees.of(model).scores(X) == model.decision_function(X)).all()


@pytest.mark.parametrize(
    "labels",
    [
        (1.5, 2.0),
        (True, False),
        (2**70, "x"),
        (date(2024, 1, 1), datetime(2024, 1, 2, 3)),
        (Decimal("1.10"), b"\xff"),
    ],
)
def test_labels_come_back_as_they_were(labels, tmp_path):
    X = np.arange(40.0)[:, None]
    save(CertifiedClassifier().fit(X, [labels[row // 20] for row in range(40)]), tmp_path / "m")
    assert list(map(repr, load(tmp_path / "m").predict(X[[0, -1]]).tolist())) == list(
        map(repr, labels)
    )


def test_a_cut_off_altered_or_newer_file_is_refused(tmp_path):
    path = tmp_path / "model"
    save(unfitted("cosine").fit(*rows_for("cosine")), path)
    whole = path.read_bytes()
    for place in [*range(30), *range(30, len(whole), 97), len(whole) - 1]:
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"cut off or altered|damaged|newer"):
                load(path)
    path.write_bytes(whole.replace(b"format %d" % VERSION, b"format 9", 1))
    with pytest.raises(InputError, match="newer"):
        load(path)


def test_a_file_cannot_name_a_type_of_its_own(tmp_path):
    save(unfitted("cosine").fit(*rows_for("cosine")), tmp_path / "m")
    _, document, arrays = read_container(tmp_path / "m")
    document["estimator"] = {"kind": "os.mkdir", "parameters": {"path": str(tmp_path / "made")}}
    write_container(tmp_path / "m", document, arrays)
    with pytest.raises(InputError, match="not a model that this release can read"):
        load(tmp_path / "m")
    assert not (tmp_path / "made").exists()


def test_a_learner_that_is_not_plain_data_is_refused_and_nothing_is_lost(tmp_path):
    X, y = np.arange(60.0)[:, None], np.arange(60) // 30
    save(PartitionClassifier(RidgeClassifier(alpha=2.0), 3).fit(X, y), tmp_path / "m")
    for learner in (DecisionTreeClassifier(), RidgeClassifier(solver="lsqr")):
        with pytest.raises(InputError, match="cannot be saved"):
            save(PartitionClassifier(learner, 3).fit(X, y), tmp_path / "m")
    assert load(tmp_path / "m").estimator.alpha == 2
    assert os.listdir(tmp_path) == ["m"]  # noqa: PTH208


def test_the_fingerprint_follows_the_rows_and_not_their_order():
    X, y, _ = table(60)
    changed = np.where(np.arange(60) == 5, "ham", y)
    prints = [
        CertifiedClassifier().fit(*rows).fingerprint_
        for rows in ((X, y), (X[::-1], y[::-1]), (X, changed), (X[1:], y[1:]))
    ]
    assert prints[0] == prints[1]
    assert len(set(prints)) == 3


@pytest.mark.parametrize(
    "command", ["classify --target label", "regress --target value --tolerance 3"]
)
def test_predict_repeats_the_run_that_saved_the_model(run, command):
    X, labels, numbers = table(300)
    frame = X.assign(label=labels, value=numbers, day=[f"{d % 12 + 1}/02/2024" for d in range(300)])
    frame[:250].to_csv("train.csv", index=False, sep=";", decimal=",")
    frame[250:].iloc[:, ::-1].to_csv("new.csv", index=False)
    first = run(
        f"{command} train.csv new.csv --budget 2 --date-order dmy --save m --out a.csv --json"
    ).json
    tolerance = "--tolerance 3" * ("regress" in command)
    second = run(f"predict m new.csv --out b.csv --json --report r.html {tolerance}").json
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    same = ("certified_accuracy", "budgets", "fingerprint", "majority", "notes", "method")
    assert [first[key] for key in same] == [second[key] for key in same]
    assert "certified against 2" in run(f"predict m new.csv {tolerance}").out
    assert run(f"predict m new.csv --budget 999 --require 0.5 {tolerance}").status == 1
    assert run("predict train.csv new.csv").refused("not a saved")
    assert run("predict m new.csv --out m").refused()
    assert b"train.csv" not in Path("m").read_bytes()


def test_a_cap_from_reading_the_training_file_stays_with_the_model(run):
    X, labels, _ = table(300)
    lines = X.assign(label=labels).to_csv(index=False, header=False).splitlines()
    Path("t.csv").write_text("\n".join(lines + ["a,b"] * 297))
    run("classify t.csv t.csv --no-header --target 5 --budget 3 --save m")
    assert "Radii stop at 2" in run("predict m t.csv --no-header").err
    assert load("m").certify(X.set_axis(list("1234"), axis=1)).radius.max() == 2


def test_a_model_remembers_what_was_declared_about_its_files(run):
    Path("t.tsv").write_text(
        "".join(f"{n}\t{n % 3}\t{'big' if n > 900 else 'small'}\n" for n in range(1, 2000, 5))
    )
    Path("q.tsv").write_text('1,500\t1\n2\t1\n"5\t1\n1,850\t"1\n')
    run(
        "classify t.tsv q.tsv --no-header --no-quotes --decimal . --target 3 --budget 2",
        *["--save", "m", "--out", "a.csv"],
    )
    run("predict m q.tsv --out b.csv")
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert pd.read_csv("b.csv").prediction[[0, 1, 3]].tolist() == ["big", "small", "big"]
    Path("swapped.tsv").write_text("1\t1500\n1\t2\n")
    run("predict m swapped.tsv --columns 2,1 --out c.csv")
    assert pd.read_csv("c.csv").prediction.tolist() == ["big", "small"]
    assert run("classify t.tsv q.tsv --update m --out m").refused("overwritten")


def test_the_command_takes_a_model_from_python(run):
    X, y = images(20)
    save(CertifiedClassifier(1).fit(X, y), "grey")
    np.savez("q.npz", x=X, y=y)
    assert run("predict grey q.npz --json").json["accuracy"] == 1
    frame, labels, _ = table(90)
    save(CertifiedClassifier(1).fit(frame, labels), "table")
    frame.assign(kind=labels).to_parquet("q.parquet")
    assert run("predict table q.parquet --target kind --json").json["accuracy"] > 0.9
    frame.assign(kind=labels).to_json("q.jsonl", orient="records", lines=True)
    assert run("predict table q.jsonl --target kind --json").json["accuracy"] > 0.9
    assert run("predict table q.jsonl --target knid").refused("no column 'knid'")
    assert run("predict table q.npz").refused("both be tables")


@pytest.mark.parametrize("name", ["classes", "trees", "weighted"])
def test_predict_needs_no_scikit_learn(run, name):
    X, y = rows_for(name)
    save(unfitted(name).fit(X, y), "m")
    X.to_csv("q.csv", index=False)
    code = "import sys; from unswayed.cli.main import main; main('predict m q.csv --out o.csv'.split())"
    shown = subprocess.check_output(
        [sys.executable, "-c", code + "; print('sklearn' in sys.modules)"], text=True
    )
    assert (shown.split()[-1], len(pd.read_csv("o.csv"))) == ("False", len(y))


@pytest.mark.parametrize("name", FAMILIES)
def test_an_altered_file_is_refused_or_answered(name, tmp_path):
    """With 19 families and two formats, these are 1,140 alterations."""
    rng, queries = np.random.default_rng(len(name)), rows_for(name, 1)[0][:5]
    save(unfitted(name).fit(*rows_for(name)), tmp_path / "new")
    released = Path(__file__).parent.parent / "saved" / "format-1" / f"{name.replace(' ', '-')}.gz"
    (tmp_path / "old").write_bytes(gzip.decompress(released.read_bytes()))
    outcomes = set()
    for source in ["new"] * 45 + ["old"] * 15:
        alter(tmp_path / source, tmp_path / "altered", rng)
        outcomes.add(is_answered(tmp_path / "altered", queries))
    assert outcomes == {True, False}
