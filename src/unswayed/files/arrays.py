"""NumPy's own files. Nothing is ever unpickled."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from unswayed.arrays import Array
from unswayed.errors import InputError


def read_arrays(path: Path) -> dict[str, Array]:
    """The arrays of an .npz file by lower-case name, or that of an .npy file under "x"."""
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return {"x": loaded}
            return {name.lower(): np.asarray(loaded[name]) for name in loaded.files}
    except (ValueError, EOFError, BadZipFile):
        raise InputError(f"{path} is not a NumPy file of plain numbers or text.") from None
