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
#: Pillow reads these by starting another program.
_NOT_READ = {"EPS", "WMF"}
_DEPTHS = (8, 12, 16)
#: Images of more pixels are decoded one at a time, and worked on in strips of this many.
_LARGE = 2**22
_LONGEST_SIDE = 2**16
#: These decoders hold several copies of an image.
_MOST_COSTLY_PIXELS = 2**25
_ONE_AT_A_TIME = Lock()


def read_pictures(
    folder: Path, with_hidden: bool, edition: int
) -> tuple[Array, Array, list[str], list[int], int]:
    """The images, their labels and names, where unreadable ones were, and how many other files.
    An image that is not in a subfolder has no label. Nor has one in a hidden folder, which is read
    only `with_hidden`: where a folder's name is a label, no name may take an image out.
    """
    every = list(files_under(folder, with_hidden))
    suffixes, formats = Image.registered_extensions(), _formats()

    def read(span: slice) -> list[Array | None]:
        return [_pixels(folder / name, formats, edition) for name in every[span]]

    with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
        images = [
            one for batch in in_threads(read, blocks(len(every), 256), "Reading") for one in batch
        ]
    listed = [
        place
        for place, name in enumerate(every)
        if images[place] is not None or suffixes.get(name.suffix.lower()) in formats
    ]
    names, images = [every[place] for place in listed], [images[place] for place in listed]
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
        len(every) - len(names),
    )


def is_picture(path: Path) -> bool:
    """By its name or its content."""
    named = Image.registered_extensions().get(path.suffix.lower()) in _formats()
    return named or (path.is_file() and _pixels(path, _formats(), 1) is not None)


def _formats() -> list[str]:
    Image.init()
    return [name for name in Image.ID if name not in _NOT_READ]


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _pixels(path: Path, formats: list[str], edition: int) -> Array | None:
    try:
        with Image.open(path, formats=formats) as image:
            image.draft("RGB", (4 * _SIDE, 4 * _SIDE))
            costly = (
                image.format in ("WEBP", "AVIF", "JPEG2000")
                and image.width * image.height > _MOST_COSTLY_PIXELS
            )
            if max(image.size) > _LONGEST_SIDE or costly:
                return None
            with _ONE_AT_A_TIME if image.width * image.height > _LARGE else nullcontext():
                ImageOps.exif_transpose(image, in_place=True)
                pixels = _shrunk(image, "white", edition)
                if edition > 1 and _shows_its_ground(image):
                    # Light ink would vanish on white.
                    dark = _shrunk(image, "black", edition)
                    return (
                        dark
                        if dark.std(axis=(0, 1)).max() > 3 * pixels.std(axis=(0, 1)).max()
                        else pixels
                    )
                return pixels
    except MemoryError:
        raise
    except Exception:  # A broken file can raise almost anything, and must not stop the job.
        return None


def _shows_its_ground(image: Image.Image) -> bool:
    is_opaque = image.mode in ("RGBA", "LA") and image.getextrema()[-1] == (255, 255)
    return image.has_transparency_data and not is_opaque


def _shrunk(image: Image.Image, ground: str, edition: int) -> Array:
    """On a plain ground, and narrowed a strip at a time, so that the whole is never copied."""

    def strips() -> Iterator[Image.Image]:
        for rows in blocks(image.height, _LARGE // image.width):
            yield image.crop((0, rows.start, image.width, rows.stop))

    def levels(strip: Image.Image) -> Array:
        return np.nan_to_num(np.asarray(strip, np.float64))

    # Floats and wide integers have no fixed range, so each image sets its own.
    deep = (
        [(own.min(), own.max()) for own in map(levels, strips())] if image.mode[0] in "IF" else []
    )
    if edition > 1 and image.mode[0] == "I" and 0 <= np.min(deep) <= np.max(deep) < 2**16:
        # Cameras and scanners store 12 bits in 16.
        deep = [(0, next(2**bits - 1 for bits in _DEPTHS if np.max(deep) < 2**bits))]
    narrowed = []
    for strip in strips():
        if deep:
            strip = Image.fromarray(
                np.uint8(255 * (levels(strip) - np.min(deep)) / (np.ptp(deep) or 1))
            )
        if strip.has_transparency_data:
            strip = Image.alpha_composite(
                Image.new("RGBA", strip.size, ground), strip.convert("RGBA")
            )
        size = _SIDE, _SIDE if strip.size == image.size else strip.height
        narrowed.append(np.asarray(strip.convert("RGB").resize(size, Image.Resampling.BILINEAR)))
    narrow = Image.fromarray(np.concatenate(narrowed))
    return np.asarray(narrow.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
