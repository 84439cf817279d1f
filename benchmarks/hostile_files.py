"""The file-level property test, at length: python hostile_files.py [ANSWERS].

Each trial draws a format, a threat, a method and an output, and makes four hostile changes in turn.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from hostile import FORMATS, N_MOVES, SETTINGS, THREATS, is_valid, trial

    warnings.simplefilter("ignore")
    wanted, rng = int(sys.argv[1]) if sys.argv[1:] else 100_000, np.random.default_rng(1)
    cases = [(k, t, s) for k in FORMATS for t in THREATS for s in SETTINGS if is_valid(k, t, s)]
    checked = trials = 0
    for place in np.tile(rng.permutation(len(cases)), 1_000):
        if checked >= wanted and trials >= len(cases):
            break
        with tempfile.TemporaryDirectory() as folder:
            moves, ending = (
                rng.integers(N_MOVES, size=4),
                rng.choice([".csv", ".jsonl", ".parquet"]),
            )
            checked += trial(folder, 1_000 + trials, *cases[place], moves, 50, ending)
        trials += 1
    print(
        f"{len(cases)} combinations, {trials:,} trials: {checked:,} certified answers, none moved."
    )
