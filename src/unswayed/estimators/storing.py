"""Save and load fitted estimators."""

from dataclasses import is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from sklearn import ensemble, kernel_ridge, linear_model, neighbors

from unswayed.errors import InputError
from unswayed.estimators.base import StableEstimator, job_of
from unswayed.estimators.cascade import CascadeClassifier
from unswayed.estimators.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.estimators.neighbours import NeighborsClassifier, NeighborsRegressor
from unswayed.estimators.partitions import PartitionClassifier, PartitionRegressor
from unswayed.learners.kernel_ridge import KernelRidgeClassifier
from unswayed.saving.files import read_model, refusing, write_model
from unswayed.tables.schema import Schema
from unswayed.threats import Trigger

#: All that a file can name, to be made again from its parameters.
_KINDS = {
    kind.__name__: kind
    for kind in (
        *(CertifiedClassifier, PartitionClassifier, NeighborsClassifier, CascadeClassifier),
        *(CertifiedRegressor, PartitionRegressor, NeighborsRegressor, Schema, Trigger),
        *(linear_model.Ridge, linear_model.RidgeClassifier, linear_model.LogisticRegression),
        *(kernel_ridge.KernelRidge, KernelRidgeClassifier, neighbors.NearestCentroid),
        *(ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
    )
}
_COLUMNS = ("n_features_in_", "feature_names_in_")


def save(model: StableEstimator, path: str | PathLike[str]) -> None:
    """Write a fitted model as one file of plain data, whole or not at all, for its owner alone.

        >>> from tempfile import TemporaryDirectory
        >>> model = CertifiedClassifier(budget=1).fit([[x] for x in range(200)], [0] * 99 + [1] * 101)
        >>> with TemporaryDirectory() as folder:
        ...     save(model, f"{folder}/model.unswayed")
        ...     load(f"{folder}/model.unswayed").predict([[150]]).tolist()
        [1]

    Any model that the command can build can be saved. Many carry training rows inside them.
    """
    if not isinstance(model, StableEstimator):
        raise InputError(f"only the stable estimators can be saved, not a {type(model).__name__}.")
    columns = {name: value for name, value in vars(model).items() if name in _COLUMNS}
    write_model(Path(path), model._fitted(), _form_of(model) | {"columns": columns})


def load(path: str | PathLike[str]) -> Any:
    """The estimator that `save` or `--save` wrote. Nothing in the file is run."""
    model, form = read_model(Path(path))
    with refusing(Path(path)):
        estimator = _made_from(form)
        columns = {name: form["columns"][name] for name in _COLUMNS if name in form["columns"]}
        if "feature_names_in_" in columns:
            names = msgspec.convert(list(columns["feature_names_in_"]), list[str])
            columns["feature_names_in_"] = np.array(names, object)
        msgspec.convert(columns.get("n_features_in_", 0), int)
        if not isinstance(getattr(estimator, "trigger", None), Trigger | None):
            raise TypeError("its trigger is none")
        vars(estimator).update(columns)
        estimator.model_, job = model, job_of(estimator)
        wanted = (
            bool(model.labels),
            bool(model.reader),
            hasattr(model.model, "trigger") and not model.reader,
        )
        if wanted != (job.classes, hasattr(estimator, "settings"), hasattr(estimator, "trigger")):
            raise ValueError("the estimator is of another kind than its model")
    return estimator


def _form_of(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_form_of, value))
    if _KINDS.get(type(value).__name__) is not type(value):
        return value
    given = dict(vars(value)) if is_dataclass(value) else value.get_params(deep=False)
    if isinstance(
        value, StableEstimator
    ):  # Threads and the paths of settings files belong to one machine.
        given |= (
            {"settings": getattr(value, "_settings", None) or value._method().to_dict()}
            if "settings" in given
            else {}
        )
        given.pop("n_jobs", None)
    elif not is_dataclass(value):  # scikit-learn's own lists of parameters change between releases.
        usual = type(value)().get_params()
        given = {name: own for name, own in given.items() if repr(own) != repr(usual[name])}
    return {
        "kind": type(value).__name__,
        "parameters": {name: _form_of(own) for name, own in given.items()},
    }


def _made_from(form: Any) -> Any:
    if isinstance(form, list | tuple):
        return type(form)(map(_made_from, form))
    if not (isinstance(form, dict) and {"kind", "parameters"} <= form.keys()):
        return form
    return _KINDS[form["kind"]](
        **{name: _made_from(own) for name, own in form["parameters"].items()}
    )
