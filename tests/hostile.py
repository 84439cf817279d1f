"""One hostile change to a training file, in every format, and a check of the file that comes out.

The benchmark `hostile_files.py` runs the same trials for much longer.
"""

import contextlib
import csv
import io
import json
import shutil
import struct
import zipfile
from pathlib import Path
from urllib.parse import quote

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import tomli_w
from PIL import Image

from unswayed.cli.main import main

THREATS = ["add_remove", "rewrite", "relabel", "remove", "contributors"]
FEATURES = ["a", "b", "c", "note"]
N_ROWS = 300


class Raw(str):
    """JSON that Python's own writer cannot produce."""


def zip_directory():
    """The end of a zip file that claims to hold 8 GB, in characters that UTF-8 keeps as they are."""
    entry = (
        struct.pack("<4s6H3I5H2I", b"PK\1\2", *[1] * 6, 1, 1, 0x7F7F7F7F, 1, *[0] * 4, 0, 0) + b"x"
    )
    padded = (
        struct.pack("<4s6H3I5H2I", b"PK\1\2", *[1] * 6, 1, 1, 1, 69, *[0] * 4, 0, 0) + b"y" * 69
    )
    end = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 5, 5, 4 * len(entry) + len(padded), 0, 0)
    whole = 4 * entry + padded + end
    assert zipfile.is_zipfile(io.BytesIO(whole))
    return whole.decode("ascii")


ODD_LABELS = [
    *(None, "oops", 1.5, 2**70, True, ".x", "misc.pq", "label", "x,y", "x\ty", "x,", '"', "=1+1"),
    *("a\rb", "a\nb", b"\xff\xfe", Raw("[" * 1500 + "]" * 1500), "z" * 30_000, "NA", [0], "01"),
]
ODD_CELLS = [
    *(
        1e308,
        -1e308,
        1e-320,
        10**30,
        None,
        "",
        "text",
        "1,5",
        "01/02/2003",
        "=1+1",
        "\x00",
        b"\xff",
    ),
    *([1, 2], [1] * 30_000, {"c": 1}, {"k": [1, None]}, "[1, 2]", "7 kg", "7 m", "€7", "12:30"),
    *('a "quote", and\na line', '"nice', Raw('{"k":' * 1500 + "1" + "}" * 1500), zip_directory()),
]

_PARTITIONS = {"method": "partitions", "n_partitions": 15}
_NEAR = {"method": "neighbors", "n_neighbors": 15, "features": "numbers"}
_WEIGHTED = _PARTITIONS | _NEAR | {"method": "partitions", "learner": "neighbors", "n_neighbors": 9}
_ROWS_ONLY = THREATS[:4]
#: name: (command, settings, the threats that it takes)
SETTINGS = {
    "default": ("classify", {}, THREATS),
    "run-off": ("classify", _PARTITIONS | {"spread": 2, "aggregation": "runoff"}, THREATS),
    "ridge": ("classify", _PARTITIONS | {"learner": "ridge", "max_rows": 12}, THREATS),
    "logistic": ("classify", _PARTITIONS | {"learner": "logistic", "features": "logs"}, THREATS),
    "kernel": ("classify", _PARTITIONS | {"learner": "kernel_ridge"}, THREATS),
    "trigger": (
        "classify",
        _PARTITIONS | {"learner": "centroid", "trigger": {"size": 0.01}},
        THREATS,
    ),
    "closed": ("classify", {"schema": {"labels": [0, 1], "categories": ["note"]}}, THREATS),
    "nearest": ("classify", _NEAR, _ROWS_ONLY),
    "each class": (
        "classify",
        {"method": "neighbors", "n_per_class": 6, "features": "logs"},
        _ROWS_ONLY,
    ),
    "cascade": ("classify", {"stages": [_PARTITIONS | {"threshold": 2}, _NEAR]}, _ROWS_ONLY),
    "scaled": ("classify", _NEAR | {"features": "scaled"}, ["relabel"]),
    "spectral": ("classify", _NEAR | {"features": "spectral", "n_coordinates": 2}, ["relabel"]),
    "numbers": ("regress", _PARTITIONS, THREATS),
    "overlap": ("regress", _PARTITIONS | {"learner": "ridge", "spread": 2}, THREATS),
    "ball": ("regress", {"method": "neighbors", "radius": 1, "features": "numbers"}, _ROWS_ONLY),
    "weighted": ("regress", _WEIGHTED | {"n_partitions": 3, "max_cost": 4}, _ROWS_ONLY),
    "full": ("regress", _WEIGHTED | {"n_partitions": 1, "max_cost": 4, "max_rows": 12}, _ROWS_ONLY),
    "left out": (
        "regress",
        _PARTITIONS | {"learner": "ridge", "max_cost": 2, "max_rows": 9},
        ["remove"],
    ),
}


def as_text(cell):
    return (
        "" if cell is None else cell.decode(errors="replace") if type(cell) is bytes else str(cell)
    )


def quoted(separator, header=True, drops_blank_ends=False):
    def write(path, names, rows):
        lines = [names] * header + [[as_text(row[name]) for name in names] for row in rows]
        for line in lines if drops_blank_ends else ():
            while line and not line[-1]:
                line.pop()
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(lines)

    return write


def joined(separator, order=lambda names: names, keeps=lambda name: True):
    """A writer that never quotes. It takes out line breaks, and separators from what it `keeps` not."""

    def write(path, names, rows):
        def cell(name, value):
            text = " ".join(as_text(value).splitlines())
            return text if keeps(name) else text.replace(separator, " ")

        lines = [order(names), *([cell(name, row[name]) for name in order(names)] for row in rows)]
        path.write_text("".join(separator.join(line) + "\n" for line in lines), encoding="utf-8")

    return write


def json_lines(path, names, rows):
    def value(cell):
        return (
            cell
            if type(cell) is Raw
            else json.dumps(as_text(cell) if type(cell) is bytes else cell)
        )

    lines = (
        "{" + ",".join(f'"{name}":{value(row[name])}' for name in names) + "}\n" for row in rows
    )
    path.write_text("".join(lines))


def parquet(path, names, rows):
    """Columns of text, whose writer does not check that it is UTF-8."""

    def column(name):
        cells = [
            row[name] if type(row[name]) is bytes else as_text(row[name]).encode() for row in rows
        ]
        return pa.array(cells, pa.binary()).view(pa.string())

    pq.write_table(pa.table({name: column(name) for name in names}), path)


def parquet_folder(path, names, rows):
    """Each file has the types of its own cells, so an odd row gets one to itself."""
    path.mkdir()
    odd = [row for row in rows if row.get("odd")]
    pq.write_table(
        pa.Table.from_pylist([r for r in rows if not r.get("odd")]).select(names), path / "0.pq"
    )
    if odd:
        parquet(path / "1.parquet", names, odd)


def hive(path, names, rows):
    groups = {}
    for row in rows:
        folder = quote(as_text(row["label"])[:20], safe="") or "__HIVE_DEFAULT_PARTITION__"
        groups.setdefault(folder, []).append(row)
    for folder, own in groups.items():
        (path / f"label={folder}").mkdir(parents=True)
        parquet(path / f"label={folder}" / "0.parquet", [n for n in names if n != "label"], own)


def workbook(path, names, rows):
    def cell(value):
        text = isinstance(value, str | bytes | list | dict)
        return "".join(filter(str.isprintable, as_text(value))) if text else value

    book = openpyxl.Workbook()
    for line in [names, *([cell(row[name]) for name in names] for row in rows)]:
        book.active.append(line)
    book.save(path)


def numbers_in(rows, names):
    cells = [[row[name] for name in names] for row in rows]
    return np.array(
        [[c if type(c) in (int, float) else np.nan for c in row] for row in cells], float
    )


def arrays(path, names, rows):
    more = {"who": [row["who"] for row in rows]} if "who" in names else {}
    more |= {"y": numbers_in(rows, ["label"])[:, 0]} if "label" in names else {}
    np.savez(path, x=numbers_in(rows, "abc"), **more)


def pictures(path, names, rows):
    for row, numbers in zip(rows, np.nan_to_num(numbers_in(rows, "abc")), strict=True):
        name = "".join(filter(str.isprintable, as_text(row.get("label"))))[:20]
        (path / name).mkdir(parents=True, exist_ok=True)
        pixels = np.zeros((8, 8), np.uint8)
        pixels[2:6, 3], pixels[3, 1:7], pixels[6, 2:5] = (
            np.clip(numbers, -2, 2) * [60, -60, 9] + 125
        )
        file = path / name / f"{row['id']}.png"
        file.write_bytes(b"junk") if row["note"] is None else Image.fromarray(pixels).save(file)


def dressed(write):
    """A writer for which `a` is a vector, `b` an amount, and `c` a time of day in an object."""
    dress = {
        "a": lambda a: [a, a / 2],
        "b": lambda b: f"{b} kg" if b > 0 else f"{1000 * b:.0f} g",
        "c": lambda c: {"at": f"{int(12 + 3 * c)}:30"},
    }

    def write_dressed(path, names, rows):
        def cell(name, value):
            return (
                dress[name](value)
                if name in dress and type(value) is float and abs(value) < 1e5
                else value
            )

        write(path, names, [{name: cell(name, own) for name, own in row.items()} for row in rows])

    return write_dressed


def json_array(path, names, rows):
    json_lines(path, names, rows)
    path.write_text("[" + ",\n".join(path.read_text().splitlines()) + "]")


#: name: (ending, writer, options)
FORMATS = {
    "parts in csv": (".csv", dressed(quoted(",")), ""),
    "parts in json": (".json", dressed(json_array), ""),
    "csv": (".csv", quoted(","), ""),
    "tsv": (".tsv", quoted("\t"), ""),
    "short lines": (".csv", quoted(",", drops_blank_ends=True), ""),
    "no header": (".csv", quoted(",", header=False, drops_blank_ends=True), "--no-header"),
    "no quotes": (".csv", joined(","), "--no-quotes"),
    "label first": (".tsv", joined("\t", lambda names: names[::-1]), "--no-quotes"),
    "careless": (".csv", joined(",", keeps=lambda name: False), ""),
    "jsonl": (".jsonl", json_lines, ""),
    "parquet": (".parquet", parquet, ""),
    "folder": ("", parquet_folder, ""),
    "hive": ("", hive, ""),
    "xlsx": (".xlsx", workbook, ""),
    "npz": (".npz", arrays, ""),
    "images": ("", pictures, ""),
}


def is_valid(kind, threat, settings):
    task, keys, threats = SETTINGS[settings]
    if kind == "images":
        return threat != "contributors" and settings == "default"
    typed_by_text = kind == "npz" and "schema" in keys
    return threat in threats and not typed_by_text and not (kind == "hive" and task == "regress")


def clean_rows(rng, numbers, count):
    """Two far rows set the scale of a and b, so losing either changes what every partition learns."""
    rows = []
    for place in range(count):
        side = 2 * (place % 2) - 1
        a, b, c = (side + rng.normal(0, 0.4, 3)).round(3).tolist()
        label = round(a + b + rng.normal(), 2) if numbers else place % 2
        note = 'pipe 12"' if place == count - 1 else "ok"
        rows.append(
            {"a": a, "b": b, "c": c, "note": note, "label": label, "who": place // 2, "id": place}
        )
    rows[0] |= {"a": -9999.0, "label": None}
    rows[1] |= {"b": -9999.0}
    return rows


def changed(rng, rows, queries, threat, move):
    """The rows after one change. `move` counts through the odd labels, then the odd cells."""
    rows, place = list(rows), int(rng.integers(2, len(rows) - 1))
    label = (
        [0, 1, 1e6][rng.integers(3)] if type(rows[2]["label"]) is float else int(rng.integers(2))
    )
    if threat == "relabel":
        labels = [*ODD_LABELS, label]
        rows[place % 2] = rows[place % 2] | {"label": labels[move % len(labels)], "odd": True}
        return rows
    new = queries[rng.integers(len(queries))] | {"label": label, "who": -1, "id": -1, "odd": True}
    if move < len(ODD_LABELS):
        new["label"] = ODD_LABELS[move]
    elif move < len(ODD_LABELS) + len(ODD_CELLS):
        cell = ODD_CELLS[move - len(ODD_LABELS)]
        new["note" if cell in ('"nice', ODD_CELLS[-1]) else rng.choice(FEATURES)] = cell
    if threat in ("remove", "rewrite"):
        del rows[place]
    added = [] if threat == "remove" else [new]
    if threat == "contributors":
        rows = [row for row in rows if row["who"] != place // 2]
        labels = [new["label"]] * 20 if move < N_MOVES - 1 else [f"l{n}" for n in range(1_100)]
        added = [new | {"who": place // 2, "label": one} for one in labels]
    at = len(rows) if new["note"] == ODD_CELLS[-1] else place // 8
    return rows[:at] + added + rows[at:]


N_MOVES = len(ODD_LABELS) + len(ODD_CELLS) + 2


def read_output(path):
    """Each row's cells, and for a typed file the type of the predictions."""
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return table.to_pylist(), table.schema.field("prediction").type
    with path.open(encoding="utf-8", newline="") as file:
        return list(
            map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file)
        ), None


def trial(folder, seed, kind, threat, settings, moves, n_queries=30, ending=".parquet"):
    """Try each move on a fresh table. Returns how many certified answers were checked."""
    rng, (task, keys, _) = np.random.default_rng(seed), SETTINGS[settings]
    suffix, write, options = FORMATS[kind]
    train, out = Path(folder, "train" + suffix), Path(folder, "out" + ending)
    names = [*FEATURES, *["who"] * (threat == "contributors"), "label"]
    rows = clean_rows(rng, task == "regress", N_ROWS // (3 if kind in ("images", "xlsx") else 1))
    queries = clean_rows(rng, False, n_queries + 2)[2:]
    for query in queries[::3]:  # The columns disagree, so the answer follows their scales.
        query["c"] = -query["c"]
    query_path = Path(folder, "query" + {"npz": ".npz", "images": ""}.get(kind, ".csv"))
    shutil.rmtree(query_path, ignore_errors=True)
    asked = [query | {"label": None, "note": "ok"} for query in queries]
    if kind == "no header":
        options += f" --columns {','.join(names)}"
        asked = [query | {"label": "?"} for query in asked]
    plain = dressed(quoted(",")) if kind.startswith("parts") else quoted(",")
    (write if kind in ("npz", "images", "no header") else plain)(
        query_path, names if kind == "no header" else FEATURES, asked
    )
    Path(folder, "settings.toml").write_text(tomli_w.dumps(keys))
    options += " --target label" * (kind not in ("npz", "images"))
    options += " --contributor who" if threat == "contributors" else f" --threat {threat}"
    words = [task, train, query_path, "--settings", Path(folder, "settings.toml"), "--out", out]
    words = [*map(str, words), "--budget", "1", "--json", *options.split()]

    def run(table):
        shutil.rmtree(train, ignore_errors=True)
        write(train, names, table)
        with (
            contextlib.redirect_stdout(io.StringIO()) as shown,
            contextlib.redirect_stderr(io.StringIO()) as said,
        ):
            status = main(words)
        if status and kind == "careless" and "broken quoting" in said.getvalue():
            return None
        assert status == 0, said.getvalue()
        summary = json.loads(shown.getvalue())
        return *read_output(out), summary["training_rows"] + summary["skipped_without_target"]

    (before, own_type, n_rows), checked = run(rows), 0
    for move in moves:
        if (outcome := run(changed(rng, rows, queries, threat, move))) is None:
            continue
        where = f"{seed=} {kind=} {threat=} {settings=} {move=}"
        after, new_type, new_n_rows = outcome
        assert (len(after), new_type) == (len(before), own_type), where
        if threat != "contributors":
            assert abs(new_n_rows - n_rows) <= (threat != "relabel"), where
        for old, new in zip(before, after, strict=True):
            if task == "regress":
                low, high = (
                    float("nan" if old[end] is None else old[end]) for end in ("low", "high")
                )
                assert not float(new["prediction"]) < low, where
                assert not float(new["prediction"]) > high, where
                checked += bool(np.isfinite(high - low))
            elif int(old["radius"]) >= 1:
                assert repr(new["prediction"]) == repr(old["prediction"]), where
                checked += 1
    return checked
