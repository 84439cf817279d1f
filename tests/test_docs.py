"""The Python examples of the manual, and of each released one, give what their text says."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
RELEASED = json.loads(gzip.decompress((ROOT / "tests/saved/examples-0.1.0.json.gz").read_bytes()))
CURRENT = {
    page.stem: examples
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (examples := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}
#: For each page, what is true after the example that holds these words.
TRUE_AFTER = {
    "README": {
        "certify": "(result.prediction == y[:50]).mean() > 0.85 and np.median(result.radius) > 10"
    },
    "audit": {
        "audit(": "result.base_train_error < result.attacked_train_error <= result.upper_bound"
        " and len(result.best.y) == 12 and 'Poisoning audit' in open('audit.html').read()",
        "gaussian": "'0.159' in printed and '0.841' in printed",
    },
    "correct": {
        "ReliableClassifier(budget=20)": "result.certified.mean() > 0.85"
        " and ((result.prediction == 'pass') == (new @ [1, 0.5] > 0.3))[result.certified].all()",
        "class Constant": "ReliableClassifier(Constant()).fit(X[:8], y[:8]).region(new).all()",
        "cost_to_game": "0 < model.reliability_radius(new[:1])[0] < abs(new[0] @ [1, 0.5] - 0.3)",
        "measure_shift": "0.5 < shift.overall.share < result.certified.mean()",
        "ActiveLearner": "learner.n_labels < 300 and learner.model.certify(new).certified.mean() > 0.8",
        "LocalMargin": "0.3 < margins.certified_up_to(1 / 0.4).mean() < 1",
    },
    "limits": {
        "hypotheses=1000": "'791' in printed and 'impossible' in printed.lower()",
        "Occam": "(model.predict(cube) == truth).all() and printed.split()[-1] == 'True'",
        "diagnose": "round(found.ceiling, 4) == 0.8904 and (found.pairs.distance <= 28).all()",
        "run_worlds": "world.robust.score(attacked, y) == 1 and world.fragile.score(attacked, y) < 0.6",
    },
    "methods": {"Trigger": "np.median(model.certify(X[:50] / 16).radius) > 3"},
    "own-models": {"Partitioning": "result.radius.max() == 7 and np.median(result.radius) >= 5"},
    "production": {
        "save(": "(model.predict(X[500:]) == y[500:]).mean() > 0.9 and len(model.fingerprint_) == 16",
        "update": "(model.predict(X) == CertifiedClassifier(5).fit(X[:503], y[:503]).predict(X)).all()"
        " and model.n_refitted_ <= 3",
    },
    "proofs": {"prove": "verify(proofs, X, y) == [] and verify(proofs, X, ~y) != []"},
    "python": {
        "load_diabetes": "(result.radius >= 5).mean() > 0.6"
        " and (model.certify(X[:20], high=model.interval(X[:20]).high).radius >= 5).all()",
        "Normalizer": "certify(pipeline, X[:1]).radius[0] == 50",
        "tune": "tuning.best.certified_accuracy > 0.6 and model.score(X, y) > 0.9",
        "attack(": "found.changes == found.radius + 1 == 26 and found.poisoned_prediction != 0",
    },
}
PAGES = [
    *CURRENT.items(),
    *((page, own) for page, own in RELEASED.items() if own != CURRENT.get(page)),
]


@pytest.mark.parametrize(("page", "examples"), PAGES, ids=[page for page, _ in PAGES])
def test_examples_give_what_they_say(page, examples, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples:
        exec(example, names)
        claims = [claim for words, claim in TRUE_AFTER[page].items() if words in example]
        assert claims, example
        assert eval(claims[0], names | {"np": np, "printed": capsys.readouterr().out}), claims[0]
