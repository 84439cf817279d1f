"""Every method can be chosen in a settings file, and a bad file gets one line."""

from pathlib import Path

import pandas as pd
import pytest
from poison import make_table

from unswayed import NeighborsClassifier

PARTITIONS = 'method = "partitions"\nn_partitions = 9\n'
NEIGHBOURS = 'method = "neighbors"\n'


@pytest.fixture
def job(run):
    def job(task, settings, options=""):
        make_table(0, numbers=task == "regress").drop(columns="day").to_csv(
            "train.csv", index=False
        )
        Path("settings.toml").write_text(settings)
        extra = "--tolerance 30%" if task == "regress" else ""
        files = "train.csv train.csv --settings settings.toml --out out.csv"
        return run(f"{task} {files} --target target --budget 2 --json {extra} {options}")

    return job


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("classify", PARTITIONS + 'spread = 3\naggregation = "runoff"'),
        ("classify", PARTITIONS + 'learner = "ridge"\nalpha = 0.5'),
        ("classify", PARTITIONS + 'learner = "kernel_ridge"\ngamma = 0.5'),
        ("classify", PARTITIONS + 'learner = "centroid"\nfeatures = "logs"'),
        ("classify", PARTITIONS + 'learner = "logistic"\n[trigger]\nsize = 0.01\nnorm = "linf"'),
        ("classify", NEIGHBOURS + 'n_neighbors = 21\nmetric = "manhattan"'),
        ("classify", NEIGHBOURS + 'n_per_class = 9\nmetric = "cosine"'),
        ("classify", f"[[stages]]\n{PARTITIONS}threshold = 1\n[[stages]]\n{NEIGHBOURS}"),
        ("regress", NEIGHBOURS + "n_neighbors = 21"),
        ("regress", NEIGHBOURS + 'radius = 1.5\nfeatures = "logs"'),
        ("regress", PARTITIONS + "spread = 3"),
        ("regress", PARTITIONS + 'learner = "neighbors"\nn_neighbors = 5\nmax_cost = 2'),
        ("regress", PARTITIONS + 'learner = "neighbors"\nmax_cost = 2\nspread = 2'),
    ],
)
def test_each_method_runs_and_certifies(job, task, settings):
    summary = job(task, settings).json
    assert summary["certified_accuracy"] > 0.3
    assert ("linf size at most 0.01" in summary["guarantee"]) == ("trigger" in settings)


def test_the_command_gives_what_the_estimator_gives(job):
    job("classify", NEIGHBOURS + "n_neighbors = 21", "--ignore kind remark noise")
    table = make_table(0)
    expected = NeighborsClassifier(21).fit(table[["size"]], table.target).certify(table[["size"]])
    assert pd.read_csv("out.csv").radius.tolist() == expected.radius.tolist()


def test_a_closed_label_set_fixes_the_spelling_and_skips_the_rest(job):
    summary = job("classify", '[schema]\nlabels = ["LOW", "Mid"]\ncategories = ["noise"]').json
    assert set(pd.read_csv("out.csv").prediction) == {"LOW", "Mid"}
    assert summary["skipped_without_target"] == (make_table(0).target == "high").sum()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("method = ", "settings.toml"),
        ('method = "forest"', "'neighbors'"),
        (PARTITIONS + "spraed = 2", "Did you mean 'spread'?"),
        (PARTITIONS + "spread = 1000", "at most 64"),
        (PARTITIONS + "gamma = 2", "learner 'table'"),
        (PARTITIONS + "max_cost = 2", "for regress"),
        (PARTITIONS + 'learner = "ridge"\nalpha = "big"', "positive number"),
        (NEIGHBOURS + "n_neighbors = 0.5", "whole number"),
        (NEIGHBOURS + "[trigger]\nsize = 1", "trigger needs partitions"),
        (f"[[stages]]\n{PARTITIONS}[[stages]]\n{NEIGHBOURS}", "needs a threshold"),
        (NEIGHBOURS + 'features = "shapes"', "not for tables"),
        ("n_partitions = 3", "method = "),
        ('[schema]\nlabels = "low"', "must be a list"),
        ('[schema]\ncategories = ["knd"]', "'kind'?"),
    ],
)
def test_bad_settings_get_one_line(job, settings, words):
    assert job("classify", settings).refused(words)
