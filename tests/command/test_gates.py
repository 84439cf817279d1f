"""A gate, and the first line of a summary, say what a user would take them to say."""

import numpy as np
import pandas as pd
import pytest

CLASSIFY = "classify train.csv {} --target label --budget 2"
REGRESS = "regress train.csv {} --target value --ignore label --budget 9"
ALWAYS_HAM = "--settings near.toml"


@pytest.fixture(autouse=True)
def files(run, tmp_path):
    rng = np.random.default_rng(0)
    spam = np.arange(3_000) % 25 == 0
    x = rng.normal(size=3_000) + 9 * spam
    frame = pd.DataFrame(
        {
            "x": x,
            "value": 50 + 5 * x + rng.normal(size=3_000),
            "label": np.where(spam, "spam", "ham"),
        }
    )
    frame[:2_500].to_csv("train.csv", index=False)
    frame[2_500:].to_csv("scored.csv", index=False)
    frame[2_500:].assign(
        label=frame.label.where(~spam | (frame.index % 2 == 0), "ham").where(
            frame.index % 25 != 1, "spam"
        )
    ).to_csv("noisy.csv", index=False)
    frame[2_500:].drop(columns="label").to_csv("new.csv", index=False)
    (tmp_path / "near.toml").write_text('method = "neighbors"\nn_neighbors = 801')


@pytest.mark.parametrize("queries", ["scored.csv", "new.csv"])
@pytest.mark.parametrize("gate", ["--require", "--require-class"])
def test_a_model_that_never_finds_the_rare_class_fails(run, queries, gate):
    command = f"{CLASSIFY.format(queries)} {gate} 80%"
    assert run(command).status == 0
    outcome = run(command, *ALWAYS_HAM.split())
    assert outcome.status == 1
    assert outcome.out.startswith("50.0% are")
    assert "'spam', is never predicted" in outcome.out.splitlines()[0]


def test_stable_but_wrong_fails_the_gates_on_accuracy(run):
    command = CLASSIFY.format("noisy.csv")
    summary = run(f"{command} --json").json
    assert summary["certified_accuracy"] > 0.9 > 0.7 > summary["balanced_certified_accuracy"] > 0.6
    gates = [
        "--require-accuracy 0.6",
        "--require-accuracy 0.7",
        "--require-class 0.3",
        "--require-class 0.4",
    ]
    assert [run(f"{command} {gate}").status for gate in gates] == [0, 1, 0, 1]
    assert run(f"{CLASSIFY.format('new.csv')} --require-accuracy 0.5").refused("needs the target")


def test_a_gate_on_numbers_needs_a_tolerance(run):
    command = REGRESS.format("scored.csv")
    assert run(f"{command} --require 0.9").refused("--tolerance")
    assert "%" not in run(command).out.splitlines()[0]
    for gate in "--require", "--require-accuracy":
        assert [run(f"{command} {gate} 0.8 --tolerance {t}").status for t in (9, 0.01)] == [0, 1]


@pytest.mark.parametrize("tight", ["0.01", "0.01%"])
def test_a_tight_tolerance_comes_with_one_that_works(run, tight):
    command = f"{REGRESS.format('scored.csv')} --json --tolerance"
    summary = run(command, run(command, tight).json["shortfall"]["supported_tolerance"]).json
    assert 0.5 <= summary["certified"] < 0.8
    assert summary["shortfall"] is None


def test_there_are_never_more_neighbours_than_rows(run):
    assert (
        run(f"{REGRESS.format('scored.csv')} --budget 300 --json")
        .json["method"]
        .startswith("all 2,500 rows")
    )


def test_scoring_on_the_training_rows_is_pointed_out(run):
    pd.read_csv("train.csv")[:99].to_csv("some.csv", index=False)
    commands = [CLASSIFY.format(name) for name in ("train.csv --save m", "some.csv", "scored.csv")]
    commands += ["predict m train.csv", "predict m scored.csv"]
    assert ["are training rows" in run(one).err for one in commands] == [
        True,
        True,
        False,
        True,
        False,
    ]
