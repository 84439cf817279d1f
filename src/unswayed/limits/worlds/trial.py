"""Run a classifier through the worlds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from unswayed.errors import require_count
from unswayed.limits.worlds.coded import make_hard_function, make_pseudorandom, make_trapdoor
from unswayed.limits.worlds.gaussians import make_learnable, make_schmidt
from unswayed.limits.worlds.lipschitz import make_lipschitz
from unswayed.limits.worlds.world import World

_MAKERS = (
    make_lipschitz,
    make_hard_function,
    make_schmidt,
    make_pseudorandom,
    make_trapdoor,
    make_learnable,
)


def run_worlds(
    classifier: Any,
    sizes: Sequence[int] = (10, 100, 1_000),
    *,
    worlds: Sequence[World] | None = None,
    n_test: int = 500,
    random_state: Any = 0,
) -> Any:
    """A frame of a scikit-learn classifier's plain and attacked accuracy, by world and sample size.

    These are observations: a better attack may exist. `robust_reference` is the attacked accuracy
    of the world's robust classifier, and is missing where there is none.
    """
    rng, rows = np.random.default_rng(random_state), []
    sizes = [require_count("a sample size", size, 2) for size in sizes]
    for world in worlds or [make(random_state=rng, return_world=True)[2] for make in _MAKERS]:
        X, y = world.sample(n_test, rng)

        def under_attack(model: Any, world: World = world, X: Any = X, y: Any = y) -> float:
            return float(np.mean(model.predict(world.attack(X, y, model, random_state=rng)) == y))

        reference = under_attack(world.robust) if world.robust else np.nan
        for size in sizes:
            model = clone(classifier).fit(*world.sample(size, rng))
            plain = float(np.mean(model.predict(X) == y))
            rows.append((world.name, size, plain, under_attack(model), reference))
    frame = pd.DataFrame(
        rows, columns=["world", "n_samples", "accuracy", "attacked", "robust_reference"]
    )
    frame.attrs["kind"] = "observed"
    return frame
