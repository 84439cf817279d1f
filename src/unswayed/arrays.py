"""Names for the array types that the annotations use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]
#: A NumPy array or a SciPy CSR array of numbers, one row a sample.
Matrix: TypeAlias = Any
#: Whatever the user passed as X: an array, sparse matrix, data frame or list.
Rows: TypeAlias = Any


def starts_of(sizes: Ints) -> Ints:
    """Where each run begins when runs of these sizes lie end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
