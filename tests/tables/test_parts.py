"""Amounts and vectors in cells, and the votes on how a column comes apart."""

from datetime import time, timedelta
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from unswayed.tables.amounts import read_amounts
from unswayed.tables.cells import as_column
from unswayed.tables.choices import passes
from unswayed.tables.schema import Schema
from unswayed.tables.spreading import spread, training_table
from unswayed.threats import THREATS, Threat

HOUR = 1 / 24
AMOUNTS = {
    ("kg", 1.5): ["1.5 kg", "1,5KG", "1500 g", "1,500 grams", " 1.5\u00a0Kilos "],
    ("m", 1.8034): ["5 ft 11 in", "5'11\"", "71in", "180.34 cm"],
    ("days", 1.5 * HOUR): [
        "1:30",
        "01:30:00",
        "1:30 AM",
        "90 min",
        "1h 30m",
        "PT1H30M",
        "1.5 hours",
        "01:30:00+01:00",
        time(1, 30),
    ],
    ("days", 16 * HOUR): ["4 pm", "4:00:00 P.M.", "16:00"],
    ("days", 26 * HOUR): [
        "1 days 02:00:00",
        "1 day, 2:00:00",
        "26:00",
        "P1DT2H",
        timedelta(hours=26),
    ],
    ("days", -HOUR): ["-1:00", "-1 days +23:00:00", "-60 min", timedelta(hours=-1)],
    ("$", -1200): ["-$1,200", "($1,200)", "$-1.2k", "-1200 USD", "-1 200 $"],
    ("°c", 100): ["100°C", "212 °F"],
    ("bytes", 2e9): ["2 GB", "2000mb"],
    ("days", 90.5 / 86_400): ["1:30.5", "90.5 s"],
    ("room", 3): ["3 rooms", "3 Room"],
}


@pytest.mark.parametrize(("base", "number"), AMOUNTS)
def test_spellings_of_one_amount(base, number):
    found = read_amounts(as_column(cells := AMOUNTS[base, number]), Schema())
    assert found.numbers.tolist() == pytest.approx([number] * len(cells))
    assert {found.bases[code] for code in found.codes} == {base}


def test_what_is_no_amount():
    cells = [
        "12",
        "1e5",
        "15%",
        "2nd",
        "12B",
        "5 Jan 2024",
        "2024-01-05 10:00",
        "16:9",
        "12 High St",
        "1h 2kg",
    ]
    assert not len(read_amounts(as_column(cells), Schema()).rows)


def read(cells, threat="add_remove"):
    return training_table(("x",), [cells], Schema(), Threat(threat), None)[0]


def test_units_are_never_mixed():
    table = read(["1 kg", "2000 g", "3 m", "4"] * 5 + ["$5"])
    assert table.names == ("x", "x (kg)", "x (m)", "x (number)")
    assert np.nan_to_num(table.numbers[[0, 1, 2, 3, -1]]).tolist() == [
        [0, 1, 0, 0], [0, 2, 0, 0], [0, 0, 3, 0], [0, 0, 0, 4], [0, 0, 0, 0]
    ]  # fmt: skip
    assert read(["$1", "2", "3 usd"]).numbers.ravel().tolist() == [1, 2, 3]


def test_spellings_of_one_vector():
    cells = [
        "[1, 2.5]",
        "[1.  2.5]",
        "{1,2.5}",
        "(1, 2.5)",
        "[[1, 2.5]]",
        "array([1. , 2.5], dtype=float32)",
        "(np.int8(1), np.float32(2.5))",
        "[np.float32(1), +25e-1]",
        (1, 2.5),
        np.array([[1, 2.5]]),
    ]
    assert read(cells).numbers.tolist() == [[1, 2.5]] * len(cells)


@pytest.mark.parametrize(("threat", "percent"), list(product(THREATS, (15, 40))))
def test_no_vote_turns_within_its_radius(threat, percent):
    steps = [(-1, -1), (0, -1)] + [(1, 1), (0, 1)] * (threat != "remove")
    steps += [(1, 0), (-1, 0)] * Threat(threat).replaces
    for voters in range(1, 14):
        for backers in range(voters + 1):
            won, radius = passes(backers, voters, percent, Threat(threat))
            reached = {(backers, voters)}
            for _ in range(20 if radius is None else radius):
                reached |= {
                    (b + x, v + y) for b, v in reached for x, y in steps if 0 <= b + x <= v + y
                }
            assert {100 * b > percent * v for b, v in reached} == {won}


POOL = [
    1.5,
    "a",
    None,
    [1, 2],
    "[1, 2, 3]",
    {"k": 1},
    {"j": "2 m"},
    "2 kg",
    "5'1\"",
    "$3",
    "€3",
    "1:30",
    "2 cats",
    "(1, 2)",
    b"x",
]


@pytest.mark.parametrize("threat", ["add_remove", "rewrite"])
def test_no_change_within_the_cap_alters_how_another_row_is_read(threat):
    rng, checked = np.random.default_rng(0), 0
    for _ in range(150):
        cells = [POOL[at] for at in rng.choice(rng.choice(len(POOL), 3), 24, p=[0.7, 0.2, 0.1])]
        table = read(cells, threat)
        radius = table.caps[0].radius
        kept = cells[radius:] if threat == "rewrite" else cells
        after = read(kept + [POOL[rng.integers(len(POOL))]] * radius, threat)
        assert after.parts == table.parts
        alone = spread(("x",), [kept[:1]], Schema(), table.parts)
        np.testing.assert_array_equal(alone.numbers, after.numbers[:1])
        checked += radius
    assert checked > 300


def test_spellings_of_one_object():
    cells = [{"v": 2}, '{"v": 2}', """{'v': np.float64(2), 'by': "O'Neil", 'w': nan}""", "{'v': 2}"]
    assert read(cells).numbers.tolist() == [[2]] * 4


def test_one_row_adds_no_field_to_a_struct():
    assert read(pa.array([{"a": 1}] * 20 + [{"a": 1, "b": 2}])).names == ("x.a",)
