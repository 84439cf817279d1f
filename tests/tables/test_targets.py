import numpy as np
import pyarrow as pa

from unswayed.tables.cells import as_column
from unswayed.tables.targets import without_padding


def test_every_kind_of_column_loses_the_same_padding():
    cells = [f"{chr(code)}a b{chr(code)}" for code in range(0x3100)]
    trimmed = [cell.strip() for cell in cells]
    for column in pa.array(cells), pa.array(cells).dictionary_encode():
        assert without_padding(as_column(column)).to_pylist() == trimmed
    for shape in (-1,), (-1, 1):
        assert without_padding(np.array(cells, object).reshape(shape)).ravel().tolist() == trimmed
