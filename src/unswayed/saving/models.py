"""Save and load models."""

import math
from datetime import datetime, timedelta
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from unswayed.arrays import Array
from unswayed.errors import InputError
from unswayed.saving.container import read_container, write_container
from unswayed.saving.kinds import KINDS
from unswayed.saving.trees import Trees
from unswayed.stable.base import StableEstimator

_NAME_OF_TYPE = {kind.type: name for name, kind in KINDS.items()}


def save(model: StableEstimator, path: str | PathLike[str]) -> None:
    """Write a fitted model as one file of plain data, whole or not at all.

        >>> from tempfile import TemporaryDirectory
        >>> from unswayed import CertifiedClassifier
        >>> X = np.arange(200.0)[:, None]
        >>> model = CertifiedClassifier(budget=1).fit(X, X[:, 0] > 99)
        >>> with TemporaryDirectory() as folder:
        ...     save(model, f"{folder}/model.unswayed")
        ...     load(f"{folder}/model.unswayed").predict([[150]]).tolist()
        [True]

    Any model that the command can build can be saved. Many carry training rows inside them.
    """
    if not isinstance(model, StableEstimator):
        raise InputError(f"only the stable estimators can be saved, not a {type(model).__name__}.")
    check_is_fitted(model)
    writer = _Writer()
    document = {
        "release": version("unswayed"),
        "method": model.describe(),
        "threat": model.threat_.name,
        "unit": model.threat_.unit,
        "fingerprint": model.fingerprint_,
        "model": writer.plain(model),
    }
    write_container(Path(path), document | {"objects": writer.objects}, writer.arrays)


def load(path: str | PathLike[str]) -> Any:
    """The model that `save` or `--save` wrote. Nothing in the file is run."""
    try:
        document, arrays = read_container(Path(path))
        objects: list[Any] = []
        for name, parts in document["objects"]:
            fields = {key: _restored(part, objects, arrays) for key, part in parts.items()}
            objects.append(KINDS[name].build(**fields))
        model = _restored(document["model"], objects, arrays)
        if not isinstance(model, StableEstimator):
            raise TypeError("no model")
    except InputError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is not a model that this release can read ({error!r}).") from None
    return model


class _Writer:
    """Lists each object after its parts, and once only."""

    def __init__(self) -> None:
        self.objects: list[tuple[str, dict[str, Any]]] = []
        self.arrays: list[Array] = []
        # The values are held too, or a later one could take the same id.
        self._seen: dict[int, tuple[object, Any]] = {}

    def plain(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if (
            value is None
            or type(value) in (bool, int, str)
            or (type(value) is float and math.isfinite(value))
        ):
            return value
        if isinstance(value, list):
            return list(map(self.plain, value))
        if isinstance(value, tuple | range):
            return {"tuple": list(map(self.plain, value))}
        if isinstance(value, dict):
            return {"dict": [list(map(self.plain, item)) for item in value.items()]}
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._listed(value)
        return self._seen[id(value)][1]

    def _listed(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind not in "biuf":
            return {"objects": list(map(self.plain, value.tolist()))}
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if type(value).__name__.startswith("HistGradientBoosting") and hasattr(
            value, "n_features_in_"
        ):
            value = Trees.of(value)
        kind = next(
            (base for base in (datetime, timedelta) if isinstance(value, base)), type(value)
        )
        if kind not in _NAME_OF_TYPE or (
            hasattr(value, "n_features_in_") and _loses_its_fit(value)
        ):
            raise InputError(
                f"a {kind.__name__} cannot be saved as plain data. The learners that can are those of a "
                "settings file; for others, use pickle, and load only files that you trust."
            )
        name = _NAME_OF_TYPE[kind]
        parts = {key: self.plain(part) for key, part in KINDS[name].take_apart(value).items()}
        self.objects.append((name, parts))
        return {"object": len(self.objects) - 1}


def _loses_its_fit(estimator: Any) -> bool:
    """Whether only its settings would be stored."""
    return not isinstance(estimator, StableEstimator | LogisticRegression)


def _restored(value: Any, objects: list[Any], arrays: list[Array]) -> Any:
    if isinstance(value, list):
        return [_restored(part, objects, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag in ("object", "array"):
        return (objects if tag == "object" else arrays)[content]
    parts = _restored(content, objects, arrays)
    return (
        np.fromiter(parts, object)
        if tag == "objects"
        else {"tuple": tuple, "dict": dict}[tag](parts)
    )


def holdings(model: StableEstimator) -> str:
    return "training rows, or what can be worked out about them"
