"""A folder of images, with one subfolder for each class."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from unswayed.arrays import Array
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError

#: The features work at this size. It cannot come from the images, which an attacker supplies.
_SIDE = 32
_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def read_pictures(folder: Path) -> tuple[Array, Array, list[str], list[int]]:
    """The images in colour, their labels, every file's name, and where unreadable ones were.

    An image that is not in a subfolder has no label.
    """
    names = sorted(_image_files(folder, folder, frozenset()))

    def read(span: slice) -> list[Array | None]:
        return [_pixels(folder / name) for name in names[span]]

    with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
        images = [
            one for batch in in_threads(read, blocks(len(names), 256), "Reading") for one in batch
        ]
    good = [place for place, image in enumerate(images) if image is not None]
    if not good:
        raise InputError(f"{folder} holds no readable image.")
    labels = [
        _printable(names[place].parts[0]) if len(names[place].parts) > 1 else None for place in good
    ]
    bad = [place for place, image in enumerate(images) if image is None]
    skipped = [place - before for before, place in enumerate(bad)]
    pixels = np.array([images[place] for place in good])
    return (
        pixels,
        np.array(labels, dtype=object),
        [_printable(name.as_posix()) for name in names],
        skipped,
    )


def _image_files(root: Path, folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links to folders are followed, except back into a folder that they lie in."""
    if (real := folder.resolve()) in above:
        return
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _image_files(root, path, above | {real})
        elif path.suffix.lower() in _SUFFIXES and path.is_file():
            yield path.relative_to(root)


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _pixels(path: Path) -> Array | None:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            image.draft("RGB", (4 * _SIDE, 4 * _SIDE))
            upright = ImageOps.exif_transpose(image)
            if upright.mode[0] in "IF":  # Deep images have no fixed range, so each sets its own.
                deep = np.nan_to_num(np.asarray(upright, np.float64))
                upright = Image.fromarray(np.uint8(255 * (deep - deep.min()) / (np.ptp(deep) or 1)))
            white = Image.new("RGBA", upright.size, "white")
            flat = Image.alpha_composite(white, upright.convert("RGBA")).convert("RGB")
            return np.asarray(flat.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    except Exception:  # A broken file can raise almost anything, and must not stop the job.
        return None
