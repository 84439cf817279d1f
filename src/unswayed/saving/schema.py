"""Model format 2. These names and fields are the format, whatever the classes in memory are called.

Compiled code trusts its indices, so everything that it could index with is checked here.
"""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from unswayed.saving.records import Record, require, require_finite, require_places, require_starts

Count = Annotated[int, Meta(ge=0, le=2**62)]
Size = Annotated[int, Meta(ge=1, le=2**31)]
Starts = Annotated[Any, "i8: runs"]
Keys = Annotated[Any, "u1 none: models 32"]


class Threat(Record, frozen=True):
    name: str
    by_contributor: bool


class Trigger(Record, frozen=True):
    size: float
    norm: str


class Cap(Record, frozen=True):
    radius: Count
    reason: str


class Labels(Record, frozen=True):
    values: Any
    caps: dict[int, Cap]
    merged: dict[int, str]
    closed: bool
    usual_type: tuple[str, Cap] | None

    def check(self) -> None:
        require(isinstance(self.values, np.ndarray) and self.values.ndim == 1, "labels are no list")
        require(
            list(self.caps) in ([], list(range(len(self.values))))
            and self.merged.keys() <= self.caps.keys(),
            "caps are not one a label",
        )


class Schema(Record, frozen=True):
    decimal: str
    date_order: str | None
    categories: tuple[str, ...]


class Part(Record, frozen=True):
    path: Annotated[tuple[str, ...], Meta(min_length=1, max_length=32)]
    length: Annotated[int, Meta(ge=0, le=2**16)]
    units: tuple[str, ...]


class Profile(Record, frozen=True):
    counts: Annotated[Any, "i8: columns 6"]
    low: Annotated[Any, "f8: columns"]
    high: Annotated[Any, "f8: columns"]
    texts: dict[int, Any]

    def check(self) -> None:
        lists = [
            isinstance(own, np.ndarray) and own.ndim == 1 and own.dtype == np.uint64
            for own in self.texts.values()
        ]
        require(lists, "texts are not hashes")


class Layout(Record, frozen=True):
    row_shape: tuple[Size, ...]
    features: tuple[str, ...]
    names: tuple[str, ...]
    separator: Annotated[str, Meta(pattern='^[^"\r\n]$', max_length=1)] | None
    target: str | None
    numbered: bool
    quotes: bool | None
    decimal_given: bool
    parts: tuple[Part, ...]
    keyed: bool
    edition: Literal[1, 2]

    def check(self) -> None:
        ends = {part.path for part in self.parts}
        require(
            [path[:cut] not in ends for path in ends for cut in range(len(path))], "parts overlap"
        )


class Reader(Record, frozen=True):
    schema: Schema
    width: Size | None
    layout: Layout
    profile: Profile | None

    def check(self) -> None:
        require(
            not self.profile or len(self.profile.low) == self.width,
            "the profile is of other columns",
        )


class Space(Record, frozen=True):
    rows: Annotated[Any, "f4 f8 sparse dense: rows features"]
    metric: Literal["euclidean", "cosine", "manhattan"]

    def check(self) -> None:
        require(self.rows.shape, "there are no rows")
        require_finite(self.rows, "rows")


class Rarity(Record, frozen=True):
    tokens: Annotated[Any, "i8: tokens"]
    weights: Annotated[Any, "f8: weights"]

    def check(self) -> None:
        require(len(self.weights) == len(self.tokens) + 1, "weights are not one a token")


class TableVectors(Record, frozen=True):
    kind: Literal["numbers", "cells", "logs", "scaled"]
    centre: Annotated[Any, "f8 none: columns"]
    deviation: Annotated[Any, "f8 none: columns"]
    rarity: Rarity | None


class ImageVectors(Record, frozen=True):
    kind: Literal["shapes", "photos"]


class Encoder(Record, frozen=True):
    name: str
    revision: str | None
    digest: str | None


class SpectralEmbedding(Record, frozen=True):
    space: Space
    coordinates: Annotated[Any, "f4 f8: rows coordinates"]

    def check(self) -> None:
        require(
            len(self.coordinates) == self.space.rows.shape[0] and self.coordinates.size,
            "coordinates are not one a row",
        )


class DenseLinear(Record, frozen=True):
    weights: Annotated[Any, "f4 f8: slots features"]
    intercepts: Annotated[Any, "f8: slots"]
    slot_starts: Starts


class SparseLinear(Record, frozen=True):
    weights: Annotated[Any, "f4 f8 sparse: slots features"]
    intercepts: Annotated[Any, "f8: slots"]
    slot_starts: Starts


class RadialScorer(Record, frozen=True):
    centres: Annotated[Any, "f8: centres features"]
    weights: Annotated[Any, "f8 sparse: slots centres"]
    gamma: Annotated[float, Meta(gt=0)]
    slot_starts: Starts

    def check(self) -> None:
        _require_even_slots(np.diff(self.weights.indptr), self.slot_starts)


class TableScorer(Record, frozen=True):
    slot_starts: Starts
    models: Annotated[Any, "i8: fits"]
    counts: Annotated[Any, "i8: fits 3"]
    columns: Annotated[Any, "i8: columns"]
    scales: Annotated[Any, "i8: numbers"]
    standard: Annotated[Any, "f8: numbers 4"]
    steps: Annotated[Any, "f8: columns"]
    centre_numbers: Annotated[Any, "f4: centre_numbers"]
    centre_categories: Annotated[Any, "i4: centre_categories"]
    weights: Annotated[Any, "f8: weights"]
    intercepts: Annotated[Any, "f8: slots"]
    target_scales: Annotated[Any, "i8: slots"]
    vocabulary: Annotated[Any, "i8: tokens"]
    token_weights: Annotated[Any, "f4 sparse: tokens slots"]

    def check(self) -> None:
        _require_even_slots(
            np.bincount(self.token_weights.indices, minlength=len(self.intercepts)),
            self.slot_starts,
        )
        require_places(self.models, len(self.slot_starts) - 1, "models")
        require_places(self.scales, 3, "scales")
        for places in self.counts, self.columns, self.vocabulary >> 32:
            require_places(places, 2**16, "columns")
        (numbers, categories, centres), slots = (
            self.counts.T,
            np.diff(self.slot_starts)[self.models],
        )
        needed = (
            numbers + categories,
            numbers,
            numbers * centres,
            categories * centres,
            (numbers + centres) * slots,
        )
        held = self.columns, self.scales, self.centre_numbers, self.centre_categories, self.weights
        require(
            [each.sum() for each in needed] == list(map(len, held)) and slots.all(),
            "counts are wrong",
        )


def _require_even_slots(lengths: Any, slot_starts: Any) -> None:
    require_starts(slot_starts, len(lengths), "slots")
    require(
        lengths == lengths[np.repeat(slot_starts[:-1], np.diff(slot_starts))],
        "a submodel's slots differ",
    )


class _Voters(Record, frozen=True):
    labels: Annotated[Any, "i4 none: labels"]
    label_starts: Annotated[Any, "i8 none: runs"]

    def check_labels(self, n_models: int, n_labels: int) -> None:
        require(
            (self.labels is None) == (self.label_starts is None) == (not n_labels),
            "labels do not suit the task",
        )
        if n_labels:
            require_starts(self.label_starts, len(self.labels), "labels")
            require_places(self.labels, n_labels, "labels")
            require(
                len(self.label_starts) == n_models + 1, "labels are not a run for each submodel"
            )


class ScoredVoters(_Voters, frozen=True):
    scorer: DenseLinear | SparseLinear | RadialScorer | TableScorer
    fitted: Annotated[Any, "b1: models"]
    keys: Keys

    def count(self, n_labels: int) -> int:
        scorer, count = self.scorer, len(self.fitted)
        self.check_labels(count, n_labels)
        require_starts(
            scorer.slot_starts, getattr(scorer, "intercepts", scorer.weights).shape[0], "slots"
        )
        own = np.diff(self.label_starts) if n_labels else np.full(count, 2)
        require(
            np.array_equal(np.diff(scorer.slot_starts), np.maximum(own - 1, 0))
            and own[self.fitted].all(),
            "slots do not match the labels",
        )
        return count


class Logistic(Record, frozen=True):
    weights: Annotated[Any, "f4 f8 sparse dense: scores features"]
    intercepts: Annotated[Any, "f4 f8: scores"]
    classes: Annotated[Any, "i4 i8: classes"]

    def check(self) -> None:
        require(
            len(self.classes) == max(len(self.intercepts), 2) and len(self.intercepts),
            "classes are not one a score",
        )


class Trees(Record, frozen=True):
    baseline: Annotated[Any, "f8: scores"]
    starts: Starts
    children: Annotated[Any, "i4: nodes 2"]
    features: Annotated[Any, "i4: nodes"]
    values: Annotated[Any, "f8: nodes"]
    missing_left: Annotated[Any, "b1: nodes"]
    classes: Annotated[Any, "i4 i8 none: classes"]

    def check(self) -> None:
        require_starts(self.starts, len(self.values), "trees")
        require_places(self.features, 2**31, "features")
        sizes, splits = np.diff(self.starts), self.children[:, 0] != 0
        first, size = (np.repeat(each, sizes)[splits, None] for each in (self.starts[:-1], sizes))
        # A child comes after its parent, so that every path ends.
        require(
            (np.flatnonzero(splits)[:, None] - first < self.children[splits])
            & (self.children[splits] < size),
            "children are out of range",
        )
        require(
            sizes.all()
            and len(self.baseline)
            == max(1 if self.classes is None or len(self.classes) < 3 else len(self.classes), 1),
            "trees are incomplete",
        )


class Nested(Record, frozen=True):
    predictor: "Predictor"


class GeneralVoters(_Voters, frozen=True):
    models: dict[int, Logistic | Trees | Nested]
    keys: Annotated[Any, "u1: models 32"]

    def count(self, n_labels: int) -> int:
        self.check_labels(len(self.keys), n_labels)
        require_places(np.array(list(self.models), object), len(self.keys), "submodels")
        require(
            not n_labels or np.diff(self.label_starts)[list(self.models)], "a submodel has no label"
        )
        for number, model in self.models.items():
            if isinstance(model, Logistic) and n_labels:
                own = np.diff(self.label_starts)[number]
                require(len(model.classes) == own, "a submodel's scores do not match its labels")
        return len(self.keys)


class Ensemble(Record, frozen=True):
    n_partitions: Size
    spread: Size
    threat: Threat
    covering: bool


class SelfCertified(Record, frozen=True):
    steps: Annotated[int, Meta(ge=2, le=64)]


class LeftOut(Record, frozen=True):
    refits: ScoredVoters | GeneralVoters
    starts: Starts


class _Model(Record, frozen=True):
    def check_within(self, rows: Reader | str, n_labels: int) -> None:
        """`rows` is what the model gets: a reader's cells or images, "vectors", or "any"."""
        raise NotImplementedError


class Partitions(_Model, frozen=True):
    ensemble: Ensemble
    seed: Count
    voters: ScoredVoters | GeneralVoters
    n_labels: Count
    open_labels: bool
    runoff: bool
    trigger: Trigger | None
    polled: Annotated[Any, "i8 none: models"]
    costs: SelfCertified | LeftOut | None

    def check_within(self, rows: Reader | str, n_labels: int) -> None:
        require(
            self.n_labels == n_labels and not (self.costs if n_labels else self.runoff),
            "the task differs",
        )
        require(
            isinstance(rows, str) or isinstance(getattr(self.voters, "scorer", None), TableScorer),
            "vectors are needed",
        )
        count, n_models = (
            self.voters.count(n_labels),
            self.ensemble.n_partitions * self.ensemble.spread,
        )
        polled = np.arange(count) if self.polled is None else self.polled
        require(
            count == len(polled)
            and (count == n_models or (self.polled is not None and self.ensemble.spread == 1)),
            "submodels are missing",
        )
        require_places(polled, n_models, "submodels")
        if isinstance(self.costs, LeftOut):
            require_starts(self.costs.starts, self.costs.refits.count(0), "refits")
            kinds = {type(getattr(one, "scorer", None)) for one in (self.voters, self.costs.refits)}
            require(
                len(self.costs.starts) == count + 1 and len(kinds) == 1,
                "refits do not match the submodels",
            )
        elif self.costs:
            nested = [
                isinstance(one, Nested) and not one.predictor.labels
                for one in getattr(self.voters, "models", {0: None}).values()
            ]
            require(nested, "submodels do not certify themselves")


class Neighbours(_Model, frozen=True):
    space: Space
    targets: Annotated[Any, "i4 f8: rows"]
    size: Size
    by_class: bool
    radius: Annotated[float, Meta(ge=0)] | None
    threat: Threat
    n_labels: Count
    open_labels: bool

    def check_within(self, rows: Reader | str, n_labels: int) -> None:
        require(
            isinstance(rows, str) and len(self.targets) == self.space.rows.shape[0],
            "the rows do not fit",
        )
        require(
            self.n_labels == n_labels and (self.targets.dtype.kind == "i") == bool(n_labels),
            "the task differs",
        )
        require(
            (self.targets >= -1) & (self.targets < n_labels)
            if n_labels
            else not (self.by_class or self.open_labels),
            "labels are out of range",
        )


class Featured(_Model, frozen=True):
    features: TableVectors | ImageVectors | Encoder | SpectralEmbedding
    model: "Model"

    def check_within(self, rows: Reader | str, n_labels: int) -> None:
        own = self.features
        if isinstance(rows, str) or isinstance(own, SpectralEmbedding):
            fits = rows == "vectors" and isinstance(own, SpectralEmbedding)
        elif isinstance(own, TableVectors):
            fits = own.centre is None or len(own.centre) == rows.width
        else:
            fits = (rows.width is None) == isinstance(own, ImageVectors)
        require(fits, "the features do not suit the rows")
        self.model.check_within("vectors", n_labels)


class Cascade(_Model, frozen=True):
    stages: "tuple[Model, ...]"
    thresholds: tuple[Size, ...]

    def check_within(self, rows: Reader | str, n_labels: int) -> None:
        require(
            n_labels and len(self.stages) == len(self.thresholds) + 1,
            "thresholds are not one a stage",
        )
        for stage in self.stages:
            stage.check_within(rows, n_labels)


class Switch(_Model, frozen=True):
    model: "Model"
    other: "Model | None"
    safe: Count

    def check_within(self, rows: Reader | str, n_labels: int) -> None:
        for model in self.model, self.other or self.model:
            model.check_within(rows, n_labels)


Model = Partitions | Neighbours | Featured | Cascade | Switch


class Predictor(Record, frozen=True):
    model: Model
    threat: Threat
    reader: Reader | None
    labels: Labels | None
    label_counts: Annotated[Any, "i8 none: labels"]
    guess: float
    caps: tuple[Cap, ...]
    budget: Annotated[int, Meta(ge=0, le=2**31)] | None
    n_rows: Count
    n_units: Count
    n_skipped: Count
    fingerprint: str

    def check(self) -> None:
        n_labels = len(self.labels.values) if self.labels else 0
        if self.labels:
            require(
                np.shape(self.label_counts) == (n_labels,) and self.guess in range(n_labels),
                "labels are miscounted",
            )
        self.model.check_within(self.reader or "any", n_labels)
