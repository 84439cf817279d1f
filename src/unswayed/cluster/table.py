"""A table of Parquet files that only the workers read whole."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from unswayed.arrays import starts_of
from unswayed.bounds.ensemble import Ensemble
from unswayed.cluster import tasks
from unswayed.compute import thread_count, tracked
from unswayed.errors import InputError
from unswayed.files.access import format_of, reading
from unswayed.files.inputs import roles_in
from unswayed.files.parquet import SUFFIXES, ParquetPart, read_columns, read_header
from unswayed.files.samples import FileOptions, Sample
from unswayed.files.sheet import Sheet
from unswayed.learners.reuse import KEY_BYTES
from unswayed.learners.scoring import ScoredVoters
from unswayed.learners.shards import Shards
from unswayed.learners.tabular.fitting import TableFit
from unswayed.learners.tabular.learner import shared_reading, voters_of
from unswayed.recipes.training import Source, Training
from unswayed.tables.cells import as_column
from unswayed.tables.choices import Cap
from unswayed.tables.parts import Survey
from unswayed.tables.profile import Profile
from unswayed.tables.spreading import count_columns
from unswayed.tables.stacking import stack_tables
from unswayed.tables.table import Table
from unswayed.tables.targets import read_contributors
from unswayed.threats import Threat

try:
    import dask
    import distributed
except ImportError:
    raise InputError("a cluster needs Dask: install unswayed[cluster].") from None

CELLS_IN_A_TASK = 5_000_000
_FAN_IN = 16


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address, or of a new one on this machine for "local"."""
    with ExitStack() as stack:
        cluster: Any = address
        if address == "local":
            # Any user of this machine can reach its ports, so they take only keys made for this run.
            # Dask cannot do without its web servers, but they can be left with nothing to serve.
            routes = (f"distributed.{node}.http.routes" for node in ("scheduler", "worker"))
            stack.enter_context(dask.config.set({key: [] for key in routes}))
            cluster = distributed.LocalCluster(
                n_workers=thread_count(None),
                threads_per_worker=1,
                host="127.0.0.1",
                protocol="tls",
                security=True,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                local_directory=stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)),
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        try:
            client = distributed.Client(cluster, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}.") from None
        yield stack.enter_context(client)


def read_on_cluster(path: Path, source: FileOptions, client: Any, threat: Threat) -> Sample:
    """Only the target, the contributors and, in turn, columns that may come apart are read here."""
    with reading(path):
        files = ParquetPart.all_in(path)
        if not files or not (path.is_dir() or format_of(path) in SUFFIXES):
            raise InputError(
                f"a cluster reads a Parquet file or a folder of them, and {path} is neither."
            )
        header, metadata = read_header(files)
        sheet = Sheet(header, [])
        roles = roles_in(sheet, path, source)
        y, groups = (None if p is None else read_columns(files, [p])[0] for p in roles[1:])
    names, pieces, start = tuple(header[place] for place in roles.features), [], 0
    for file, about in zip(files, metadata, strict=True):
        sizes = np.array(
            [about.row_group(group).num_rows for group in range(about.num_row_groups)], int
        )
        task_of_group = starts_of(sizes)[:-1] * len(names) // CELLS_IN_A_TASK
        for task in np.unique(task_of_group[sizes > 0]):
            own = np.flatnonzero(task_of_group == task)
            stop = start + int(sizes[own].sum())
            pieces.append(
                tasks.Piece(
                    file,
                    tuple(own.tolist()),
                    start,
                    stop,
                    names,
                    tuple(roles.features),
                    source.schema,
                    files[0],
                )
            )
            start = stop
    if not pieces:
        raise InputError(f"{path} has no rows.")
    survey = Survey(start, threat, read_contributors(groups))
    is_open, may_part = np.any(
        _run(client, [_task(tasks.Piece.look, one) for one in pieces], "Reading"), axis=0
    ).T
    for at in np.flatnonzero(is_open | may_part):
        with reading(path):
            column = read_columns(files, [roles.features[at]])[0] if may_part[at] else []
        survey.of_column((names[at],), as_column(column), source.schema)
    sheet.notes += survey.notes
    pieces = [replace(piece, parts=tuple(survey.parts)) for piece in pieces]
    table = ClusterTable(pieces, client, sheet.notes, tuple(survey.caps))
    return Sample(path, table, y, groups, source.schema, sheet, header[roles.target], sheet.notes)


class ClusterTable(Source):
    """The table learner is fitted where the rows are. Anything else that asks for them gathers them."""

    def __init__(
        self, pieces: list[tasks.Piece], client: Any, notes: list[str], caps: tuple[Cap, ...]
    ) -> None:
        self.pieces, self.client, self.notes, self.is_table = pieces, client, notes, True
        self.features, self.parts, self.caps = pieces[0].names, pieces[0].parts, caps
        self.shape = pieces[-1].stop, count_columns(self.features, self.parts)

    def profile(self) -> Profile:
        return Profile.joined(self._profiles)

    @cached_property
    def rows(self) -> Table:
        self.notes.append(
            "This model needs all the rows in one place, so it was not fitted on the cluster."
        )
        tables = [piece.read() for piece in self.pieces]
        self._note(doubt for table in tables for doubt in table.doubts)
        self._profiles = list(map(Profile.of, tables))
        return stack_tables(tables)

    def fingerprint(self, *targets: Any) -> int:
        return super().fingerprint(*targets) if "rows" in vars(self) else self._fingerprint

    def fit_in_place(
        self, training: Training, ensemble: Ensemble, seed: int, most_rows: int
    ) -> ScoredVoters | None:
        if "rows" in vars(self):
            return None
        n_groups = -(-self.shape[0] * self.shape[1] // CELLS_IN_A_TASK)
        n_models, threads = ensemble.n_models, sum(self.client.nthreads().values())
        n_fits = min(n_models, max(n_groups * ensemble.spread, 4 * threads))
        read = []
        for piece in self.pieces:
            own = slice(piece.start, piece.stop)
            contributors = None if training.contributors is None else training.contributors[own]
            arguments = (
                piece,
                training.targets[own],
                contributors,
                training.threat,
                training.label_values,
                n_groups,
            )
            read.append(_task(tasks.by_hash, *arguments, outputs=2 + n_groups))
        dealt = [
            _task(
                tasks.by_partition,
                [one[2 + g] for one in read],
                ensemble,
                seed,
                most_rows,
                n_fits,
                outputs=n_fits,
            )
            for g in range(n_groups)
        ]
        shared = None
        if training.threat.trusts_features:
            samples = _narrowed([one[1] for one in read], tasks.first_trusted)
            shared = _task(shared_reading, _task(tasks.first_trusted, samples))
        fits = [
            _task(
                tasks.fitted,
                _narrowed([one[group] for one in dealt], tasks.merged, n_models, most_rows),
                n_models,
                most_rows,
                shared,
            )
            for group in range(n_fits)
        ]
        results = _run(self.client, [one[0] for one in read] + fits, "Fitting")
        facts = results[: len(read)]
        self._fingerprint = sum(one.fingerprint for one in facts) % 2**64
        self._profiles = [one.profile for one in facts]
        self._note(doubt for one in facts for doubt in one.doubts)
        return _assembled(results[len(read) :], n_models, bool(training.n_labels))

    def _note(self, doubts: Any) -> None:
        self.notes += list(dict.fromkeys(doubt.on_the_command_line() for doubt in doubts))[:10]


def _run(client: Any, work: list[Any], what: str) -> list[Any]:
    with warnings.catch_warnings():
        # The targets travel in the graph, where a worker's death cannot lose them.
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = client.compute(work)
    try:
        return [future.result() for future in tracked(futures, len(futures), what)]
    except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
        raise InputError(
            f"the cluster could not finish ({type(error).__name__}: {error})."
        ) from None
    finally:
        client.cancel(futures)


def _task(function: Callable[..., Any], *arguments: Any, outputs: int | None = None) -> Any:
    # Dask would take a dataclass apart and rebuild it.
    whole = [
        one
        if isinstance(one, list) or dask.is_dask_collection(one)
        else dask.delayed(one, traverse=False)
        for one in arguments
    ]
    return dask.delayed(function, nout=outputs)(*whole)


def _narrowed(items: list[Any], merge: Callable[..., Any], *more: Any) -> list[Any]:
    while len(items) > _FAN_IN:
        items = [
            _task(merge, items[at : at + _FAN_IN], *more) for at in range(0, len(items), _FAN_IN)
        ]
    return items


def _assembled(results: list[tasks.Fitted], n_models: int, classes: bool) -> ScoredVoters:
    keys, none = np.zeros((n_models, KEY_BYTES), np.uint8), np.empty(0, np.int32)
    fits: dict[int, TableFit] = {}
    labels = [none] * n_models
    for result in results:
        fits |= result.fits
        for model, key in result.keys.items():
            keys[model], labels[model] = key, np.asarray(result.labels[model])
    shards = Shards(none, np.zeros(n_models + 1, np.int64), none, None, none)
    if classes:
        shards = replace(
            shards,
            labels=np.concatenate(labels),
            label_starts=starts_of(np.array(list(map(len, labels)))),
        )
    return voters_of(fits, keys, shards)
