"""One small model of every kind that the command can build, with rows to fit and to ask about."""

import numpy as np
import pandas as pd

from unswayed import CertifiedClassifier, CertifiedRegressor


def table(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    words = np.array([["good", "fine", "the"], ["bad", "poor", "the"], ["odd", "rum", "the"]])
    frame = pd.DataFrame(
        {
            "size": (rng.normal(size=n_rows) + 2 * y).round(2),
            "price": np.where(
                rng.random(n_rows) < 0.1, np.nan, rng.integers(1, 50, n_rows) * (y + 1)
            ),
            "city": rng.choice(["Oslo", "Lima", "Åre"], n_rows),
            "note": [" ".join(rng.choice(words[label], 4)) for label in y],
        }
    )
    return frame, np.array(["ham", "=spam", "eggs"])[y], (frame["size"] * 3 + 20).to_numpy()


def images(n_rows, seed=0, channels=()):
    y = np.arange(n_rows) % 2
    X = np.random.default_rng(seed).integers(0, 90, (n_rows, 12, 12, *channels)).astype(np.uint8)
    X[y == 1, 4:7] += 150
    X[y == 0, :, 4:7] += 150
    return X, y


def partitions(learner, **more):
    return {"method": "partitions", "learner": learner, "n_partitions": 3, **more}


NEAR = {"method": "neighbors", "n_neighbors": 9}
#: name: (kind of rows, threat, settings)
FAMILIES = {
    "classes": ("classes", "add_remove", None),
    "many classes": ("many classes", "add_remove", None),
    "numbers": ("numbers", "rewrite", None),
    "few numbers": ("few numbers", "add_remove", None),
    "runoff": ("classes", "relabel", partitions("table", spread=2, aggregation="runoff")),
    "sparse ridge": ("classes", "remove", partitions("ridge")),
    "trigger": ("classes", "add_remove", partitions("logistic") | {"trigger": {"size": 0.1}}),
    "logistic": ("classes", "add_remove", partitions("logistic", aggregation="runoff")),
    "centroid": ("classes", "add_remove", partitions("centroid", features="numbers")),
    "kernel ridge": ("numbers", "add_remove", partitions("kernel_ridge", gamma=0.01)),
    "left out": ("numbers", "remove", partitions("ridge", features="numbers", max_cost=2)),
    "trees": (
        "classes",
        "add_remove",
        partitions("boosted_trees", max_rows=8, aggregation="runoff"),
    ),
    "number trees": ("numbers", "add_remove", partitions("boosted_trees", max_rows=8)),
    "weighted": (
        "numbers",
        "add_remove",
        partitions("neighbors", n_neighbors=5, max_cost=2, features="numbers"),
    ),
    "cosine": ("classes", "add_remove", NEAR | {"metric": "cosine", "features": "numbers"}),
    "spectral": ("classes", "relabel", NEAR | {"features": "spectral", "n_coordinates": 3}),
    "closed": (
        "classes",
        "add_remove",
        {"schema": {"labels": ["ham", "eggs"], "categories": ["price"]}},
    ),
    "grey": ("grey", "add_remove", None),
    "colour": ("colour", "add_remove", None),
}


def rows_for(name, seed=0):
    kind = FAMILIES[name][0]
    if kind in ("grey", "colour"):
        return images(12, seed, (3,) * (kind == "colour"))
    if kind == "many classes":
        y = np.arange(30) % 5
        noise = np.random.default_rng(seed).normal(size=(30, 2)).round(2)
        return pd.DataFrame(20 + 3 * y[:, None] + noise, columns=["u", "v"]), y
    X, labels, numbers = table(10 if kind == "few numbers" else 60, seed)
    return X, labels if kind == "classes" else numbers


def unfitted(name):
    kind, threat, settings = FAMILIES[name]
    estimator = CertifiedRegressor if "numbers" in kind else CertifiedClassifier
    return estimator(0 if kind == "colour" else 1, threat=threat, settings=settings)


def answers(model, X):
    result = (
        model.interval(X, 1 if not hasattr(model, "budget") else None)
        if hasattr(model, "interval")
        else model.certify(X)
    )
    return {name: cells.tolist() for name, cells in result.columns().items()}
