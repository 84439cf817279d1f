"""`audit`, and the reports as a browser shows them."""

import base64
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

HOSTILE = ["<script>document.title='ran'</script>", "_$\\x$</text><img src=x onerror=alert(1)>"]
COLUMN = "<b>{{ 7 * 7 }}</b>"
COMMANDS = {
    "audit": "audit train.csv test.csv --target label",
    "classify": "classify train.csv test.csv --target label --budget 3",
    "regress": "regress train.csv test.csv --target b --budget 3 --tolerance 2",
}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def frames(run):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    frame = pd.DataFrame(rng.normal(size=(400, 2)) + 2 * y[:, None] - 1, columns=[COLUMN, "b"])
    frame["label"] = np.array(HOSTILE)[y]
    frame[:300].to_csv("train.csv", index=False)
    frame[300:].to_csv("test.csv", index=False)
    return frame[:300], frame[300:]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.images, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.images += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def test_saved_poison_gives_the_reported_error(run, frames):
    train, test = frames
    summary = run(
        f"{COMMANDS['audit']} --scale none --box -9 9 --range b -2 2 --json --out p.parquet"
    ).json
    poison = pd.read_parquet("p.parquet")
    assert (len(poison), list(poison)) == (9, list(train))
    assert poison.b.abs().max() <= 2 < poison[COLUMN].abs().max() <= 9
    both = pd.concat([train, poison])
    model = LinearSVC(loss="hinge", C=1 / (0.09 * 309)).fit(both.iloc[:, :2], both.label)
    for rows, key in ((test, "attacked_error"), (train, "attacked_train_error")):
        assert summary[key] == pytest.approx(1 - model.score(rows.iloc[:, :2], rows.label))
    assert summary["base_error"] <= summary["attacked_error"] < summary["upper_bound"] < 1
    assert summary["sep_sd"] > 1 > summary["sep_size"] > 0


def test_arrays_and_refusals(run, frames):
    rng, y = np.random.default_rng(0), np.arange(150) % 3
    np.savez(
        "d.npz", x=(rng.integers(0, 150, (150, 4, 4)) + 50 * y[:, None, None]).astype("u1"), y=y
    )
    assert "Verdict" in run("audit d.npz d.npz --classes 0 2 --out p.npz").out
    assert np.load("p.npz")["x"].shape == (3, 4, 4)
    assert "3 pairs" in run("audit d.npz d.npz").out
    assert run(f"{COMMANDS['audit']} --out p.csv").refused(".parquet")
    assert run(f"{COMMANDS['audit']} --report train.csv").refused(".html")
    assert run(f"{COMMANDS['audit']} --range b low 2").refused("--range", "low")
    frames[1].drop(columns="label").to_csv("test.csv", index=False)
    assert run(COMMANDS["audit"]).refused("lacks the target")
    assert run(f"{COMMANDS['classify']} --report r.html").status == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_stands_alone_and_keeps_text_as_text(run, frames, command):
    assert run(f"{COMMANDS[command]} --report r.html").status == 0
    page = Parsed(Path("r.html").read_text(encoding="utf-8"))
    assert not {"script", "b", "link", "svg"} & set(page.tags)
    assert page.tags.index("h1") < page.tags.index("img")
    assert all(
        part in page.text for part in ("weakest predictions", "What is guaranteed", "What is not")
    )
    assert len(page.images) == (3 if command == "audit" else 1)
    for source in page.images:
        svg = ElementTree.fromstring(
            base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        )
        assert not any(node.tag.endswith(("script", "img")) for node in svg.iter())
    if command != "regress":
        assert HOSTILE[0] in page.text
        assert HOSTILE[1][:20] in "".join(svg.itertext())
    assert (COLUMN in page.text) == (command == "audit")


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
@pytest.mark.parametrize("command", COMMANDS)
def test_chromium_shows_every_chart_and_runs_nothing(run, frames, command, tmp_path):
    run(f"{COMMANDS[command]} --report r.html")
    Path("frame.html").write_text(
        '<iframe src="r.html" width="400" onload="const d = this.contentDocument; document.title = '
        "[d.title, [...d.images].every(i => i.naturalWidth > 0), "
        'd.documentElement.scrollWidth <= 400, d.scripts.length]"></iframe>'
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    words = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run(
        [*words, (tmp_path / "frame.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    title = "Poisoning audit" if command == "audit" else "Certified predictions"
    assert re.search("<title>(.*)</title>", shown.stdout)[1] == f"{title},true,true,0"


def test_the_audit_page_names_the_threat_of_its_certificates(run, frames):
    run(f"{COMMANDS['audit']} --report r.html")
    text = Parsed(Path("r.html").read_text(encoding="utf-8")).text
    assert "any R rows added or removed" in text
    assert "changed rows" not in text
