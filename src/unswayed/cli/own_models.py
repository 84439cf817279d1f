"""`assign` and `radii`, for models that are trained elsewhere."""

from pathlib import Path

import numpy as np

from unswayed.arrays import Array
from unswayed.cli.inputs import file_options, threat_of
from unswayed.cli.options import Assign, Radii
from unswayed.errors import InputError
from unswayed.files.access import reading
from unswayed.files.arrays import read_arrays
from unswayed.files.destinations import TABLE_FORMATS, check_outputs
from unswayed.files.inputs import read_training
from unswayed.files.writing import to_json, write_table
from unswayed.recipes.own_models import Partitioning
from unswayed.report.run import show_own_models
from unswayed.report.summary import summarise_own_models
from unswayed.report.terminal import say, show_notes
from unswayed.results import Certificate, Interval


def assign(options: Assign) -> int:
    check_outputs([options.train], (options.out, TABLE_FORMATS))
    threat = threat_of(options)
    plan = Partitioning(
        options.partitions, options.spread, threat.name, threat.by_contributor, options.seed
    )
    sample = read_training(options.train, file_options(options), threat)
    if sample.files:
        raise InputError(
            "assign must see the pixels that your models will; save them as an .npz file."
        )
    if sample.caps:
        raise InputError(f"{options.train} has no header, so declare its columns with --columns.")
    # The user's learner sees the cells as they were written, so copies are told apart by those.
    shards = plan.assign(sample.as_written(), sample.y, sample.groups)
    models = np.repeat(np.arange(len(shards)), list(map(len, shards)))
    rows = sample.record_numbers()[np.concatenate(shards)]
    write_table(options.out, {"model": models.tolist(), "row": rows.tolist()})
    show_notes(sample.notes)
    say(f"Dealt {len(np.unique(rows)):,} rows to {len(shards):,} models, in {options.out}.")
    say("Train each model on its rows alone, in that order, with a seed fixed beforehand.")
    return 0


def radii(options: Radii) -> int:
    check_outputs([options.votes], (options.out, TABLE_FORMATS))
    plan = Partitioning(options.partitions, options.spread, options.threat, options.by_contributor)
    votes = _only_array(options.votes)
    result: Certificate | Interval
    if options.regress:
        if options.low is not None or options.high is not None:
            result = plan.certify_range(votes, options.low, options.high)
        elif options.budget is not None:
            result = plan.interval(votes, options.budget)
        else:
            raise InputError("--regress needs --budget, or --low or --high.")
    elif votes.ndim == 3 or options.aggregation == "runoff":
        result = plan.certify_scores(votes, options.aggregation, options.labels)
    else:
        if votes.dtype.kind == "f" and np.nanmax(votes % 1, initial=0) > 0:
            raise InputError(
                f"{options.votes} holds fractions; if they are predictions, use --regress."
            )
        if options.labels is None and votes.dtype.kind in "if" and (votes == -1).any():
            raise InputError(
                f"-1 in {options.votes} could be a label or an abstention; list the labels with --labels."
            )
        result = plan.certify_votes(votes, options.labels and _typed(options.labels, votes))
    if options.out is not None:
        write_table(options.out, {name: cells.tolist() for name, cells in result.columns().items()})
    summary = summarise_own_models(result, options.budget)
    if options.json:
        print(to_json(summary, indent=2))
    else:
        show_own_models(summary)
    return 0


def _only_array(path: Path) -> Array:
    with reading(path):
        arrays = read_arrays(path)
    named = [arrays[name] for name in ("votes", "scores") if name in arrays] or list(
        arrays.values()
    )
    if len(named) != 1:
        raise InputError(f"{path} must hold one array, or one named votes or scores.")
    return named[0]


def _typed(labels: tuple[str, ...], votes: Array) -> list[object]:
    try:
        return (
            list(labels)
            if votes.dtype.kind == "U"
            else np.array(labels).astype(votes.dtype).tolist()
        )
    except (ValueError, OverflowError):
        raise InputError(f"--labels must be of the votes' own type, {votes.dtype}.") from None
