"""Queries in blocks, limits, and runs that are cut short."""

import errno
import gzip
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from families import table

from unswayed import compute
from unswayed.cli import answering
from unswayed.files import access, parquet
from unswayed.models import predictor
from unswayed.recipes import job
from unswayed.report import tally

COMMANDS = [
    "classify train.csv {} --target label --ignore value --budget 2",
    "regress train.csv {} --target value --ignore label --budget 2 --tolerance 3",
]


@pytest.fixture
def frame(run):
    X, labels, numbers = table(400)
    frame = X.assign(label=labels, value=numbers)
    frame[:300].to_csv("train.csv", index=False)
    frame = frame[300:].reset_index(drop=True)
    frame.loc[:20, ["label", "value"]] = None
    frame.loc[90, "label"] = "new"
    frame.to_csv("new.csv", index=False)
    return frame


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_the_size_of_a_block_changes_nothing(run, frame, monkeypatch, command, suffix):
    if suffix == "parquet":
        frame.to_parquet("q.parquet")
    else:
        text = (
            frame.to_csv(index=False)
            if suffix == "csv"
            else frame.to_json(orient="records", lines=True)
        )
        lines, bad = text.splitlines(), "1,2" if suffix == "csv" else "[1]"
        Path(f"q.{suffix}").write_text("\n".join(lines[:30] + [bad] * 20 + lines[30:] + [bad] * 9))
    command = f"{command.format(f'q.{suffix}')} --json --require 0.01"
    whole = run(f"{command} --out a.{suffix} --report a.html").json
    monkeypatch.setattr(answering, "QUERIES_IN_A_BLOCK", 7)
    monkeypatch.setattr(predictor, "QUERIES_IN_A_BLOCK", 3)
    assert run(f"{command} --out b.{suffix} --report b.html").json == whole
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    if suffix == "parquet":
        assert pd.read_parquet("a.parquet").equals(pd.read_parquet("b.parquet"))
    else:
        assert Path(f"a.{suffix}").read_text() == Path(f"b.{suffix}").read_text()


@pytest.mark.parametrize("command", COMMANDS)
def test_memory_does_not_grow_with_the_queries(run, frame, monkeypatch, command):
    monkeypatch.setattr(answering, "QUERIES_IN_A_BLOCK", 2_000)
    monkeypatch.setattr(tally, "MOST_FOR_MEDIANS", 2_000)
    # With threads, the peak depends on how their work happens to overlap.
    monkeypatch.setattr(compute, "_cores", lambda: 1)
    run(command.format("new.csv --save m"))
    peaks = []
    for copies in (20, 80, 320):
        pd.concat([frame] * copies).to_csv("q.csv", index=False)
        tracemalloc.start()
        assert run("predict m q.csv --out o.csv --json").json["queries"] == 100 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 2)]
)
@pytest.mark.parametrize(
    "output", ["--out o.csv", "--out o.parquet", "--save o", "--report o.html"]
)
def test_an_interrupt_or_a_full_disk_leaves_the_old_file(
    run, frame, monkeypatch, failure, status, output
):
    old = Path(output.split()[1])
    old.write_text("old")

    def fail(_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    assert run(COMMANDS[0].format(f"new.csv {output}")).status == status
    assert old.read_text() == "old"
    assert len(list(Path().iterdir())) == 3


def test_a_json_key_may_first_come_in_a_later_block(run, frame, monkeypatch):
    monkeypatch.setattr(answering, "QUERIES_IN_A_BLOCK", 7)
    early, late = (
        rows.to_json(orient="records", lines=True) for rows in (frame.drop(columns="city"), frame)
    )
    Path("q.jsonl").write_text(early)
    assert run(COMMANDS[0].format("q.jsonl")).refused("no column 'city'")
    Path("q.jsonl").write_text(early + late)
    assert run(COMMANDS[0].format("q.jsonl --json")).json["queries"] == 200


def test_a_broken_later_block_leaves_no_partial_output(run, frame, monkeypatch):
    monkeypatch.setattr(answering, "QUERIES_IN_A_BLOCK", 7)
    Path("q.csv").write_text(Path("new.csv").read_text() + '1,2,"open')
    assert run(COMMANDS[0].format("q.csv --out o.csv")).refused("broken quoting")
    assert not list(Path().glob("*o.csv*"))


def test_input_past_a_limit_is_refused(run, frame, monkeypatch):
    Path("t.csv.gz").write_bytes(gzip.compress(Path("train.csv").read_bytes()))
    np.savez_compressed("t.npz", x=np.zeros((999, 2)), y=np.arange(999))
    frame.to_excel("t.xlsx")
    frame.to_parquet("t.parquet")
    monkeypatch.setattr(access, "MAX_EXPANDED_BYTES", 5_000)
    monkeypatch.setattr(parquet, "MAX_CELLS", 100)
    monkeypatch.setattr(job, "MAX_LABELS", 50)
    for name in ("t.csv.gz", "t.npz", "t.xlsx"):
        assert run(f"classify {name} new.csv --target label").refused("expands to over")
    assert run("classify t.parquet new.csv --target label").refused("--scheduler")
    assert run("classify train.csv new.csv --target value").refused("limit is 50")
