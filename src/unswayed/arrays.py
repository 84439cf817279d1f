"""Names for the array types that the annotations use."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]
#: A NumPy array or a SciPy CSR array of numbers, one row a sample.
Matrix: TypeAlias = Any  #: Rows in any library's container, for the code that has to ask which.
Native: TypeAlias = Any


class Rows(Protocol):
    """Whatever holds one sample a row: an array, sparse matrix, data frame, list or `Table`."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


def starts_of(sizes: Ints) -> Ints:
    """Where each run begins when runs of these sizes lie end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
