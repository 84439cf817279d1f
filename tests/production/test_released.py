"""Whatever a release saved still opens, and answers as it did. These files are never recorded again."""

import gzip
import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from families import FAMILIES, answers, rows_for, unfitted
from sklearn.base import clone

from unswayed import load, save
from unswayed.saving.container import VERSION

SAVED = Path(__file__).parent.parent / "saved"
pytestmark = pytest.mark.filterwarnings("ignore")
DIGESTS = {
    "format-1": "ba492932ae3e746ddb5a3419888d6d8dd93dc54fbf96506e6559151af536da4f",
    "format-1-estimators": "fa6fff1df15120f03ac207c33b0d84474cb531f55568d4c33298f274397627a1",
    "format-2": "e0b12766415e172a9a597d693e930c47cda0bd35d5fb0a8d5edf79a7ef7ee3b7",
    "overstated-1": "61adc81fcbd3ee2e8a8fa1014fde9bfa255fd1064f92712fec998d0fa9bbc480",
    "proofs-1": "e9d38b282ba54976c6c8f3912a3073d8d61fbec74aa25c2a6e75909b1a3d615f",
}


def opened(path, folder):
    (folder / "model").write_bytes(gzip.decompress(path.read_bytes()))
    return load(folder / "model")


@pytest.mark.parametrize("folder", sorted(path.name for path in SAVED.glob("*-*") if path.is_dir()))
def test_the_files_are_those_that_were_recorded(folder):
    total = hashlib.sha256()
    for path in sorted((SAVED / folder).iterdir()):
        total.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    assert total.hexdigest() == DIGESTS[folder]


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("format-*/*.gz")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_models_answer_as_they_did_and_again_once_saved_anew(path, tmp_path):
    model, recorded = (
        opened(path, tmp_path),
        json.loads((path.parent / "answers.json").read_text())[path.stem],
    )
    X = recorded["queries"]
    X = pd.DataFrame(X) if isinstance(X, dict) else np.array(X, np.uint8)
    save(model, tmp_path / "again")
    for one in model, load(tmp_path / "again"):
        pd.testing.assert_frame_equal(
            pd.DataFrame(answers(one, X)), pd.DataFrame(recorded["answers"]), rtol=1e-6
        )


def test_there_is_a_fixture_of_each_family():
    assert {path.stem for path in SAVED.glob(f"format-{VERSION}/*.gz")} == {
        name.replace(" ", "-") for name in FAMILIES
    }


@pytest.mark.parametrize("name", ["classes", "runoff", "trees", "weighted", "spectral", "closed"])
def test_an_old_model_can_be_updated(name, tmp_path):
    X, y = rows_for(name)
    updated = opened(SAVED / "format-1" / f"{name}.gz", tmp_path).update(X[1:], y[1:])
    assert answers(updated, X) == answers(unfitted(name).fit(X[1:], y[1:]), X)


def test_an_old_model_that_overstated_no_longer_does(tmp_path):
    """It is one full partition of neighbours, with costs, on these rows."""
    rng = np.random.default_rng(0)
    rows, queries, targets = (
        rng.uniform(size=(40, 1)),
        rng.uniform(size=(60, 1)),
        rng.normal(size=40),
    )
    model = opened(SAVED / "overstated-1" / "full.gz", tmp_path)
    found, refitted = (
        model.interval(queries, 1),
        clone(model).fit(rows, targets).interval(queries, 1),
    )
    assert found.to_frame().equals(refitted.to_frame())


def test_an_old_model_writes_its_usual_type_of_label(run, tmp_path):
    opened(SAVED / "overstated-1" / "typed.gz", tmp_path)
    Path("q.csv").write_text("x\n90\n")
    run("predict model q.csv --out o.parquet")
    assert pd.read_parquet("o.parquet").prediction.tolist() == [1]


@pytest.mark.parametrize("hypotheses", ["halfspaces", "plane", "stumps"])
def test_old_proofs_verify(run, hypotheses):
    folder, more = SAVED / "proofs-1", ["--ignore", "c"] * (hypotheses == "plane")
    assert (
        "proofs hold"
        in run("verify", folder / f"{hypotheses}.json", folder / "train.csv", *more).out
    )
