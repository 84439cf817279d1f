"""The promise from file to file: one hostile change moves no certified answer, nor its type."""

import numpy as np
import pytest
from hostile import FORMATS, N_MOVES, ODD_LABELS, SETTINGS, THREATS, is_valid, trial

pytestmark = pytest.mark.filterwarnings("ignore")
EVERY_MOVE = {"add_remove": range(N_MOVES), "relabel": range(len(ODD_LABELS) + 1)}


@pytest.mark.parametrize(
    ("kind", "threat"), [(k, t) for k in FORMATS for t in THREATS if is_valid(k, t, "default")]
)
def test_every_format(tmp_path, kind, threat):
    moves = EVERY_MOVE.get(threat, [N_MOVES - 1, len(kind), 2 * len(kind) + 9])
    assert trial(tmp_path, len(kind), kind, threat, "default", moves) > 0


@pytest.mark.parametrize(
    ("settings", "threat"),
    [(name, one) for name, (*_, threats) in SETTINGS.items() for one in threats],
)
def test_every_method(tmp_path, settings, threat):
    rng = np.random.default_rng([len(settings), len(threat)])
    kind = rng.choice([k for k in FORMATS if is_valid(k, threat, settings) and k != "careless"])
    moves = [N_MOVES - 2] * 40 if settings == "full" else rng.integers(N_MOVES - 1, size=3)
    ending = rng.choice([".csv", ".jsonl", ".parquet"])
    assert trial(tmp_path, 0, kind, threat, settings, moves, ending=ending) > 0
