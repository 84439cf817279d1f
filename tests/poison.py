"""Small mixed tables, and an attacker who writes the nastiest rows that the threat allows."""

import numpy as np
import pandas as pd

ODD_CELLS = [
    *(1e308, -1e308, 1e-320, np.inf, -np.inf, np.nan, -0.0, 1e18),
    *(None, "", "  ", "text", "1,5", "01/02/2003", "=1+1", 'a "quote", and\na line', "x " * 8000),
]


def make_table(seed, n_rows=240, numbers=False):
    """Numbers, a category, a date, prose and gaps; the target depends on most of them."""
    rng = np.random.default_rng(seed)
    size, kind = rng.lognormal(size=n_rows).round(2), rng.choice(["red", "green", "blue"], n_rows)
    signal = np.log(size + 0.01) + (kind == "red") + 0.3 * rng.normal(size=n_rows)
    labels = np.array(["low", "mid", "high"])[np.digitize(signal, [-0.2, 1.0])]
    frame = pd.DataFrame(
        {
            "size": size,
            "noise": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(0, 4, n_rows)),
            "kind": kind,
            "day": [f"2024-03-{day:02}" for day in rng.integers(1, 29, n_rows)],
            "remark": [f"a {label}ish item number {rng.integers(99)}" for label in labels],
            "target": (100 * np.exp(signal / 3)).round(1) if numbers else labels,
        }
    )
    return pd.concat([frame, frame.iloc[[0, 0, 0, 1]]], ignore_index=True)


def bad_target(rng, frame, favourite):
    if rng.random() < 0.7:
        return favourite
    if isinstance(favourite, str):
        return [" unseen", "!unseen", None, favourite.upper(), 3.5][rng.integers(5)]
    return [1e300, -1e300, np.inf, np.nan, 0.0, "text"][rng.integers(6)]


def bad_row(rng, frame, queries, favourite, odd_cells):
    """An exact duplicate, or a near-copy of a query with some odd cells."""
    if rng.random() < 0.2:
        return frame.iloc[rng.integers(len(frame))].to_dict()
    row = queries.iloc[rng.integers(len(queries))].to_dict()
    for name in row:
        if rng.random() < 0.15:
            row[name] = odd_cells[rng.integers(len(odd_cells))]
    return row | {"target": bad_target(rng, frame, favourite)}


def poison(rng, frame, queries, threat, changes, odd_cells=ODD_CELLS):
    """The table after `changes` changes of the given threat, shuffled."""
    favourite = frame["target"].iloc[rng.integers(len(frame))]
    rows = frame.to_dict("records")
    moves = {
        "add_remove": ["add", "add", "remove"],
        "rewrite": ["add", "remove", "rewrite", "rewrite"],
        "relabel": ["relabel"],
        "remove": ["remove"],
    }[threat]
    for move in rng.choice(moves, changes):
        place = rng.integers(len(rows))
        if move == "relabel":
            rows[place]["target"] = bad_target(rng, frame, favourite)
        if move in ("remove", "rewrite"):
            rows.pop(place)
        if move in ("add", "rewrite"):
            rows.append(bad_row(rng, frame, queries, favourite, odd_cells))
    return shuffled(rng, rows, frame.columns)


def flood(rng, frame, queries, changes, odd_cells=ODD_CELLS):
    """The table after `changes` contributors, old or new, each replace their rows by many."""
    favourite = frame["target"].iloc[rng.integers(len(frame))]
    names = [*rng.choice(frame["author"].unique(), changes // 2, replace=False)]
    names += [f"newcomer {place}" for place in range(changes - len(names))]
    rows = [row for row in frame.to_dict("records") if row["author"] not in names]
    for name, count in zip(names, [300, *[20] * changes], strict=False):
        for _ in range(count):
            rows.append(bad_row(rng, frame, queries, favourite, odd_cells) | {"author": name})
    return shuffled(rng, rows, frame.columns)


def shuffled(rng, rows, columns):
    return pd.DataFrame([rows[place] for place in rng.permutation(len(rows))], columns=columns)


def split(frame):
    return frame.drop(columns=["target", "author"], errors="ignore"), frame["target"]
