import tomllib
from pathlib import Path

import numpy as np
import pytest
from poison import make_table
from sklearn.datasets import load_digits


@pytest.mark.parametrize(("task", "extra"), [("classify", ""), ("regress", "--tolerance 25%")])
def test_the_written_settings_reproduce_the_validation_figure(run, task, extra):
    make_table(0, numbers=task == "regress").to_csv("train.csv", index=False)
    make_table(1, 100, numbers=task == "regress").to_csv("check.csv", index=False)
    job = f"--target target --budget 4 {extra} --json"
    tuning = run(f"tune train.csv {job} --validation check.csv --out best.toml").json
    shares = [trial["certified_accuracy"] for trial in tuning["trials"]]
    assert tuning["best"]["certified_accuracy"] == max(shares) > min(shares)
    summary = run(f"{task} train.csv check.csv {job} --settings best.toml").json
    assert summary.get("balanced_certified_accuracy", summary["certified_accuracy"]) == max(shares)


def test_images_on_held_out_rows_with_a_floor_on_accuracy(run):
    digits = load_digits()
    np.savez("train.npz", x=digits.images[:700], y=digits.target[:700])
    job = "tune train.npz --budget 15 --out best.toml"
    trials = run(f"{job} --json").json["trials"]
    floor = max(trial["accuracy"] for trial in trials)
    assert "chosen" in run(f"{job} --min-accuracy", floor).out
    expected = next(trial["settings"] for trial in trials if trial["accuracy"] == floor)
    assert tomllib.loads(Path("best.toml").read_text()) == (expected or {"method": "default"})
    assert run(f"{job} --min-accuracy 1").refused("no method was that accurate")


def test_the_schema_is_kept_and_amounts_need_a_tolerance(run):
    make_table(0).to_csv("labels.csv", index=False)
    make_table(0, numbers=True).to_csv("prices.csv", index=False)
    Path("schema.toml").write_text('[schema]\nlabels = ["low", "mid", "high"]')
    job = "--target target --budget 2 --out best.toml"
    run(f"tune labels.csv {job} --settings schema.toml --date-order dmy --contributor day")
    schema = tomllib.loads(Path("best.toml").read_text())["schema"]
    assert schema == {"labels": ["low", "mid", "high"], "date_order": "dmy"}
    assert run(f"tune prices.csv {job}").refused("tolerance")
