"""A folder of images, with one subfolder for each class."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image, ImageOps

from unswayed.arrays import Array
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError
from unswayed.files.access import files_under

#: The features work at this size. It cannot come from the images, which an attacker supplies.
_SIDE = 32
_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


#: Images of more pixels are decoded one at a time, and worked on in strips of this many.
_LARGE = 2**22
_LONGEST_SIDE = 2**16
#: These decoders hold several copies of an image.
_MOST_COSTLY_PIXELS = 2**25
_ONE_AT_A_TIME = Lock()


def read_pictures(folder: Path, with_hidden: bool) -> tuple[Array, Array, list[str], list[int]]:
    """The images in colour, their labels, every file's name, and where unreadable ones were.

    An image that is not in a subfolder has no label. Nor has one in a hidden folder, which is read
    only `with_hidden`: where a folder's name is a label, no name may take an image out.
    """
    names = image_files(folder, with_hidden)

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
        _printable(folders[0]) if folders and not any(name[0] == "." for name in folders) else None
        for folders in (names[place].parts[:-1] for place in good)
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


def image_files(root: Path, with_hidden: bool = True) -> list[Path]:
    return [name for name in files_under(root, with_hidden) if name.suffix.lower() in _SUFFIXES]


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _pixels(path: Path) -> Array | None:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            image.draft("RGB", (4 * _SIDE, 4 * _SIDE))
            costly = (
                image.format in ("WEBP", "AVIF")
                and image.width * image.height > _MOST_COSTLY_PIXELS
            )
            if max(image.size) > _LONGEST_SIDE or costly:
                return None
            with _ONE_AT_A_TIME if image.width * image.height > _LARGE else nullcontext():
                ImageOps.exif_transpose(image, in_place=True)
                return _shrunk(image)
    except MemoryError:
        raise
    except Exception:  # A broken file can raise almost anything, and must not stop the job.
        return None


def _shrunk(image: Image.Image) -> Array:
    """On white, and narrowed a strip at a time, so that the whole is never copied."""

    def strips() -> Iterator[Image.Image]:
        for rows in blocks(image.height, _LARGE // image.width):
            yield image.crop((0, rows.start, image.width, rows.stop))

    def levels(strip: Image.Image) -> Array:
        return np.nan_to_num(np.asarray(strip, np.float64))

    # Deep images have no fixed range, so each sets its own.
    deep = (
        [(own.min(), own.max()) for own in map(levels, strips())] if image.mode[0] in "IF" else []
    )
    narrowed = []
    for strip in strips():
        if deep:
            strip = Image.fromarray(
                np.uint8(255 * (levels(strip) - np.min(deep)) / (np.ptp(deep) or 1))
            )
        if strip.has_transparency_data:
            strip = Image.alpha_composite(
                Image.new("RGBA", strip.size, "white"), strip.convert("RGBA")
            )
        size = _SIDE, _SIDE if strip.size == image.size else strip.height
        narrowed.append(np.asarray(strip.convert("RGB").resize(size, Image.Resampling.BILINEAR)))
    narrow = Image.fromarray(np.concatenate(narrowed))
    return np.asarray(narrow.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
