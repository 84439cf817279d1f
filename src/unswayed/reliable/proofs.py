"""Short proofs of certified labels (Blum, Hanneke, Pabbaraju, Saless 2025), as plain data."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from unswayed.arrays import Floats, Ints, Rows
from unswayed.compute import tracked
from unswayed.errors import InputError
from unswayed.reliable.classifier import ReliableClassifier, require_reliable
from unswayed.reliable.halfspaces.oracle import HalfspaceOracle, Halfspaces
from unswayed.reliable.numeric import NumericOracle
from unswayed.reliable.results import Correct
from unswayed.reliable.segments import Intervals, Stumps, Thresholds
from unswayed.reliable.verification import FORMAT, VERSION
from unswayed.tables.targets import exact_key, match_labels

Proofs = dict[str, Any]


def prove(
    model: ReliableClassifier,
    X: Rows,
    *,
    target: str | None = None,
    row_numbers: Ints | None = None,
    query_numbers: Ints | None = None,
    result: Correct | None = None,
) -> Proofs:
    """A proof for each query that the fitted model certifies, ready for `json.dump` and `verify`.

    Args:
        target: The name of the training file's target column, for `unswayed verify`.
        row_numbers: What to call each training row, if not its position. Likewise `query_numbers`.
        result: `model.certify(X)`, if you have it already.
    """
    require_reliable(model)
    result = model.certify(X) if result is None else result
    oracle, hypotheses, budget = model._oracle, model._hypotheses, model.assumption_.allowed
    if not isinstance(hypotheses, Halfspaces | Stumps | Intervals | Thresholds):
        raise InputError(f"there are no proofs for {hypotheses}, which a checker could not read.")
    if getattr(hypotheses, "search", 0):
        raise InputError("what the search certifies has no short proof; use Halfspaces(search=0).")
    assert isinstance(oracle, NumericOracle)
    numbers = model._labelled if row_numbers is None else np.asarray(row_numbers)[model._labelled]
    named, spare, read = numbers[oracle.rows], budget - oracle.n_foreign, oracle.read
    kind, order = _kind_of(hypotheses, oracle.labels.tolist())
    certified = np.flatnonzero(result.certified)
    queries = read(X)[certified]
    said = [str(label) for label in result.prediction[certified].tolist()]
    proofs: list[Proofs] = [
        {"query": int(query if query_numbers is None else query_numbers[query]), "label": label}
        | {"point": point}
        for query, point, label in zip(certified, queries.tolist(), said, strict=True)
    ]
    shared: Proofs = {}
    if isinstance(oracle, HalfspaceOracle) and proofs:
        shared = _by_conflicts(oracle, queries, proofs, spare, named)
    left = [place for place, proof in enumerate(proofs) if "conflicts" not in proof]
    if left:
        ranked, counts = _by_prefix(oracle, hypotheses, queries[left], spare)
        shared["ranked_rows"] = named[ranked].tolist()
        for place, count in zip(left, counts.tolist(), strict=True):
            proofs[place]["first_rows"] = count
    complete = read.complete
    table = zip(
        numbers[complete].tolist(),
        read.training[complete].tolist(),
        map(str, oracle.all_labels.tolist()),
        strict=True,
    )
    document = {
        "format": FORMAT,
        "version": VERSION,
        "hypotheses": kind,
        "budget": budget,
        "target": target,
        "features": [read.names[p] if read.names else p for p in read.places.tolist()],
        "labels": order,
        "table_sha256": _digest(list(table)),
        **shared,
        "proofs": proofs,
    }
    return document | {"sha256": _digest(document)}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _kind_of(hypotheses: object, known: list[Any]) -> tuple[str, list[str | None]]:
    """None stands for a second label, where the rows have only one."""
    labels = list(map(str, known))
    if isinstance(hypotheses, Thresholds) and hypotheses.order is not None:
        return "bands", [
            labels[place] for place in match_labels(hypotheses.order, known, exact_key)
        ]
    kind = {Halfspaces: "halfspaces", Intervals: "intervals"}.get(type(hypotheses), "stumps")
    return kind, [*labels, None][: max(len(labels), 2)]


def _by_conflicts(
    oracle: HalfspaceOracle, queries: Floats, proofs: list[Proofs], budget: int, named: Ints
) -> Proofs:
    """Add disjoint conflicts to each proof that they are enough for; return what all share."""
    named = named[oracle.packing.order]
    shared = oracle.packing.conflicts(budget)[0]
    asked = zip(proofs, queries, oracle.best_at(queries, budget), strict=True)
    for proof, query, code in tracked(asked, len(proofs), "Proving"):
        own = oracle.forcing(query, code, budget)
        if len(shared) + len(own) > budget:
            proof["conflicts"] = [sorted(named[rows].tolist()) for rows in own]
    return {
        "witness": [str(weight) for weight in oracle.witness(budget)],
        "conflicts": [sorted(named[rows].tolist()) for rows in shared],
    }


def _by_prefix(
    oracle: NumericOracle, hypotheses: Any, queries: Floats, budget: int
) -> tuple[Ints, Ints]:
    """The rows that tell most, in order, and how many of them force each query's label."""
    lower, upper = oracle.bounds_at(oracle.points, 2 * budget + 8)
    rank = np.random.default_rng(0).permutation(len(lower))
    # Rows near the boundary pin it, and rows from all over rule out rules that are far from it.
    by_doubt = np.argsort(np.lexsort((rank, np.sort(lower, axis=1)[:, 1])))
    order = np.lexsort((np.minimum(rank, by_doubt), upper.argmin(axis=1) == oracle.codes))
    every = {"feature": 0} if isinstance(hypotheses, Thresholds) else {"features": None}
    prepare: Callable[..., NumericOracle] = replace(hypotheses, **every).prepare
    wanted = oracle.labels[oracle.best_at(queries, budget)]
    counts, size = np.full(len(queries), len(order)), budget + 1
    while size < counts.max():
        rows, unproven = order[:size], np.flatnonzero(counts > size)
        found = prepare(oracle.points[rows], oracle.labels[oracle.codes[rows]]).mistakes(
            queries[unproven], budget
        )
        best, _, rival = found.contest()
        counts[unproven[(rival > budget) & (found.labels[best] == wanted[unproven])]] = size
        size += size // 3 + 1
    return order[: counts.max()], counts
