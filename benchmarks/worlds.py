"""Draw docs/worlds.svg, and simulate the Occam learner at its planned size.

Usage: python benchmarks/worlds.py [figure]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from joblib import Parallel, delayed
from scipy.special import ndtr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from unswayed import make_hard_function, make_pseudorandom, make_schmidt, make_trapdoor, plan

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from adversaries import ERROR, crowd, leader  # noqa: E402

CODED = {
    "hard function": make_hard_function,
    "pseudorandom": make_pseudorandom,
    "trapdoor": make_trapdoor,
}
LEARNERS = {
    "logistic": LogisticRegression(),
    "tree": DecisionTreeClassifier(random_state=0),
    "boosted trees": HistGradientBoostingClassifier(max_iter=20),
}
TRIALS = 1_000


def coded(by_flips, by_learner):
    for place, (name, make) in enumerate(CODED.items()):
        X, y, world = make(3_000, random_state=0, return_world=True)
        test, truth = world.sample(400, 1)
        scores = [
            world.robust.score(world.attack(test, truth, random_state=0, flips=flips), truth)
            for flips in range(13)
        ]
        by_flips.plot(scores, "o-", markersize=7 - 2 * place, label=name)
        attacked = world.attack(test, truth, random_state=0)
        plain, fallen = np.transpose(
            [
                [m.fit(X, y).score(rows, truth) for rows in (test, attacked)]
                for m in LEARNERS.values()
            ]
        )
        spots = np.arange(len(LEARNERS)) + (place - 1) / 4
        by_learner.bar(spots, plain, 0.22, color=f"C{place}", alpha=0.25)
        by_learner.bar(spots, fallen, 0.22, color=f"C{place}")
        print(
            f"{name}: key holder {min(scores[:9]):.1%} up to 8 flips; learners {plain} to {fallen}"
        )
    by_flips.axvline(world.radius, color="grey", linestyle=":", label="the code's radius")
    by_flips.set(
        title="Worlds 2 and 4: the key holder", xlabel="Bits flipped, besides the label bit"
    )
    by_flips.set(ylabel="Accuracy", ylim=(0, 1.05))
    by_flips.legend()
    by_learner.set(title="Learners: plain (pale), and label bit randomised", ylim=(0, 1.05))
    by_learner.set(ylabel="Accuracy", xticks=range(len(LEARNERS)), xticklabels=list(LEARNERS))


def search_cost(chart):
    sizes, costs = range(6, 16), []
    for bits in sizes:
        X, _, world = make_hard_function(200, bits=bits, random_state=bits, return_world=True)
        for row in X:
            world.robust.predict([row])
        costs.append(world.hashes_tried / len(X))
    factor = 2 ** np.polyfit(sizes, np.log2(costs), 1)[0]
    chart.semilogy(sizes, costs, "o-", base=2)
    chart.set(
        title=f"World 2: search grows {factor:.2f} times a bit",
        xlabel="Bits",
        ylabel="Hashes a row",
    )
    print(chart.get_title())


def rows_needed(width, seed):
    """The fewest rows whose mean is right, and robustly right, on 90% of the distribution."""
    world, total, needed = (
        make_schmidt(1, n_features=width, random_state=seed, return_world=True)[2],
        0,
        {},
    )
    for count in range(1, 10_000):
        X, y = world.sample(1, [seed, count])
        total = total + X[0] * (2 * y[0] - 1)
        for radius in (0, world.radius):
            margin = world.mean @ total - radius * abs(total).sum()
            if ndtr(margin / world.deviation / np.linalg.norm(total)) >= 0.9:
                needed.setdefault(radius, count)
        if len(needed) == 2:
            return needed[0], needed[world.radius]
    raise RuntimeError("no sample size was enough")


def sample_size(chart):
    widths = 4 ** np.arange(7, 12)
    plain, robust = np.mean([[rows_needed(d, seed) for d in widths] for seed in range(2)], axis=0).T
    power = np.polyfit(np.log(widths), np.log(robust), 1)[0]
    chart.loglog(widths, robust, "o-", label="to be robust")
    chart.loglog(widths, robust[-1] * np.sqrt(widths / widths[-1]), ":", color="grey", label="√d")
    chart.loglog(widths, plain, "o-", label="to be accurate")
    chart.set(
        title=f"World 3: rows grow as d to the {power:.2f}", xlabel="Dimension d", ylabel="Rows"
    )
    chart.legend()
    print(chart.get_title(), robust, plain)


def occam():
    for noise in (0.02, 0.04, 0.07):
        for name, run, count, more in (
            ("crowd", crowd, 1_000, [1_000]),
            ("leader", leader, 730, []),
        ):
            rows = plan(ERROR, 0.95, noise, count).rows_per_class_exact
            failed = Parallel(-1)(delayed(run)(seed, rows, noise, *more) for seed in range(TRIALS))
            print(f"{name}, noise {noise}: {rows:,} rows; failed {np.mean(failed):.1%}", flush=True)


if __name__ == "__main__":
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "axes.titlesize": "medium"})
    figure, charts = plt.subplots(2, 2, figsize=(9, 6.4), layout="constrained")
    coded(*charts[0])
    search_cost(charts[1, 0])
    sample_size(charts[1, 1])
    figure.savefig(ROOT / "docs" / "worlds.svg", metadata={"Date": None})
    if sys.argv[1:] != ["figure"]:
        occam()
