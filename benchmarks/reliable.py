"""Correct predictions: halfspaces against exact search and a solver, the plane, and active learning.

Usage: python benchmarks/reliable.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import best_times, peak_gigabytes
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from unswayed import ActiveLearner, Halfspaces, ReliableClassifier

SOLVER_SECONDS, SOLVER_QUERIES = 10, 10


def table(n_rows, width, noise, n_queries, seed=7):
    """Gaussian rows under a random halfspace, with this share of the labels flipped."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows + n_queries, width))
    y = (X @ rng.normal(size=width) > 0.3).astype(int)
    return X[:n_rows], y[:n_rows] ^ (np.arange(n_rows) < noise * n_rows), X[n_rows:], y[n_rows:]


def solver_finds_a_rival(X, y, query, label, budget):
    """One big-M program: True, False, or None if time runs out."""
    rows = (
        np.c_[np.vstack([X, query]), np.ones(len(X) + 1)] * (2 * np.r_[y, 1 - label] - 1)[:, None]
    )
    excuses = sparse.diags_array(abs(rows).sum(axis=1) + 1e-4).tocsc()[:, :-1]
    is_row = np.r_[np.zeros(rows.shape[1]), np.ones(len(X))]
    constraints = [
        LinearConstraint(sparse.hstack([rows, excuses]), 1e-4),
        LinearConstraint(is_row, ub=budget),
    ]
    options = {"time_limit": SOLVER_SECONDS}
    bounds = Bounds(is_row - 1, 1)
    found = milp(
        0 * is_row, constraints=constraints, integrality=is_row, bounds=bounds, options=options
    )
    return {0: True, 2: False}.get(found.status)


def in_space():
    X, y, queries, truth = table(1_200, 4, 0.01, 2_000)
    quick, exact = ReliableClassifier(budget=20), ReliableClassifier(Halfspaces(search=10**5), 20)
    times = best_times(*(lambda m=m: m.fit(X, y).certify(queries) for m in (quick, exact)))
    result, bounds = quick.certify(queries), exact._oracle.mistakes(queries, 20)
    certifiable = bounds.lower.max(axis=1) > 20
    still_open = ~certifiable & (bounds.upper.max(axis=1) > 20)
    assert (result.prediction == truth)[result.certified].all()
    print(
        f"1,200 x 4: {result.certified.mean():.1%} certified at {times[0] / 2:.2f} ms a query; exact "
        f"search {certifiable.mean():.1%} at {times[1] / 2:.2f} ms, {still_open.sum()} left open; "
        f"ratio {result.certified.sum() / certifiable.sum():.1%}"
    )
    begun = time.perf_counter()
    answers = [solver_finds_a_rival(X, y, queries[q], truth[q], 20) for q in range(SOLVER_QUERIES)]
    each = (time.perf_counter() - begun) / SOLVER_QUERIES
    print(
        f"  solver: {each:.1f} s a query, {answers.count(None)} of {SOLVER_QUERIES} stopped at the "
        f"limit; {each / (times[0] / len(queries)):,.0f} times ours"
    )


def through_the_command(X, y, queries, budget):
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(Path(folder, "t.csv"), index=False)
        pd.DataFrame(queries).add_prefix("x").to_csv(Path(folder, "q.csv"), index=False)
        prove = f"prove t.csv q.csv --target y --budget {budget} --out o.csv"
        command = [str(Path(sys.executable).with_name("unswayed"))]
        times = best_times(
            *(
                lambda words=words: subprocess.run(
                    command + words.split(), cwd=folder, check=True, capture_output=True
                )
                for words in (prove, f"{prove} --proofs p.json", "verify p.json t.csv")
            ),
            rounds=1,
        )
        size = Path(folder, "p.json").stat().st_size / len(queries)
    return "command {:.1f} s, with proofs {:.1f} s, verify {:.1f} s; ".format(*times) + (
        f"{size:,.0f} bytes a proof"
    )


def at_scale():
    for n_rows, width, noise, budget, n_queries in (
        (10_000, 2, 0, 20, 10_000),
        (10_000, 2, 0.01, 120, 10_000),
        (100_000, 20, 0, 20, 100),
        (100_000, 20, 0.001, 120, 100),
    ):
        X, y, queries, truth = table(n_rows, width, noise, n_queries)
        model = ReliableClassifier(budget=budget)
        fit, ask = best_times(
            lambda m=model, X=X, y=y: m.fit(X, y), lambda m=model, q=queries: m.certify(q), rounds=2
        )
        result = model.certify(queries)
        assert (result.prediction == truth)[result.certified].all()
        print(
            f"{n_rows:,} x {width}, noise {noise:.1%}, budget {budget}: fit {fit:.1f} s, "
            f"{1000 * ask / n_queries:.3f} ms a query, {result.certified.mean():.1%} certified; "
            + through_the_command(X, y, queries, budget)
        )


def active():
    for noise in (0, 0.002):
        X, y, queries, _ = table(5_000, 2, noise, 100_000)
        begun, learner = time.perf_counter(), ActiveLearner(X, budget=20)
        while len(rows := learner.ask()):
            learner.tell(rows, y[rows])
        seconds = time.perf_counter() - begun
        ours, passive = (
            learner.model.region(queries),
            ReliableClassifier(budget=20).fit(X, y).region(queries),
        )
        print(
            f"active, noise {noise:.1%}: {learner.n_labels} labels in {seconds:.1f} s; certified "
            f"{ours.mean():.2%} against {passive.mean():.2%}; {(ours != passive).sum()} differ"
        )


if __name__ == "__main__":
    in_space()
    at_scale()
    active()
    print(f"peak {peak_gigabytes():.1f} GB")
