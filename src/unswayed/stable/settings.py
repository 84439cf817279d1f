"""A settings file: a short, trusted description of a method and of the table's schema."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from unswayed.bounds.ensemble import AGGREGATIONS
from unswayed.errors import InputError, require_choice, require_count, suggest
from unswayed.geometry.space import METRICS
from unswayed.tables.schema import Schema
from unswayed.threats import Trigger

FEATURES = (
    "table",
    "cells",
    "logs",
    "numbers",
    "shapes",
    "photos",
    "encoder",
    "scaled",
    "spectral",
)
_NEIGHBOUR_KEYS = ("n_neighbors", "radius", "n_per_class", "metric")
_LEARNER_KEYS = {
    "table": (),
    "ridge": ("alpha",),
    "kernel_ridge": ("alpha", "gamma"),
    "centroid": (),
    "logistic": ("alpha",),
    "boosted_trees": (),
    "neighbors": _NEIGHBOUR_KEYS,
}
_METHOD_KEYS = {
    "partitions": (
        "learner",
        "n_partitions",
        "spread",
        "aggregation",
        "max_cost",
        "covering",
        "max_rows",
        "seed",
    ),
    "neighbors": _NEIGHBOUR_KEYS,
}
_CHOICES = {"aggregation": AGGREGATIONS, "metric": METRICS, "learner": _LEARNER_KEYS}
_AMOUNTS = ("alpha", "gamma", "radius")


@dataclass(frozen=True)
class Stage:
    """One method and its options, under the names that its estimator gives them."""

    method: str
    options: dict[str, Any]
    features: str | None = None
    threshold: int | None = None

    @property
    def learner(self) -> str | None:
        return self.options.get("learner", "table") if self.method == "partitions" else None

    def of_learner(self) -> dict[str, Any]:
        return {
            k: v for k, v in self.options.items() if k in _LEARNER_KEYS[self.learner or "table"]
        }

    def of_method(self) -> dict[str, Any]:
        own = set(_METHOD_KEYS[self.method]) - {"learner"}
        return {key: value for key, value in self.options.items() if key in own}


@dataclass(frozen=True)
class Settings:
    """The contents of a settings file, checked.

    `stages` is empty for the default method, and `schema` holds only the fields that were given.
    """

    stages: tuple[Stage, ...] = ()
    features: str | None = None
    encoder: str | None = None
    n_coordinates: int = 16
    schema: dict[str, Any] = field(default_factory=dict)
    labels: tuple[Any, ...] | None = None
    trigger: Trigger | None = None

    @classmethod
    def of(cls, source: "Settings | Mapping[str, Any] | str | PathLike[str] | None") -> "Settings":
        """From a TOML file, or from the same keys in a dict."""
        if source is None or isinstance(source, Settings):
            return source or cls()
        if isinstance(source, Mapping):
            return _parse(dict(source))
        try:
            return _parse(tomllib.loads(Path(source).read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise InputError(f"cannot read {source}: {error.strerror}.") from None
        except ValueError as error:
            raise InputError(f"in {source}: {str(error).removesuffix('.')}.") from None


def _parse(keys: dict[str, Any]) -> Settings:
    schema = _section(keys, "schema", ("decimal", "date_order", "categories", "labels"))
    for name, kinds in ("labels", (str, int, float)), ("categories", (str,)):
        listed = schema.get(name, [])
        if not (isinstance(listed, list | tuple) and all(isinstance(one, kinds) for one in listed)):
            raise InputError(f'{name} must be a list, like {name} = ["a", "b"].')
        if name in schema:
            schema[name] = tuple(listed)
    labels = schema.pop("labels", None)
    Schema(**schema)
    triggered, trigger = "trigger" in keys, _section(keys, "trigger", ("size", "norm"))
    if triggered and type(trigger.get("size")) not in (int, float):
        raise InputError("[trigger] needs a number as its size, like size = 0.1.")
    encoder = keys.pop("encoder", None)
    if not isinstance(encoder, str | None):
        raise InputError("encoder must be the name of a model or a folder.")
    features = _features(keys) or ("encoder" if encoder else None)
    n_coordinates = require_count(
        "n_coordinates", keys.pop("n_coordinates", Settings.n_coordinates), 2, 256
    )
    stages = _stages(keys)
    if "encoder" in (features, *(stage.features for stage in stages)) and not encoder:
        raise InputError('name the encoder, like encoder = "Xenova/all-MiniLM-L6-v2".')
    return Settings(
        stages,
        features,
        encoder,
        n_coordinates,
        schema,
        labels,
        Trigger(**trigger) if trigger else None,
    )


def _features(keys: dict[str, Any]) -> str | None:
    return (
        require_choice("features", keys.pop("features"), FEATURES) if "features" in keys else None
    )


def _stages(keys: dict[str, Any]) -> tuple[Stage, ...]:
    method = keys.pop("method", "cascade" if "stages" in keys else "default")
    if require_choice("method", method, ("default", *_METHOD_KEYS, "cascade")) in _METHOD_KEYS:
        return (_stage(method, keys),)
    tables = keys.pop("stages", []) if method == "cascade" else []
    _check_keys(keys, (), f"method {method!r}")
    if method == "cascade" and not (
        isinstance(tables, list) and tables and all(isinstance(t, Mapping) for t in tables)
    ):
        raise InputError("a cascade needs its stages, each under [[stages]].")
    stages = []
    for place, table in enumerate(map(dict, tables), 1):
        features, threshold = _features(table), table.pop("threshold", None)
        if (threshold is None) != (place == len(tables)):
            raise InputError("every stage but the last needs a threshold.")
        stage = _stage(
            require_choice("a stage's method", table.pop("method", None), _METHOD_KEYS), table
        )
        stages.append(replace(stage, features=features, threshold=threshold))
    return tuple(stages)


def _section(keys: dict[str, Any], name: str, allowed: tuple[str, ...]) -> dict[str, Any]:
    section = keys.pop(name, {})
    if not isinstance(section, Mapping):
        raise InputError(f"{name} must be a section, [{name}].")
    _check_keys(section, allowed, f"[{name}]")
    return dict(section)


def _stage(method: str, keys: dict[str, Any]) -> Stage:
    for name in _CHOICES.keys() & keys.keys():
        require_choice(name, keys[name], _CHOICES[name])
    stage = Stage(method, keys)
    where = f"method {method!r}" + (f" with learner {stage.learner!r}" if stage.learner else "")
    _check_keys(keys, (*_METHOD_KEYS[method], *_LEARNER_KEYS[stage.learner or "table"]), where)
    for name in keys.keys() & _AMOUNTS:
        value = keys[name]
        if type(value) not in (int, float) or not (
            0 < value < float("inf") or (name, value) == ("radius", 0)
        ):
            raise InputError(f"{name} must be a positive number, not {value!r}.")
    if not isinstance(keys.get("covering", True), bool):
        raise InputError("covering must be true or false.")
    return stage


def _check_keys(keys: Mapping[str, Any], allowed: tuple[str, ...], where: str) -> None:
    for key in keys:
        if key not in allowed:
            takes = (
                f" It takes {', '.join(allowed)}." if allowed else " Choose one with method = ..."
            )
            hint = suggest(
                key, (*allowed, "method", "features", "schema", "trigger", "encoder", "stages")
            )
            raise InputError(f"{where} has no setting {key!r}.{hint or takes}")
