"""Write a model as records of the schema, and build one from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from unswayed import threats
from unswayed.arrays import Array
from unswayed.bounds.ensemble import Ensemble
from unswayed.errors import InputError
from unswayed.features import cells, encoder, images, spectral, vectors
from unswayed.geometry.space import METRICS, Space
from unswayed.learners import general, linear, plain, radial, scoring
from unswayed.learners.tabular.scorer import TableScorer
from unswayed.models import costs, neighbours, partitions, wrappers
from unswayed.models.predictor import Predictor
from unswayed.models.reader import Reader
from unswayed.saving import schema
from unswayed.saving.container import read_container, write_container
from unswayed.saving.format_1 import from_format_1
from unswayed.saving.values import from_json, to_json
from unswayed.tables.choices import Cap
from unswayed.tables.profile import Profile
from unswayed.tables.schema import Layout, Part, Schema
from unswayed.tables.targets import Labels

#: The class that each record stands for. Where its attributes and arguments come to differ from
#: the record's fields, as for `Space`, the functions below translate; the file stays as it is.
_CLASSES: dict[type, Any] = {
    schema.Threat: threats.Threat,
    schema.Trigger: threats.Trigger,
    schema.Cap: Cap,
    schema.Labels: Labels,
    schema.Schema: Schema,
    schema.Part: Part,
    schema.Profile: Profile,
    schema.Layout: Layout,
    schema.Reader: Reader,
    schema.Space: Space,
    schema.Rarity: cells.Rarity,
    schema.TableVectors: vectors.TableVectors,
    schema.ImageVectors: images.ImageVectors,
    schema.Encoder: encoder.Encoder,
    schema.SpectralEmbedding: spectral.SpectralEmbedding,
    schema.DenseLinear: linear.DenseLinear,
    schema.SparseLinear: linear.SparseLinear,
    schema.RadialScorer: radial.RadialScorer,
    schema.TableScorer: TableScorer,
    schema.ScoredVoters: scoring.ScoredVoters,
    schema.Logistic: plain.Logistic,
    schema.Trees: plain.Trees,
    schema.Nested: costs.Nested,
    schema.GeneralVoters: general.GeneralVoters,
    schema.Ensemble: Ensemble,
    schema.SelfCertified: costs.SelfCertified,
    schema.LeftOut: costs.LeftOut,
    schema.Partitions: partitions.Partitions,
    schema.Neighbours: neighbours.Neighbours,
    schema.Featured: wrappers.Featured,
    schema.Cascade: wrappers.Cascade,
    schema.Switch: wrappers.Switch,
    schema.Predictor: Predictor,
}
_RECORDS: dict[type, Any] = {kind: record for record, kind in _CLASSES.items()}


def write_model(path: Path, model: Predictor, form: dict[str, Any]) -> None:
    """`form` names an estimator's `kind`, `parameters` and `columns`, so that it can be refitted."""
    arrays: list[Array] = []
    document = {
        "release": version("unswayed"),
        "method": model.describe(),
        "threat": model.threat.name,
        "unit": model.threat.unit,
        "fingerprint": model.fingerprint,
        "estimator": form,
        "model": _fields_of(model),
    }
    stored = to_json(document, arrays)
    msgspec.convert(
        from_json(stored["model"], arrays), schema.Predictor
    )  # What is written must open.
    write_container(path, stored, arrays)


def read_model(path: Path) -> tuple[Predictor, dict[str, Any]]:
    """The model and the form that `write_model` was given, from a file of any released format."""
    with refusing(path):
        number, document, arrays = read_container(path)
        document = from_format_1(document, arrays) if number == 1 else from_json(document, arrays)
        return _built(msgspec.convert(document["model"], schema.Predictor)), document["estimator"]


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        if isinstance(error, InputError) and str(path) in str(error):
            raise
        raise InputError(
            f"{path} is not a model that this release can read ({str(error)[:200]})."
        ) from None


def _fields_of(value: Any) -> Any:
    if record := _RECORDS.get(type(value)):
        fields = {name: _fields_of(getattr(value, name)) for name in record.__struct_fields__}
        return (
            {"is": record.__name__}
            | fields
            | ({"metric": METRICS[value.metric]} if record is schema.Space else {})
        )
    if isinstance(value, dict):
        return {key: _fields_of(part) for key, part in value.items()}
    return list(map(_fields_of, value)) if isinstance(value, tuple | list) else value


def _built(value: Any) -> Any:
    if kind := _CLASSES.get(type(value)):
        fields = {name: _built(getattr(value, name)) for name in value.__struct_fields__}
        return kind(**fields, **({"placed": True} if kind is Space else {}))
    if isinstance(value, dict):
        return {key: _built(part) for key, part in value.items()}
    return tuple(map(_built, value)) if isinstance(value, tuple) else value
