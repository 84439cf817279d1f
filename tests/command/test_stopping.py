"""Exit 1 belongs to gates and proofs, and nothing outlives the command."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest
from families import table
from joblib.externals.loky.process_executor import TerminatedWorkerError

from unswayed import errors
from unswayed.recipes.training import Training

JOB = "classify t.csv t.csv --target y --budget 1 --out out.csv"


@pytest.fixture(autouse=True)
def rows(run):
    X, y, _ = table(90)
    X.assign(y=y).to_csv("t.csv", index=False)
    yield
    errors.interrupted.clear()


@pytest.mark.parametrize(
    ("error", "words"), [(TerminatedWorkerError("x"), "was killed"), (KeyError("a\nb"), "KeyError")]
)
def test_any_other_failure_is_one_line_and_exit_3(run, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(Training, "deal", fail)
    outcome = run(JOB)
    assert (outcome.status, outcome.err.count("\n"), words in outcome.err) == (3, 1, True)


@pytest.mark.parametrize("lost", [False, True])
def test_ctrl_c_counts_even_if_compiled_code_disguises_or_loses_it(run, monkeypatch, lost):
    deal = Training.deal

    def interrupted(*arguments):
        errors.interrupted.set()
        if not lost:
            raise SystemError("returned a result with an exception set")
        return deal(*arguments)

    monkeypatch.setattr(Training, "deal", interrupted)
    assert (run(JOB).status, Path("out.csv").exists()) == (130, False)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_workers_end_when_their_parent_is_killed():
    Path("fit.py").write_text(
        textwrap.dedent("""
        import time
        from sklearn.dummy import DummyClassifier
        from unswayed import PartitionClassifier

        class Slow(DummyClassifier):
            def fit(self, X, y):
                print("fitting", flush=True)
                time.sleep(100)

        PartitionClassifier(Slow(), 4, n_jobs=2).fit([[x] for x in range(40)], [0, 1] * 20)
        """)
    )
    with psutil.Popen(
        [sys.executable, "fit.py"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        parent.stdout.readline()
        children = parent.children(recursive=True)
        parent.send_signal(signal.SIGKILL)
        # The pipe closes once the last process that inherited it has ended.
        parent.communicate(timeout=60)
    assert len(children) >= 2


def test_importing_needs_no_cache():
    code = "from numba.core import caching; caching.CacheImpl._locator_classes = []\n"
    code += "from unswayed.tables.hashing import mix; import numpy; print(mix(numpy.uint64(0)))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"0"
