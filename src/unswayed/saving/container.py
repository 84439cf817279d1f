"""The file: a line that names the format, JSON, the arrays that it refers to, and a checksum."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from unswayed.arrays import Array
from unswayed.errors import InputError
from unswayed.files.access import reading
from unswayed.files.destinations import replacing

VERSION = 2
_NAME = b"unswayed model, format "
_ALIGNMENT, _CHECKSUM = 64, 32


def write_container(
    path: Path, document: dict[str, Any], arrays: Sequence[Array], number: int = VERSION
) -> None:
    """Arrays are little-endian and in C order, and each starts at a multiple of 64 bytes."""
    arrays = [np.asarray(one, one.dtype.newbyteorder("<"), order="C") for one in arrays]
    listed = document | {"arrays": [[one.dtype.str, one.shape] for one in arrays]}
    head = b"%s%d\n%s\n" % (_NAME, number, json.dumps(listed, allow_nan=False).encode())
    checksum = hashlib.sha256()
    with replacing(path, private=True) as scratch, scratch.open("wb") as file:
        for part in (np.frombuffer(head, np.uint8), *arrays):
            for piece in (part.reshape(-1).view(np.uint8).data, bytes(-part.nbytes % _ALIGNMENT)):
                checksum.update(piece)
                file.write(piece)
        file.write(checksum.digest())


def read_container(path: Path) -> tuple[int, dict[str, Any], list[Array]]:
    """The format's number, the document and its arrays."""
    with reading(path), path.open("rb") as file:
        first = file.readline(len(_NAME) + 12)
        version = first.removeprefix(_NAME).strip()
        if not (first.startswith(_NAME) and version.isdigit()):
            raise InputError(f"{path} is not a saved Unswayed model, or its start is damaged.")
        if int(version) > VERSION:
            raise InputError(
                f"{path} is in format {int(version)}, which is newer than this release reads "
                f"({VERSION}); upgrade Unswayed."
            )
        second = file.readline()
        start = len(first) + len(second)
        padding, rest = file.read(-start % _ALIGNMENT), np.fromfile(file, np.uint8)
    checksum = hashlib.sha256(first + second + padding)
    checksum.update(rest[:-_CHECKSUM].data)
    if checksum.digest() != rest[-_CHECKSUM:].tobytes():
        raise InputError(f"{path} is cut off or altered: its checksum does not match.")
    document, arrays, start = json.loads(second), [], 0
    for kind, shape in document.pop("arrays"):
        if np.dtype(kind).kind not in "biuf" or kind[0] == ">" or min(shape, default=0) < 0:
            raise ValueError(f"an array of type {kind!r} and shape {shape}")
        size = math.prod(shape) * np.dtype(kind).itemsize
        arrays.append(rest[start : start + size].view(kind).reshape(shape))
        start += size + -size % _ALIGNMENT
    return int(version), document, arrays
