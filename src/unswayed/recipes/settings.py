"""A settings file: a short, trusted description of a method and of the table's schema."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec
from msgspec import Meta

from unswayed.errors import InputError, suggest
from unswayed.tables.schema import Schema
from unswayed.threats import Trigger

Count = Annotated[int, Meta(ge=0, description="a whole number")]
Amount = Annotated[float, Meta(gt=0, le=1e308, description="a positive number")]
_LIST = Meta(description='a list, like ["a", "b"]')
Features = Literal[
    "table", "cells", "logs", "numbers", "shapes", "photos", "encoder", "scaled", "spectral"
]

#: The keys that each learner and method takes.
NEIGHBOUR_KEYS = ("n_neighbors", "radius", "n_per_class", "metric")
PARTITION_KEYS = (
    "n_partitions",
    "spread",
    "aggregation",
    "max_cost",
    "covering",
    "max_rows",
    "seed",
)
LEARNER_KEYS = {
    "ridge": ("alpha",),
    "logistic": ("alpha",),
    "kernel_ridge": ("alpha", "gamma"),
    "neighbors": NEIGHBOUR_KEYS,
}


class _Section(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    def given(self, keys: tuple[str, ...] | None = None) -> dict[str, Any]:
        """Those of these keys that are set."""
        return {
            key: value
            for key in self.__struct_fields__
            if keys is None or key in keys
            if (value := getattr(self, key)) is not None
        }


class SchemaSection(_Section, frozen=True, kw_only=True):
    decimal: Literal[".", ",", "either"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    categories: Annotated[tuple[str, ...], _LIST] | None = None
    labels: Annotated[tuple[str | bool | int | float, ...], _LIST] | None = None

    def for_cells(self) -> dict[str, Any]:
        return self.given(("decimal", "date_order", "categories"))


class _TriggerSection(_Section, frozen=True, kw_only=True):
    size: Annotated[float, Meta(description="a number, like 0.1")]
    norm: Literal["l1", "l2", "linf"] = "l2"


class Stage(_Section, frozen=True, kw_only=True):
    """One method. Its keys have the names that its estimator gives them."""

    method: Literal["default", "partitions", "neighbors", "cascade"] | None = None
    features: Features | None = None
    threshold: Count | None = None
    learner: (
        Literal[
            "table", "ridge", "kernel_ridge", "centroid", "logistic", "boosted_trees", "neighbors"
        ]
        | None
    ) = None
    n_partitions: Count | None = None
    spread: Count | None = None
    aggregation: Literal["plurality", "runoff"] | None = None
    max_cost: Count | None = None
    covering: Annotated[bool, Meta(description="true or false")] | None = None
    max_rows: Count | None = None
    seed: Count | None = None
    alpha: Amount | None = None
    gamma: Amount | None = None
    n_neighbors: Count | None = None
    radius: Annotated[float, Meta(ge=0, le=1e308, description="a distance")] | None = None
    n_per_class: Count | None = None
    metric: Literal["euclidean", "cosine", "manhattan"] | None = None

    def __post_init__(self) -> None:
        learner = self.learner or "table"
        keys = {
            "neighbors": NEIGHBOUR_KEYS,
            "partitions": ("learner", *PARTITION_KEYS, *LEARNER_KEYS.get(learner, ())),
        }
        allowed = keys.get(self.method or "", ())
        for key in self.given(Stage.__struct_fields__[3:]).keys() - allowed:
            where = f"method {self.method or 'default'!r}" + f" with learner {learner!r}" * (
                self.method == "partitions"
            )
            takes = f"It takes {', '.join(allowed)}." if allowed else "Choose one with method = ..."
            raise InputError(f"{where} has no setting {key!r}. {takes}")


class Settings(Stage, frozen=True, kw_only=True):
    """The contents of a settings file, checked."""

    stages: Annotated[tuple[Stage, ...], Meta(description="a list of [[stages]]")] = ()
    encoder: Annotated[str, Meta(description="the name of a model or a folder")] | None = None
    n_coordinates: Annotated[int, Meta(ge=2, le=256, description="from 2 to 256")] = 16
    schema: SchemaSection = SchemaSection()
    trigger: _TriggerSection | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.stages) != (self.method == "cascade") and self.method is not None:
            raise InputError(
                "a cascade, and no other method, needs its stages, each under [[stages]]."
            )
        if any(stage.method not in ("partitions", "neighbors") for stage in self.stages):
            raise InputError('a stage\'s method must be "partitions" or "neighbors".')
        last = [self, *self.stages[-1:]]
        if any(s.threshold is None for s in self.stages[:-1]) or any(
            s.threshold is not None for s in last
        ):
            raise InputError(
                "every stage of a cascade but the last needs a threshold, and nothing else has one."
            )
        if "encoder" in (stage.features for stage in (self, *self.stages)) and not self.encoder:
            raise InputError('name the encoder, like encoder = "Xenova/all-MiniLM-L6-v2".')

    @classmethod
    def of(cls, source: "Settings | Mapping[str, Any] | str | PathLike[str] | None") -> "Settings":
        """From a TOML file, or from the same keys in a dict."""
        if source is None or isinstance(source, Settings):
            return source or cls()
        if isinstance(source, Mapping):
            return _checked(source)
        try:
            return _checked(tomllib.loads(Path(source).read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise InputError(f"cannot read {source}: {error.strerror}.") from None
        except ValueError as error:
            raise InputError(f"in {source}: {str(error).removesuffix('.')}.") from None

    def listed_stages(self) -> tuple[Stage, ...]:
        """Empty for the default method."""
        return (self,) if self.method in ("partitions", "neighbors") else self.stages

    def chosen_features(self) -> str | None:
        return self.features or ("encoder" if self.encoder else None)

    def query_trigger(self) -> Trigger | None:
        return None if self.trigger is None else Trigger(**self.trigger.given())

    def cell_schema(self) -> Schema:
        return Schema(**self.schema.for_cells())

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


def _checked(keys: Mapping[str, Any]) -> Settings:
    try:
        plain = msgspec.to_builtins(
            dict(keys), enc_hook=lambda one: dict(one) if isinstance(one, Mapping) else one.tolist()
        )
        return msgspec.convert(plain, Settings)
    except (AttributeError, TypeError):
        raise InputError("settings may hold only numbers, text, lists and dicts.") from None
    except msgspec.ValidationError as error:
        raise (
            error.__cause__
            if isinstance(error.__cause__, InputError)
            else InputError(_in_words(str(error)))
        ) from None


def _in_words(message: str) -> str:
    hints = {
        key: hint
        for kind in (Settings, SchemaSection, _TriggerSection)
        for key, hint in get_type_hints(kind, include_extras=True).items()
    }
    if unknown := re.search(r"unknown field `(.*?)`", message):
        return f"there is no setting {unknown[1]!r} here.{suggest(unknown[1], hints.keys() - {unknown[1]})}"
    key = re.search(r"\.(\w+)(\[\d+\])?`$", message)
    parts = [hints[key[1]]] if key else []
    for part in parts:
        parts += get_args(part)
    wanted = [
        str(part.description) if isinstance(part, Meta) else repr(part)
        for part in parts
        if isinstance(part, Meta | str)
    ]
    return (
        f"{key[1]} must be {'one of ' * (len(wanted) > 1)}{', '.join(wanted)}."
        if key and wanted
        else f"{message}."
    )
