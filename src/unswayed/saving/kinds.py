"""The only types that a model file can hold.

The names and fields here are the file format. When a class changes, its entry must still read
what was written before; the fixtures in tests/saved see to that.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import NearestCentroid

from unswayed.bounds.ensemble import Ensemble
from unswayed.features.cells import Rarity
from unswayed.features.learned import ScaledCells
from unswayed.features.spectral import SpectralEmbedding
from unswayed.files.sheet import Layout
from unswayed.geometry.space import METRICS, Space
from unswayed.learners.general import GeneralVoters
from unswayed.learners.kernel_ridge import KernelRidgeClassifier
from unswayed.learners.linear import DenseLinear, SparseLinear
from unswayed.learners.logistic import UsedColumnsLogistic
from unswayed.learners.radial import RadialScorer
from unswayed.learners.scoring import ScoredVoters
from unswayed.learners.tabular.learner import TableLearner
from unswayed.learners.tabular.scorer import TableScorer
from unswayed.saving.trees import Trees
from unswayed.stable.cascade import CascadeClassifier
from unswayed.stable.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.stable.costs import LeftOut, SelfCertified
from unswayed.stable.neighbours import NeighborsClassifier, NeighborsRegressor
from unswayed.stable.partition_classifier import PartitionClassifier
from unswayed.stable.partition_regressor import PartitionRegressor
from unswayed.stable.settings import Settings, Stage
from unswayed.stable.switch import ManyClassSwitch, RowCountSwitch
from unswayed.stable.views import Views
from unswayed.tables.choices import Cap
from unswayed.tables.schema import Schema
from unswayed.tables.targets import Labels
from unswayed.threats import Threat, Trigger

Fields = dict[str, Any]
# These tell of one fit and its rows, and are not needed to predict.
_NOT_SAVED = ("partitions_", "n_refitted_", "_metadata_request")
_LINEAR_FIT = ("coef_", "intercept_", "classes_", "n_features_in_", "feature_names_in_")


@dataclass(frozen=True)
class Kind:
    type: type
    take_apart: Callable[[Any], Fields]
    build: Callable[..., Any]


def _by_arguments(kind: type) -> Kind:
    names = inspect.signature(kind).parameters
    return Kind(kind, lambda value: {name: getattr(value, name) for name in names}, kind)


def _by_attributes(kind: type) -> Kind:
    def build(**attributes: Any) -> Any:
        value: Any = object.__new__(kind)
        vars(value).update(attributes)
        return value

    def take_apart(value: Any) -> Fields:
        parts = {name: part for name, part in vars(value).items() if name not in _NOT_SAVED}
        # Threads and the paths of settings files belong to one machine.
        parts |= {"n_jobs": None} if "n_jobs" in parts else {}
        return parts | ({"settings": parts["settings_"]} if "settings_" in parts else {})

    return Kind(kind, take_apart, build)


def _changed_settings(estimator: Any) -> Fields:
    """Only these, since scikit-learn's own lists of parameters change between releases."""
    usual = type(estimator)().get_params()
    return {name: value for name, value in estimator.get_params().items() if value != usual[name]}


def _logistic(kind: type) -> Kind:
    """Fitted, it is its public attributes."""

    def take_apart(model: Any) -> Fields:
        fitted = {name: getattr(model, name) for name in _LINEAR_FIT if hasattr(model, name)}
        return _changed_settings(model) | fitted

    def build(**parts: Any) -> Any:
        model = kind(**{name: part for name, part in parts.items() if name not in _LINEAR_FIT})
        vars(model).update({name: parts[name] for name in _LINEAR_FIT if name in parts})
        return model

    return Kind(kind, take_apart, build)


def _matrix(values: Any, columns: Any, starts: Any, shape: tuple[int, int]) -> Any:
    matrix = sparse.csr_array((values, columns, starts), shape)
    matrix.check_format(full_check=True)
    return matrix


def _as_text(kind: Any, write: Callable[[Any], str], read: Callable[[str], Any]) -> Kind:
    return Kind(kind, lambda value: {"text": write(value)}, lambda text: read(text))


KINDS: dict[str, Kind] = {
    **{
        kind.__name__: _by_arguments(kind)
        for kind in (
            *(Cap, Ensemble, Labels, Layout, Rarity, Schema, Settings, Stage, Threat, Trigger),
            *(DenseLinear, SparseLinear, RadialScorer, TableScorer, Trees),
            *(ScoredVoters, LeftOut, SelfCertified),
        )
    },
    **{
        kind.__name__: _by_attributes(kind)
        for kind in (
            *(CertifiedClassifier, PartitionClassifier, NeighborsClassifier, CascadeClassifier),
            *(CertifiedRegressor, PartitionRegressor, NeighborsRegressor),
            *(ManyClassSwitch, RowCountSwitch),
            *(GeneralVoters, TableLearner, Views, ScaledCells, SpectralEmbedding),
        )
    },
    **{
        kind.__name__: Kind(kind, _changed_settings, kind)
        for kind in (
            *(Ridge, RidgeClassifier, KernelRidge, KernelRidgeClassifier, NearestCentroid),
            *(HistGradientBoostingClassifier, HistGradientBoostingRegressor),
        )
    },
    **{kind.__name__: _logistic(kind) for kind in (LogisticRegression, UsedColumnsLogistic)},
    "Space": Kind(
        Space,
        lambda space: {"rows": space.rows, "metric": METRICS[space.metric]},
        lambda rows, metric: Space(rows, metric, placed=True),
    ),
    "matrix": Kind(
        sparse.csr_array,
        lambda m: {"values": m.data, "columns": m.indices, "starts": m.indptr, "shape": m.shape},
        _matrix,
    ),
    "float": _as_text(float, repr, float),
    "bytes": _as_text(bytes, bytes.hex, bytes.fromhex),
    "decimal": _as_text(Decimal, str, Decimal),
    **{
        kind.__name__: _as_text(kind, kind.isoformat, kind.fromisoformat)
        for kind in (datetime, date, time)
    },
    "duration": Kind(
        timedelta,
        lambda span: {name: getattr(span, name) for name in ("days", "seconds", "microseconds")},
        timedelta,
    ),
}
