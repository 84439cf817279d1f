"""Each feature in Python, as a command, and as the nearest thing that scikit-learn offers."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import synthetic
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.svm import LinearSVC

import unswayed


def boosted(numbers=False):
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return make_pipeline(
        make_column_transformer(
            (encoder, make_column_selector(dtype_exclude=["number", "bool"])),
            remainder="passthrough",
        ),
        HistGradientBoostingRegressor() if numbers else HistGradientBoostingClassifier(),
    )


class Inputs:
    """Files of `size` training rows and a tenth as many queries; a fifth of that for images."""

    def __init__(self, folder: Path, size: int):
        self.folder, self.size, self.budget = folder / str(size), size, size // 500

    def write(self):
        self.folder.mkdir()
        for name, count, seed in (("", self.size, 1), ("-new", self.size // 10, 2)):
            for make in (synthetic.mixed, synthetic.messages, synthetic.points):
                make(count, seed).to_parquet(self.folder / f"{make.__name__}{name}.parquet")
            x, y = synthetic.pictures(count // 5, seed)
            np.savez(self.folder / f"pictures{name}.npz", x=x, y=y)
        np.save(
            self.folder / "votes.npy",
            np.random.default_rng(0).integers(0, 12, (self.size // 10, 501)) % 10,
        )

    def table(self, name, target="label"):
        train, new = (pd.read_parquet(self.folder / f"{name}{end}.parquet") for end in ("", "-new"))
        features = train.columns.difference(["label", "price"], sort=False)
        return train[features], train[target], new[features], new[target]

    @cached_property
    def pictures(self):
        train, new = (np.load(self.folder / f"pictures{end}.npz") for end in ("", "-new"))
        return train["x"], train["y"], new["x"]


class Feature(NamedTuple):
    """`calls` takes the inputs, and returns ours and the baseline, ready to be timed."""

    calls: Callable
    command: str | None
    baseline: str | None


def classify(data):
    X, y, new, _ = data.table("mixed")
    model = unswayed.CertifiedClassifier(data.budget)
    return lambda: model.fit(X, y).certify(new), lambda: boosted().fit(X, y).predict(new)


def regress(data):
    X, y, new, _ = data.table("mixed", "price")
    model = unswayed.CertifiedRegressor(data.budget)
    return lambda: model.fit(X, y).interval(new), lambda: boosted(True).fit(X, y).predict(new)


def text(data):
    X, y, new, _ = data.table("messages")
    model = unswayed.CertifiedClassifier(data.budget)
    usual = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4)), LinearSVC())
    return lambda: model.fit(X, y).certify(new), lambda: usual.fit(X.text, y).predict(new.text)


def images(data):
    (X, y, new), model = data.pictures, unswayed.CertifiedClassifier(data.budget)
    flat, asked = (rows.reshape(-1, 784).astype(np.float32) for rows in (X, new))
    usual = KNeighborsClassifier(5 * data.budget)
    return lambda: model.fit(X, y).certify(new), lambda: usual.fit(flat, y).predict(asked)


def partitions(data):
    (X, y, new), count = data.pictures, data.size // 250 + 3
    X, new = (rows.reshape(-1, 784).astype(np.float32) / 255 for rows in (X, new))
    model = unswayed.PartitionClassifier(RidgeClassifier(), count)
    return (
        lambda: model.fit(X, y).certify(new),
        lambda: [
            RidgeClassifier().fit(X[k::count], y[k::count]).predict(new) for k in range(count)
        ],
    )


def predict(data):
    X, y, new, _ = data.table("mixed")
    usual = boosted().fit(X, y)
    return lambda: unswayed.load(data.folder / "model").certify(new), lambda: usual.predict(new)


def update(data):
    X, y, _, _ = data.table("mixed")
    model = unswayed.load(data.folder / "model")
    return lambda: model.update(X[10:], y[10:]), lambda: model.fit(X[10:], y[10:])


def tune(data):
    X, y, _, _ = data.table("points")
    model = unswayed.CertifiedClassifier(data.budget)
    return lambda: unswayed.tune(X, y, data.budget), lambda: model.fit(X, y)


def attack(data):
    X, y, new, _ = data.table("points")
    model = unswayed.CertifiedClassifier(data.budget)
    return lambda: unswayed.attack(model, X, y, new[:1]), lambda: model.fit(X, y)


def assign(data):
    X, y, _, _ = data.table("mixed")
    return lambda: unswayed.Partitioning(501).assign(X, y), lambda: pd.util.hash_pandas_object(X)


def radii(data):
    votes = np.load(data.folder / "votes.npy")
    return lambda: unswayed.Partitioning(501).certify_votes(votes), lambda: list(
        map(np.bincount, votes)
    )


def prove(data):
    X, y, new, _ = data.table("points")
    model = unswayed.ReliableClassifier(budget=5)
    return lambda: unswayed.prove(model.fit(X, y), new), None


def verify(data):
    X, y, _, _ = data.table("points")
    proofs = json.loads((data.folder / "proofs.json").read_text())
    return lambda: unswayed.verify(proofs, X, y), None


def margins(data):
    X, y, new = data.pictures
    flat, asked = (rows.reshape(-1, 784).astype(np.float32) for rows in (X, new))
    return (
        lambda: unswayed.LocalMarginClassifier(10).fit(flat, y).certify(asked),
        lambda: NearestNeighbors(n_neighbors=21).fit(flat).kneighbors(asked),
    )


def audit(data):
    rows = data.table("mixed")
    return lambda: unswayed.audit(*rows), None


def diagnose(data):
    X, y, _ = data.pictures
    flat = X.reshape(-1, 784).astype(np.float32) / 255
    return lambda: unswayed.diagnose(
        X, y, 2
    ), lambda: NearestNeighbors(radius=4).fit(flat).radius_neighbors()


def plan(data):
    return lambda: unswayed.plan(0.1, 0.95, 0.08, f"parities:{data.size // 100}"), None


_MIXED = "mixed.parquet mixed-new.parquet"
_CLASSIFY = f"classify {_MIXED} --target label --ignore price --budget {{budget}}"
_POINTS = "points.parquet points-new.parquet --target label"
#: In this order, since some commands write what later ones read.
FEATURES = {
    "classify": Feature(classify, f"{_CLASSIFY} --save model --out o.csv", "Boosted trees"),
    "regress": Feature(
        regress,
        f"regress {_MIXED} --target price --ignore label --budget {{budget}}",
        "Boosted trees",
    ),
    "text": Feature(
        text,
        "classify messages.parquet messages-new.parquet --target label --budget {budget}",
        "TF-IDF and an SVM",
    ),
    "images": Feature(
        images, "classify pictures.npz pictures-new.npz --budget {budget}", "Neighbours on pixels"
    ),
    "ridge partitions": Feature(partitions, None, "A loop of the same"),
    "predict": Feature(
        predict, "predict model mixed-new.parquet --out o.csv --report r.html", "Boosted trees"
    ),
    "update": Feature(update, f"{_CLASSIFY} --update model", "A full fit"),
    "tune": Feature(
        tune, "tune points.parquet --target label --budget {budget} --out t.toml", "One fit"
    ),
    "attack": Feature(attack, f"attack {_POINTS} --budget {{budget}}", "One fit"),
    "assign": Feature(
        assign,
        "assign mixed.parquet --target label --partitions 501 --out o.csv",
        "pandas' row hash",
    ),
    "radii": Feature(radii, "radii votes.npy --partitions 501", "Counting the votes"),
    "prove": Feature(prove, f"prove {_POINTS} --budget 5 --proofs proofs.json", None),
    "verify": Feature(verify, "verify proofs.json points.parquet", None),
    "local margin": Feature(margins, None, "Finding the neighbours"),
    "audit": Feature(audit, f"audit {_MIXED} --target label --ignore price", None),
    "diagnose": Feature(diagnose, "diagnose pictures.npz --radius 2", "Finding the pairs"),
    "plan": Feature(plan, "plan --error 0.1 --noise 0.08 --hypotheses parities:{budget}", None),
}
