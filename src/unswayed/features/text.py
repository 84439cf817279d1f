"""Text to a hashed set of words and character runs, of unit length."""

import numpy as np
import pyarrow as pa

from unswayed.arrays import Array, Floats, Ints
from unswayed.compute import kernel
from unswayed.tables.hashing import salted

HASH_BITS = 20
#: Only the start of a text is read: it says most, and long texts would dominate the cost.
MAX_BYTES = 3_000
_SPACE, _ZERO, _NINE = b" 09"
# Words, runs of four bytes and runs of three, and the weight of each family.
_FAMILY_WEIGHTS = (1.0, 1.0, 0.5)


def text_bytes(texts: pa.Array) -> tuple[Array, Ints]:
    """The UTF-8 bytes of large strings, end to end, and where each begins."""
    _, offsets, data = texts.buffers()
    if not len(texts):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8).copy(), starts.copy()


def bags_of(data: Array, starts: Ints, codes: Ints) -> tuple[Ints, Ints, Floats]:
    """(row, token, value) entries for the texts that `codes` picks; a code of -1 has none.

    All digits read as 0, so that two telephone numbers or two prices look alike.
    """
    lengths = np.where(codes < 0, -2, np.minimum(starts[codes + 1] - starts[codes], MAX_BYTES)) + 2
    keys = np.empty(3 * int(lengths.sum()), np.int64)
    keys = keys[: _tokenise(keys, data, starts, codes, lengths)]
    # Whether a token occurs tells more than how often. Sorting is quicker than np.unique's hashing.
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    groups = keys >> HASH_BITS
    rows, families = groups >> 2, groups & 3
    values = np.take(_FAMILY_WEIGHTS, families) / np.sqrt(np.bincount(groups))[groups]
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return rows, keys & (2 ** (HASH_BITS + 2) - 1), values


@kernel
def _key(row: int, family: int, state: np.uint64) -> int:
    return ((row * 4 + family) << HASH_BITS) + int(salted(state, 0) >> np.uint64(64 - HASH_BITS))


@kernel
def _tokenise(keys: Ints, data: Array, starts: Ints, codes: Ints, lengths: Ints) -> int:
    """Write a key for each token of each text, padded with a space at both ends; count them."""
    count = 0
    for row in range(len(codes)):
        window, word = np.uint64(0), np.uint64(0)
        for place in range(lengths[row]):
            inside = 0 < place < lengths[row] - 1
            byte = data[starts[codes[row]] + place - 1] if inside else _SPACE
            byte = _ZERO if _ZERO <= byte <= _NINE else byte
            window = (window << np.uint64(8)) | np.uint64(byte)
            for family in range(1, 3):
                if place >= 4 - family:
                    keys[count] = _key(row, family, window << np.uint64(24 + 8 * family))
                    count += 1
            if byte == _ZERO or 97 <= byte <= 122 or byte >= 128:
                word = word * np.uint64(1_000_003) + np.uint64(byte)
                continue
            if word:
                keys[count] = _key(row, 0, word)
                count += 1
            word = np.uint64(0)
            if byte != _SPACE:
                keys[count] = _key(row, 0, np.uint64(byte))
                count += 1
    return count
