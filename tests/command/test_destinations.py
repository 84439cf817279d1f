"""No input is overwritten, no result is lost, and no rows are shown to other users."""

import io
import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from unswayed import CertifiedClassifier, save

FRAME = pd.DataFrame({"x": np.linspace(-1, 1, 200), "label": ["n\ro"] * 100 + ["yes"] * 100})
JOB = "classify rows t.parquet --target label --budget 2"


@pytest.fixture(autouse=True)
def files(run):
    Path("rows/k=1").mkdir(parents=True)
    FRAME.assign(k=1).to_parquet("t.parquet")
    FRAME.to_parquet("rows/k=1/0.parquet")


def test_a_file_in_an_input_folder_is_an_input(run):
    Path("link.parquet").symlink_to("rows/k=1/0.parquet")
    for name in "rows/k=1/0.parquet", "link.parquet":
        assert run(f"{JOB} --out {name}").refused("overwritten")
    assert run(f"{JOB} --out rows/new.parquet").refused("part of the table")
    assert [run(f"{JOB} --out rows/out.csv").status for _ in range(2)] == [0, 0]
    Path("p/a").mkdir(parents=True)
    Image.new("L", (4, 4)).save("p/a/0.png")
    assert run("classify p p --save p/a/0.png").refused("overwritten")


@pytest.mark.parametrize("option", ["--out", "--save"])
@pytest.mark.parametrize("name", ["/proc/out.csv", "x" * 300 + ".csv"])
def test_a_destination_that_cannot_be_written_is_found_before_the_fit(run, option, name):
    assert run(f"classify absent.csv t.parquet --target label {option} {name}").refused(
        "cannot write"
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_failed_save_loses_no_prediction(run):
    outcome = run(f"{JOB} --save /dev/full --out out.csv --report r.html")
    assert (outcome.status, len(pd.read_csv("out.csv")), Path("r.html").exists()) == (2, 200, True)
    assert "cannot write /dev/full" in outcome.err.splitlines()[-1]


def test_a_dash_is_standard_output_and_a_carriage_return_stays_in_its_cell(run):
    outcome = run(f"{JOB} --out -")
    out = pd.read_csv(io.StringIO(outcome.out, newline=""))
    assert out.prediction.tolist()[::199] == ["n\ro", "yes"]
    assert (len(out), "certified" in outcome.err, Path("-").exists()) == (200, True, False)
    assert run(f"{JOB} --save -").refused("'-'")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_what_holds_rows_is_for_its_owner_alone(run):
    Path("m").touch(0o644)
    assert "only you can read it" in run(f"{JOB} --save m").err
    run("audit rows t.parquet --target label --out a.parquet")
    run("attack rows t.parquet --target label --budget 1 --out b.jsonl")
    save(CertifiedClassifier().fit(FRAME[["x"]], FRAME.label), "n")
    assert {
        stat.S_IMODE(Path(name).stat().st_mode) for name in ("m", "n", "a.parquet", "b.jsonl")
    } == {0o600}
