"""Join tables that were read apart, as if they had been read as one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unswayed.tables.cells import NOT_TEXT
from unswayed.tables.table import Table


def stack_tables(tables: Sequence[Table]) -> Table:
    """The rows end to end, with only the texts that they use."""
    if len(tables) == 1:
        return _compact(tables[0])
    numbers = np.concatenate([table.numbers for table in tables])
    codes = np.full(numbers.shape, NOT_TEXT, np.int32)
    texts, n_texts = [tables[0].texts[:0]], 0
    with_text = np.any([(table.codes != NOT_TEXT).any(axis=0) for table in tables], axis=0)
    for column in np.flatnonzero(with_text):
        own = [table.codes[:, column] for table in tables]
        cells = pa.concat_arrays(
            [
                table.texts.take(pa.array(at, mask=at == NOT_TEXT))
                for table, at in zip(tables, own, strict=True)
            ]
        )
        texts.append(cells.drop_null().unique().sort())
        codes[:, column] = pc.add(pc.index_in(cells, texts[-1]), n_texts).fill_null(NOT_TEXT)
        n_texts += len(texts[-1])
    return Table(tables[0].names, numbers, codes, pa.concat_arrays(texts))


def _compact(table: Table) -> Table:
    has_text, codes = table.codes != NOT_TEXT, np.array(table.codes)
    used, codes[has_text] = np.unique(table.codes[has_text], return_inverse=True)
    return Table(table.names, table.numbers, codes, table.texts.take(used))
