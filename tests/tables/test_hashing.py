import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from unswayed import Schema
from unswayed.recipes.training import Source, Training
from unswayed.tables import hashing
from unswayed.tables.cells import read_cells
from unswayed.tables.hashing import hash_rows
from unswayed.threats import Threat

ROWS = np.array([[1, 0, 2.5], [0, 0, 0], [np.nan, -3, np.inf]])
COLUMNS = dict(zip("abc", ROWS.T, strict=True))


@pytest.mark.parametrize(
    "same",
    [
        ROWS.astype(np.float32),
        np.where(ROWS == 0, -0.0, ROWS),
        np.asfortranarray(ROWS),
        ROWS.astype(str),
        ROWS.tolist(),
        sparse.csr_array(ROWS),
        sparse.coo_matrix(ROWS),
        pd.DataFrame(ROWS),
        pd.DataFrame(COLUMNS).astype({"a": "Int64", "b": "category"}),
        pl.DataFrame(COLUMNS).fill_nan(None),
        pa.table(COLUMNS),
    ],
)
def test_containers_and_types_do_not_change_the_hash(same):
    assert hash_rows(same).tolist() == hash_rows(ROWS).tolist()


def test_hashes_and_partitions_are_those_of_every_release():
    rows = [[1, "spam"], [2.5, None], [1, "spam"]]
    assert hash_rows(rows).tolist()[:2] == [16216996847207589107, 3286639208316008473]
    training = Training(Source(rows), np.zeros(3, dtype=np.int32), Threat())
    assert training.deal(1000, seed=0)[1].tolist() == [921, 846, 609]


def test_a_row_of_another_length_changes_no_other_hash():
    rows = [["a", 1], ["b", 2]]
    assert hash_rows([*rows, ["c", 3, 4], "d"])[:2].tolist() == hash_rows(rows).tolist()


@pytest.mark.parametrize(
    "container", [np.array, list, pd.DataFrame, lambda rows: sparse.csr_array(np.array(rows))]
)
def test_even_a_hash_collision_touches_one_bucket(container, monkeypatch):
    monkeypatch.setattr(hashing, "_hash_numbers", lambda X: np.zeros(len(X), np.uint64))
    monkeypatch.setattr(hashing, "_hash_sparse", lambda v, c, s: np.zeros(len(s) - 1, np.uint64))

    def contents(rows):
        training = Training(Source(container(rows)), np.zeros(len(rows), np.int32), Threat())
        order, buckets = training.deal(50, seed=0)
        return [[rows[row] for row in order[buckets == bucket]] for bucket in range(50)]

    honest = [[1.0, 2.0]] * 10 + [[3.0, 4.0]] * 10
    before, after = contents(honest), contents([[2.0, 9.0], *honest[::-1]])
    assert sum(one != other for one, other in zip(before, after, strict=True)) == 1
    assert sum(map(bool, before)) > 5


def test_accents_hash_alike_in_every_release_of_every_library():
    spellings = ["caf\u00e9", "cafe\u0301", "CAF\u00c9"]
    assert hash_rows([[one] for one in spellings]).tolist() == [2653381972693303187] * 3
    assert read_cells(spellings, Schema()).texts.to_pylist() == ["caf\u00e9"]
