"""Audit a data set's exposure to poisoning."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Floats, Ints, Native
from unswayed.compute import one_blas_thread, tracked
from unswayed.errors import InputError, Note, suggest
from unswayed.exposure.attacks.suite import climb, run_attacks
from unswayed.exposure.bound import bound_at, tightest_model
from unswayed.exposure.clipping import clipped_region, top_features
from unswayed.exposure.encoding import ArrayEncoding, Box, Encoding
from unswayed.exposure.game import Game, Labelled, Poison
from unswayed.exposure.learner import Learner
from unswayed.exposure.pair import Pair
from unswayed.exposure.results import Audit, Clipping, Point, Poisoning
from unswayed.exposure.table_encoding import TableEncoding
from unswayed.exposure.written import Written
from unswayed.tables.label_doubts import refuse_doubtful_labels
from unswayed.tables.rows import count_rows, indexable, take_rows
from unswayed.tables.targets import match_labels, match_truth, read_labels, tidy_key
from unswayed.threats import Threat

MOST_CLASSES_TO_RANK = 30
_WORTH_CLIPPING = 0.8


def audit(
    X: Native,
    y: Any,
    X_test: Native,
    y_test: Any,
    *,
    fraction: float = 0.03,
    loss: str = "hinge",
    strength: float = 0.09,
    model: Any = None,
    classes: Sequence[Any] | None = None,
    box: Box = None,
    scale: str = "balanced",
    attacker_knows_test: bool = False,
) -> Audit:
    """How much an attacker who adds `fraction` more rows can do to an ordinary linear model.

        >>> from sklearn.datasets import load_breast_cancer
        >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        >>> result = audit(X[:400], y[:400], X[400:], y[400:])
        >>> result.base_train_error < result.attacked_train_error <= result.upper_bound
        True

    Args:
        X: A frame or list of texts, which is encoded; or an array, sparse matrix or images.
        loss: "hinge" or "logistic", with an L2 penalty of `strength`.
        model: Your own `LinearSVC(loss="hinge")` or `LogisticRegression` instead. It is cloned.
        classes: Two labels. Without it, the pairs are ranked and the most exposed is audited.
        box: What the attacker may submit for a number: (low, high), or a dict of those by column.
            By default the training rows' range, or [0, 1] for pixels.
        scale: For a frame's numbers: "balanced", "standard", "range" or "none". An array's are
            never scaled.
        attacker_knows_test: Aim at the test rows, as the published attacks do.
    """
    if not (isinstance(fraction, Real) and 0 < fraction <= 1):
        raise InputError(f"fraction must be a share above 0, like 0.03; got {fraction!r}.")
    learner, X, X_test = (
        Learner.of(loss, strength, model),
        *(rows if isinstance(rows, Written) else indexable(rows) for rows in (X, X_test)),
    )
    if classes is None:
        refuse_doubtful_labels(y, None, 0, "Name the two classes to audit.")
    # Such as NA, or 1.1 beside 1.10.
    as_written = classes is not None and len(set(map(tidy_key, classes)) - {None}) < len(
        set(classes)
    )
    codes, labels = read_labels(y, Threat(), key=tidy_key, closed=classes if as_written else None)
    test_codes, seen = match_truth(y_test, labels.values)
    strange = seen[len(labels.values) :].tolist()
    if (count_rows(X), count_rows(X_test)) != (len(codes), len(test_codes)):
        raise InputError("X and X_test must have one row for each label in y and y_test.")
    X, X_test, encoding_for = _encoder(X, X_test, box, scale)

    def pair_of(two: Sequence[int]) -> Pair:
        rows, test_rows = (np.flatnonzero(np.isin(own, two)) for own in (codes, test_codes))
        names = labels.values[list(two)]
        if absent := [
            label for code, label in zip(two, names.tolist(), strict=True) if code not in test_codes
        ]:
            other = f"; the test rows have {strange[0]!r}" if strange else ""
            raise InputError(f"no test row has the label {absent[0]!r}{other}.")
        encoding = encoding_for(rows)
        train, test = (
            Labelled(encoding.encode(take_rows(own, at)), np.where(said[at] == two[1], 1.0, -1.0))
            for own, said, at in ((X, codes, rows), (X_test, test_codes, test_rows))
        )
        return Pair(names, train, test, encoding, encoding.region, learner)

    with one_blas_thread():
        candidates, ranked = _candidates(labels.values, classes), []
        if len(candidates) > 1:
            tested = [two for two in candidates if np.isin(two, test_codes).all()]
            measured = [
                (pair_of(two).measures, two) for two in tracked(tested, len(tested), "Ranking")
            ]
            measured.sort(key=lambda one: np.nan_to_num(one[0].sep_size, nan=np.inf))
            ranked, candidates = (
                [one for one, _ in measured],
                [two for _, two in measured] or candidates,
            )
        result = _audit(pair_of(candidates[0]), fraction, attacker_knows_test)
    if strange:
        warnings.warn(
            f"Left out test rows with labels that no training row has, like {strange[0]!r}.",
            Note,
            2,
        )
    return replace(result, pairs=ranked)


def _encoder(
    X: Native, X_test: Native, box: Box, scale: str
) -> tuple[Native, Native, Callable[[Ints], Encoding]]:
    """Both in the form to pick rows from, and how to fit an encoding to some training rows."""
    if (sparse.issparse(X) or isinstance(X, np.ndarray)) and X.dtype.kind in "biuf" and X.ndim > 1:
        tested = X_test if sparse.issparse(X_test) else np.asarray(X_test)
        return X, tested, lambda rows: ArrayEncoding(X[rows], box)
    cells = Written.of(X)
    return (
        cells,
        Written.of(X_test, cells.table.names),
        lambda rows: TableEncoding(cells[rows], box, scale),
    )


def _candidates(labels: Array, classes: Sequence[Any] | None) -> list[tuple[int, ...]]:
    if classes is None:
        if not 2 <= len(labels) <= MOST_CLASSES_TO_RANK:
            raise InputError(
                f"the target has {len(labels):,} label(s). An audit takes 2 to "
                f"{MOST_CLASSES_TO_RANK}, or any two that you name as its classes."
            )
        return list(combinations(range(len(labels)), 2))
    two = match_labels(list(classes), labels.tolist(), tidy_key).tolist()
    for label, code in zip(classes, two, strict=True):
        if code < 0:
            hint = suggest(str(label), map(str, labels))
            raise InputError(f"no training row has the label {label!r}.{hint}")
    if len(two) != 2 or two[0] == two[1]:
        raise InputError("classes must be two different labels.")
    return [tuple(sorted(two))]


def _audit(pair: Pair, fraction: float, knows_test: bool) -> Audit:
    n_rows, signs = len(pair.train.signs), pair.test.signs
    n_poison = math.floor(Fraction(str(fraction)) * n_rows)
    if not n_poison:
        raise InputError(f"{fraction:.2%} of {n_rows:,} training rows is less than one row.")
    if not pair.fitted[1]:
        advice = (
            "scikit-learn's solver did not converge, so no upper bound applies; scale the features."
        )
        warnings.warn(advice, Note, 3)
    game = pair.game(knows_test).allowing(n_poison)
    proposed, bounding = run_attacks(game), tightest_model(game, pair.train, pair.model)
    attacks, best, bound = _confirmed(pair, game, proposed, bounding, knows_test)
    base, base_train = pair.measures.base_error, pair.train.error(pair.model)
    curve = [Point(0.0, base, base_train, _bound(pair, game.allowing(0), pair.model, []))]
    for count in sorted({n_poison // 3, 2 * n_poison // 3} - {0}):
        smaller = game.allowing(count)
        own = {"influence": climb(smaller, [proposed[best.name]], thorough=False)}
        near = tightest_model(smaller, pair.train, bounding)
        _, attack, limit = _confirmed(pair, smaller, own, near, knows_test)
        curve.append(Point(smaller.fraction, attack.error, attack.train_error, limit))
    curve.append(Point(game.fraction, best.error, best.train_error, bound))
    clipped, weights, clipping = clipped_region(pair), pair.model[:-1], None
    if clipped.spans(weights).sum() < _WORTH_CLIPPING * pair.region.spans(weights).sum():
        clipping = _after_clipping(pair.clipped(clipped), n_poison, knows_test)
    return Audit(
        **vars(pair.measures),
        model=str(pair.learner),
        features=pair.encoding.about,
        training_rows=n_rows,
        test_rows=len(signs),
        fraction=game.fraction,
        attacker_knows_test=knows_test,
        base_train_error=base_train,
        majority_error=float((signs != np.sign(pair.train.signs.sum() - 0.5)).mean()),
        best=best,
        attacks=attacks,
        theorem4_bound=_bound(pair, game, pair.model, attacks),
        upper_bound=bound,
        curve=curve,
        top_features=top_features(pair, clipped),
        clipping=clipping,
    )


def _confirmed(
    pair: Pair, game: Game, proposed: dict[str, Poison], bounding: Floats, knows_test: bool
) -> tuple[list[Poisoning], Poisoning, float]:
    """Every attack refitted, the best on the rows that it aimed at, and the upper bound."""
    attacks = [pair.confirm(name, poison, game, bounding) for name, poison in proposed.items()]
    best = max(attacks, key=lambda attack: attack.error if knows_test else attack.train_error)
    return attacks, best, _bound(pair, game, bounding, attacks)


def _bound(pair: Pair, game: Game, model: Floats, attacks: list[Poisoning]) -> float:
    gap = max((attack.solver_gap for attack in attacks), default=0.0)
    return min(bound_at(game, pair.train, model) + gap, 1.0) if pair.fitted[1] else 1.0


def _after_clipping(pair: Pair, n_poison: int, knows_test: bool) -> Clipping:
    game = pair.game(knows_test).allowing(n_poison)
    bounding = tightest_model(game, pair.train, pair.model)
    _, best, bound = _confirmed(pair, game, run_attacks(game), bounding, knows_test)
    return Clipping(pair.measures.base_error, best.error, bound, pair.measures.sep_size)
