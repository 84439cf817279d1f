"""What the commands print and write."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from poison import make_table, split

from unswayed import CertifiedClassifier, InputError
from unswayed.files.destinations import replacing

CLASSIFY = "classify labels.csv labels.csv --target target"
REGRESS = "regress prices.csv prices.csv --target target"
TABLE, PRICES = make_table(0), make_table(0, numbers=True)


@pytest.fixture(autouse=True)
def files(run):
    TABLE.to_csv("labels.csv", index=False)
    PRICES.to_csv("prices.csv", index=False)


def test_the_summary_agrees_with_the_file_and_with_python(run):
    summary = run(f"{CLASSIFY} --budget 4 --json --out out.csv").json
    out = pd.read_csv("out.csv")
    certified = (out.prediction == TABLE.target) & (out.radius >= 4)
    assert list(out.columns[:2]) == ["prediction", "radius"]
    assert (summary["kind"], summary["threat"], summary["unit"]) == ("stable", "add_remove", "rows")
    assert summary["certified_accuracy"] == pytest.approx(certified.mean())
    by_class = certified.groupby(TABLE.target).mean()
    assert summary["balanced_certified_accuracy"] == pytest.approx(by_class.mean())
    assert {row["label"]: row["certified_accuracy"] for row in summary["classes"]} == dict(by_class)
    assert summary["majority"]["accuracy"] == TABLE.target.value_counts(normalize=True).max()
    X, y = split(TABLE)
    assert CertifiedClassifier(4).fit(X, y).certify(X).radius.tolist() == out.radius.tolist()


def test_regression_is_scored_by_the_whole_range(run):
    summary = run(f"{REGRESS} --budget 6 --tolerance 20% --json --out out.csv").json
    out = pd.read_csv("out.csv")
    assert list(out.columns[:3]) == ["prediction", "low", "high"]
    inside = (out.low >= 0.8 * PRICES.target) & (out.high <= 1.2 * PRICES.target)
    assert 0 < inside.mean() == pytest.approx(summary["certified_accuracy"])
    assert summary["certified_accuracy"] < summary["accuracy"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            f"{CLASSIFY} --budget 4",
            ["Stable", "added or removed", "high", "Unprotected", "Majority"],
        ),
        (f"{CLASSIFY} --contributor remark", ["contributors"]),
        (f"{REGRESS} --budget 4", ["Stable", "Median range", "Unprotected"]),
        ("demo", ["Logistic regression", "0 of them moved"]),
    ],
)
def test_the_text_says_what_is_guaranteed(run, command, words):
    outcome = run(command)
    assert outcome.status == 0
    assert [word for word in words if word not in outcome.out] == []


@pytest.mark.parametrize("command", [CLASSIFY, REGRESS])
def test_a_budget_out_of_reach_comes_with_one_that_works(run, command):
    shortfall = run(f"{command} --budget 150 --json").json["shortfall"]
    assert "more than this table supports" in shortfall["explanation"]
    summary = run(f"{command} --json --budget", shortfall["supported_budget"]).json
    assert summary["shortfall"] is None
    assert summary["certified"] >= 0.4


def test_require_sets_the_exit_status(run):
    share = run(f"{CLASSIFY} --budget 4 --json").json["certified"]
    assert run(f"{CLASSIFY} --budget 4 --require", share).status == 0
    assert run(f"{CLASSIFY} --budget 4 --require", f"{100 * share + 0.1}%").status == 1


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"{CLASSIFY} --budget 1%", "a count"),
        (f"{CLASSIFY} --require 0.5", "--budget"),
        (f"{CLASSIFY} --out labels.csv", "overwritten"),
        (f"{CLASSIFY} --out nowhere/out.csv", "does not exist"),
        (f"{REGRESS} --budget 2 --tolerance wide", "15%"),
        ("regress labels.csv labels.csv --target target --budget 2", "use classify"),
        ("classify labels.csv labels.csv", "--target"),
    ],
)
def test_mistakes_get_one_line(run, command, words):
    assert run(command).refused(words)


def test_labels_come_back_as_written_and_never_run(run):
    names = {"low": "=HYPERLINK(1)", "mid": "-1.50", "high": "[bold]007\x1b[31m"}
    TABLE.assign(target=TABLE.target.map(names)).to_csv("labels.csv", index=False)
    shown = run(f"{CLASSIFY} --out out.csv").out
    assert "[bold]007" in shown
    assert "\x1b" not in shown
    assert set(pd.read_csv("out.csv").prediction) == {"'=HYPERLINK(1)", "-1.50", names["high"]}
    run(f"{CLASSIFY} --out out.jsonl")
    run(f"{CLASSIFY} --out out.parquet")
    exact = [json.loads(line)["prediction"] for line in Path("out.jsonl").read_text().splitlines()]
    assert exact == pd.read_parquet("out.parquet").prediction.tolist()
    assert set(exact) == set(names.values())


def test_a_failed_write_leaves_the_old_file_and_nothing_else(run):
    def write():
        with replacing(Path("labels.csv")) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space"):
        write()
    assert sorted(path.name for path in Path().iterdir()) == ["labels.csv", "prices.csv"]
    assert np.array_equal(pd.read_csv("labels.csv").target, TABLE.target)


def test_help_loads_no_heavy_library():
    code = "import sys, unswayed.cli.main; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
