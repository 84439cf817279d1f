import ast
import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from unswayed.reliable import checker

PROVE = "prove train.csv new.csv --target label --budget 4 --out out.csv --proofs proofs.json"


def write(width=3, rule=lambda X: X.sum(axis=1) > 0, flipped=2):
    X = np.random.default_rng(0).normal(size=(360, width)).round(4)
    labels = np.where(rule(X) ^ (np.arange(360) < flipped), "yes", "no")
    frame = pd.DataFrame(X, columns=list("abcd")[:width]).assign(label=labels)
    frame[:300].to_csv("train.csv", index=False)
    frame[300:].to_csv("new.csv", index=False)
    return frame[:300], frame[300:]


def resealed(change):
    """Change the proofs as a forger would, who puts the checksum right."""
    document = json.loads(Path("proofs.json").read_text())
    del document["sha256"]
    change(document)
    document["sha256"] = hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
    Path("proofs.json").write_text(json.dumps(document))


CLASSES = {
    "halfspaces": lambda X: X.sum(axis=1) > 0,
    "stumps": lambda X: X[:, 1] > 0,
    "intervals": lambda X: abs(X[:, 0]) < 0.6,
}


@pytest.mark.parametrize("hypotheses", CLASSES)
@pytest.mark.parametrize("width", [2, 3])
def test_certified_rows_are_right_and_each_has_a_proof(run, hypotheses, width):
    _, new = write(width, CLASSES[hypotheses])
    summary = run(f"{PROVE} --json --hypotheses {hypotheses}").json
    out, proofs = pd.read_csv("out.csv"), json.loads(Path("proofs.json").read_text())["proofs"]
    assert list(out)[:2] == ["prediction", "certified"]
    assert (out.prediction == new.label.to_numpy())[out.certified].all()
    assert summary["certified"] == out.certified.mean() > 0.6
    assert (summary["kind"], summary["status"]) == ("correct", "consistent")
    assert [proof["query"] for proof in proofs] == out.index[out.certified].tolist()
    checked = run("verify proofs.json train.csv")
    assert checked.status == 0
    assert f"All {len(proofs)} proofs hold" in checked.out


def other_label(document):
    proof = document["proofs"][0]
    proof["label"] = {"yes": "no", "no": "yes"}[proof["label"]]


FORGERIES = {
    "do not force": other_label,
    "leave a hypothesis": lambda d: d.update(budget=5),
    "leave a hyp": lambda d: d["proofs"][0]["conflicts"].pop(),
    "twice": lambda d: d["proofs"][0]["conflicts"].append(d["conflicts"][0]),
    "not usable": lambda d: d["proofs"][0]["conflicts"].append([-1]),
    "not force": lambda d: d["proofs"][0].update(point=[-v for v in d["proofs"][0]["point"]]),
    "fit the budget": lambda d: d.update(witness=["0"] * 4),
    "shown to fit": lambda d: d.update(budget=0),
    "force a mistake": lambda d: d["conflicts"].append([]) or d["conflicts"][0].pop(),
    "no list": lambda d: d.update(labels="no"),
    "'no' is not ruled out": lambda d: d.update(
        labels=[None, "yes"], budget=200, witness=list("0001")
    ),
    "malformed": lambda d: d["proofs"][0].pop("label"),
    "point is malformed": lambda d: d["proofs"][0].update(point=[1.0]),
    "in the plane": lambda d: (
        d["proofs"][0].pop("conflicts") and d["proofs"][0].update(first_rows=0)
    ),
}


@pytest.mark.parametrize("reason", FORGERIES)
def test_a_forged_proof_fails_with_its_reason(run, reason):
    write()
    run(PROVE)
    resealed(FORGERIES[reason])
    checked = run("verify proofs.json train.csv")
    assert checked.status == 1
    assert reason in checked.out
    assert "checksum" not in checked.out


@pytest.mark.parametrize("hypotheses", CLASSES)
def test_trying_every_rule_accepts_exactly_what_is_certified(run, hypotheses):
    """Claim both labels for rows all over, with the whole table as the proof."""
    train, _ = write(2, CLASSES[hypotheses])
    train.to_csv("new.csv", index=False)
    run(f"{PROVE} --hypotheses {hypotheses}")
    out, document = pd.read_csv("out.csv"), json.loads(Path("proofs.json").read_text())
    points = train[["a", "b"]].to_numpy().tolist()
    rows = list(zip(range(300), points, train.label, strict=True))
    claims = [(row, label) for row in range(300) for label in ("no", "yes")]
    document["ranked_rows"] = list(range(300))
    document["proofs"] = [
        {"query": claim, "point": points[claim[0]], "label": claim[1], "first_rows": 300}
        for claim in claims
    ]
    failed = " ".join(checker.failures(document, rows))
    accepted = [claim for claim in claims if f"query {claim}:" not in failed]
    assert accepted == list(out.prediction[out.certified].items())


def test_any_change_to_the_file_or_a_training_row_fails(run):
    train, _ = write()
    run(PROVE)
    text = Path("proofs.json").read_text()
    Path("moved.json").write_text(text.replace('"query": ', '"query": 1', 1))
    Path("cut.json").write_text(text[: len(text) // 2])
    Path("newer.json").write_text(text.replace('"version": 1', '"version": 2'))
    assert "changed after" in run("verify moved.json train.csv").out
    assert run("verify cut.json train.csv").refused("not a whole file")
    assert run("verify newer.json train.csv").refused("version 2")
    train.assign(a=train.a + (train.index == 299) * 1e-4).to_csv("train.csv", index=False)
    checked = run("verify proofs.json train.csv")
    assert checked.status == 1
    assert "training rows are not the ones" in checked.out


def test_the_checker_imports_only_the_standard_library():
    tree = ast.parse(Path(checker.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names


def test_a_refuted_assumption_is_said_plainly(run):
    write(2, flipped=30)
    outcome = run(PROVE)
    assert "refute the assumption" in outcome.out
    assert not pd.read_csv("out.csv").certified.any()
    least = run(f"{PROVE} --json").json["least_budget"]
    assert run(f"{PROVE} --json --budget {least}").json["status"] == "consistent"
    assert run(f"{PROVE} --json --budget {least - 1}").json["status"] == "refuted"


def test_an_untidy_file_gives_the_same_result(run):
    train, _ = write()
    run(PROVE)
    clean = Path("out.csv").read_text()
    train = train.assign(label=np.where(train.index % 9 == 0, train.label.str.upper(), train.label))
    text = train.to_csv(index=False, sep=";", decimal=",").replace("\n", "\n\n1;2\n;1;2;no\n", 1)
    Path("train.csv").write_text("Survey\n" + text)
    run(PROVE)
    assert Path("out.csv").read_text() == clean
    assert run("verify proofs.json train.csv").status == 0


def test_plots_and_refusals(run):
    train, _ = write()
    assert run(f"{PROVE} --plot region.png").refused("two features")
    assert run(f"{PROVE} --plot region.png --ignore c").status == 0
    assert Path("region.png").read_bytes().startswith(b"\x89PNG")
    assert run(f"{PROVE} --out same --proofs same").refused("two outputs")
    train.assign(c="word").to_csv("train.csv", index=False)
    assert run(PROVE).refused("text in 'c'", "--ignore")
