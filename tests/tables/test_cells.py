from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from unswayed import Schema
from unswayed.tables.cells import MAX_CELL_LENGTH, as_column, read_cells
from unswayed.tables.table import read_table

SECOND_OF_MARCH_2020 = 18323.0


def canonical(values, **schema):
    cells = read_cells(values, Schema(**schema))
    pairs = zip(cells.numbers, cells.codes, strict=True)
    return [cells.texts[c].as_py() if c >= 0 else None if np.isnan(n) else n for n, c in pairs]


@pytest.mark.parametrize(
    ("spellings", "meaning"),
    [
        ([1, 1.0, "1", " 1.0 ", "+1", "1e0", True, "TRUE", Decimal(1), "\uff11", "100%"], 1.0),
        (["1,234.5", "1.234,5", "1 234,5", "1'234.5", "$1,234.50", "1234,5 €"], 1234.5),
        (["-2.5", "(2.5)", "2.5-", "\u22122.5"], -2.5),
        ([None, np.nan, pd.NA, pd.NaT, "", " ", "NA", "n/a", "NULL", "?", "#N/A"], None),
        (["Two  Words", "two\r\nwords ", "TWO\u00a0WORDS"], "two words"),
        (["inf", "Infinity", "1e999", 10**400], np.inf),
        (
            [
                *("2020-03-02", "2020/3/2", "2 March 2020", "Mar 2nd, 2020", "02-Mar-20"),
                *("2020-03-02T01:00:00+01:00", "2020-03-02 12:00 AM", date(2020, 3, 2)),
                *(datetime(2020, 3, 2), np.datetime64("2020-03-02")),
            ],
            SECOND_OF_MARCH_2020,
        ),
    ],
)
def test_spellings_of_one_cell_agree(spellings, meaning):
    assert canonical(spellings) == [meaning] * len(spellings)


def test_a_cell_is_read_the_same_whatever_its_neighbours():
    cells = ["1,234", "1.5", "1,5", "13/01/2020", "01/02/2020", "word", "", 7, {"a": [1]}, b"\xff"]
    assert canonical(cells) == [canonical([cell])[0] for cell in cells]


@pytest.mark.parametrize(
    ("decimal", "expected"), [(".", [1.234, 1234]), (",", [1234, 1.234]), ("either", [1.234] * 2)]
)
def test_the_decimal_mark_settles_only_cells_with_two_readings(decimal, expected):
    assert canonical(["1.234", "1,234", "0,125"], decimal=decimal) == [*expected, 0.125]


def test_a_date_with_two_readings_keeps_its_year_and_raises_a_doubt():
    assert canonical(["02/03/2020"], date_order="dmy") == [SECOND_OF_MARCH_2020]
    assert canonical(["03.02.20"], date_order="mdy") == [SECOND_OF_MARCH_2020]
    assert canonical(["02/03/2020", "03/02/2020"]) == canonical(["2020-07-01"]) * 2
    (doubt,) = read_cells(["02/03/2020"], Schema()).doubts
    assert "--date-order" in doubt.on_the_command_line()
    assert not read_cells(["13/03/2020", "03/03/2020"], Schema()).doubts


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_typed_times_equal_written_ones(unit):
    column = pa.array([datetime(2020, 3, 2, 7, 8, 9), None], pa.timestamp(unit))
    assert canonical(column) == canonical(["2020-03-02 07:08:09", ""])


def test_hostile_cells_are_bounded():
    nested = []
    for _ in range(5000):
        nested = [nested, '"']
    cells = canonical(["x" * 10**6, nested, "a\ud800", "9" * 10**5])
    assert [len(cell) <= MAX_CELL_LENGTH for cell in cells[:3]] == [True] * 3
    assert cells[3] == np.inf


def test_a_declared_category_turns_numbers_into_names():
    table = read_table(pd.DataFrame({"zip": [1, "1.0", 2, "x"]}), Schema(categories=("ZIP",)))
    first, same, other, word = table.codes[:, 0]
    assert np.isnan(table.numbers).all()
    assert first == same
    assert len({first, other, word}) == 3


@pytest.mark.parametrize(
    ("cells", "decimal", "doubted"),
    [
        (["1.234", "2,5"], ".", True),
        (["1,234", "2,5"], ".", True),
        (["1.234", "1,234", "2.5"], ".", False),
        (["1.234", "987"], "either", True),
        (["1,234", "2,5"], "either", False),
    ],
)
def test_a_number_with_two_readings_is_doubted_unless_its_column_agrees(cells, decimal, doubted):
    assert bool(read_cells(cells, Schema(decimal)).doubts) == doubted


def test_text_in_arrow_is_large_valid_and_plain():
    broken = pa.array([b"a\xff", None]).view(pa.string())
    column = as_column(
        pa.chunked_array([broken.dictionary_encode(), pa.array(["b"]).dictionary_encode()])
    )
    assert (column.type, column.to_pylist()) == (pa.large_string(), ["a\ufffd", None, "b"])
