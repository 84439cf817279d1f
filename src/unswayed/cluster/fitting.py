"""Fit an estimator on a cluster."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from unswayed.cluster.table import read_on_cluster
from unswayed.errors import Note
from unswayed.estimators.base import job_of
from unswayed.estimators.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.files.samples import FileOptions
from unswayed.threats import Threat

Estimator = TypeVar("Estimator", CertifiedClassifier, CertifiedRegressor)


def fit_on_cluster(
    model: Estimator,
    path: str | PathLike[str],
    target: str,
    client: Any,
    *,
    contributor: str | None = None,
    ignore: Sequence[str] = (),
) -> Estimator:
    """Fit to a Parquet file, or a folder of them, on a `distributed.Client`.

    The model is exactly the one that `fit` gives. Every worker must be able to open `path`.
    """
    job = job_of(model)
    sample = read_on_cluster(
        Path(path),
        FileOptions(target, contributor, tuple(ignore), schema=job.cell_schema),
        client,
        Threat(job.threat, contributor is not None),
    )
    model.model_ = job.fit(sample.X, sample.y, sample.groups, layout=sample.layout)
    for note in sample.notes:
        warnings.warn(note, Note, 2)
    return model
