"""Fixed features of images of any size. Nothing is learned, so no image affects another's."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats
from unswayed.compute import blocks, in_threads, kernel
from unswayed.errors import InputError
from unswayed.tables.rows import unmasked

_SIDE, _GRID = 32, 6
_IMAGES_IN_A_BLOCK = 256
_LUMINANCE = (0.3, 0.59, 0.11)


def as_images(X: Any) -> Array:
    """Images by height by width by channels."""
    images = np.asarray(unmasked(X))
    if images.ndim not in (3, 4) or images.dtype.kind not in "biuf" or not images.size:
        raise InputError(
            f"images must be numbers shaped (n, height, width[, channels]), not {images.shape}."
        )
    if images.ndim == 4 and images.shape[3] > 4:
        raise InputError(f"images of shape {images.shape} must have their 1 to 4 channels last.")
    return images if images.ndim == 4 else images[..., None]


@dataclass(frozen=True)
class ImageVectors:
    """A float32 vector of unit length for each image. `kind` is "shapes" or "photos"."""

    kind: str

    def __call__(self, X: Any) -> Floats:
        images, describe = as_images(X), _shapes if self.kind == "shapes" else _photos
        down, across = _resampling(images.shape[1]), _resampling(images.shape[2])

        def work(block: slice) -> Floats:
            pixels = np.clip(np.nan_to_num(images[block].astype(np.float64)), -1e30, 1e30)
            channels = pixels[..., :3] if pixels.shape[3] > 2 else pixels[..., :1]
            planes = _weighted(np.ascontiguousarray(channels.transpose(0, 3, 1, 2)), down, across)
            return _unit(describe(planes)).astype(np.float32)

        size = _IMAGES_IN_A_BLOCK * _SIDE**2 // max(images[0, :, :, 0].size, _SIDE**2)
        return np.concatenate(list(in_threads(work, blocks(len(images), size), "Reading images")))


def _shapes(planes: Floats) -> Floats:
    pooling = _pooling(_GRID, margin=2.3)
    return _centred(_power(_weighted(_edges(_upright(_grey(planes)), 12), pooling, pooling), 0.4))


def _photos(planes: Floats) -> Floats:
    fine, coarse, grey = _pooling(_GRID), _pooling(4), _grey(planes)
    directed = _weighted(_edges(grey, 16), fine, fine)
    lines = np.sqrt(directed[:, :8] + directed[:, 8:])
    lines -= lines.mean(axis=1, keepdims=True)
    mirrored = lines[:, -np.arange(8), :, ::-1]
    strength, directed = np.sqrt(directed.sum(axis=1)), np.sqrt(directed)
    directed -= directed.mean(axis=1, keepdims=True)
    red, green, blue = (planes[:, channel % planes.shape[1]] for channel in range(3))
    light = grey - grey.reshape(len(grey), -1).mean(axis=1)[:, None, None]
    tints = np.stack([light / 2, 2 * (red - green), 0.75 * (red + green) - 1.5 * blue], axis=1)
    tints = _weighted(tints, coarse, coarse)
    tints = np.sign(tints) * np.sqrt(np.abs(tints))
    # A mirror-symmetric map repeats itself, so its left half says everything.
    parts = [
        (1.0, _centred((lines + mirrored)[..., :3])),
        (0.7, _centred(np.abs(lines - mirrored)[..., :3])),
        (0.6, _centred((directed + directed[:, 8 - np.arange(16), :, ::-1])[..., :3])),
        (0.6, _centred((strength + strength[..., ::-1])[..., :3])),
        (0.65, (tints + tints[..., ::-1])[..., :2].reshape(len(planes), -1)),
    ]
    return np.hstack([weight * _unit(part) for weight, part in parts])


def _grey(planes: Floats) -> Floats:
    if planes.shape[1] == 1:
        return np.ascontiguousarray(planes[:, 0])
    return np.asarray(sum(share * planes[:, channel] for channel, share in enumerate(_LUMINANCE)))


def _centred(maps: Floats) -> Floats:
    rows = np.ascontiguousarray(maps).reshape(len(maps), -1)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def _unit(rows: Floats) -> Floats:
    rows = np.ascontiguousarray(rows)
    return np.asarray(rows / np.maximum(np.sqrt((rows * rows).sum(axis=1, keepdims=True)), 1e-30))


def _resampling(size: int) -> Floats:
    """Weights that bring one axis to the working size: linear when enlarging, a wider tent when not."""
    centres = (np.arange(_SIDE) + 0.5) * size / _SIDE - 0.5
    weights = np.maximum(1 - np.abs(np.arange(size) - centres[:, None]) / max(size / _SIDE, 1), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _pooling(cells: int, margin: float = 0) -> Floats:
    step = (_SIDE - 2 * margin) / cells
    distances = (np.arange(_SIDE) + 0.5 - margin - (np.arange(cells)[:, None] + 0.5) * step) / step
    return np.asarray(np.exp(-2.2 * distances**2))


@kernel
def _weighted(planes: Floats, down: Floats, across: Floats) -> Floats:
    """`down @ plane @ across.T` for every plane of every image, summed in a fixed order."""
    out = np.zeros((len(planes), planes.shape[1], len(down), len(across)))
    strip, flipped = np.empty(planes.shape[3]), across.T.copy()
    for image in range(len(planes)):
        for plane in range(planes.shape[1]):
            for row in range(len(down)):
                strip[:] = 0
                for source in range(planes.shape[2]):
                    weight = down[row, source]
                    if weight > 1e-4:
                        for column in range(len(strip)):
                            strip[column] += weight * planes[image, plane, source, column]
                for source in range(len(strip)):
                    value = strip[source]
                    if value != 0:
                        for column in range(len(across)):
                            out[image, plane, row, column] += value * flipped[source, column]
    return out


@kernel
def _power(values: Floats, exponent: float) -> Floats:
    flat = values.ravel()
    for place in range(len(flat)):
        flat[place] = math.pow(flat[place], exponent)
    return values


@kernel
def _edges(images: Floats, n_directions: int) -> Floats:
    """Sobel gradients, each shared between its two nearest directions."""
    out, last = np.zeros((len(images), n_directions, _SIDE, _SIDE)), _SIDE - 1
    for image in range(len(images)):
        for row in range(_SIDE):
            above, level, below = (
                images[image, max(row - 1, 0)],
                images[image, row],
                images[image, min(row + 1, last)],
            )
            for column in range(_SIDE):
                left, right = max(column - 1, 0), min(column + 1, last)
                across = (
                    above[right]
                    - above[left]
                    + 2 * (level[right] - level[left])
                    + (below[right] - below[left])
                )
                down = (
                    below[left]
                    - above[left]
                    + 2 * (below[column] - above[column])
                    + (below[right] - above[right])
                )
                if across != 0 or down != 0:
                    size = math.sqrt(across * across + down * down)
                    turn = (math.atan2(down, across) / (2 * math.pi) + 1) * n_directions
                    out[image, int(turn) % n_directions, row, column] = size * (
                        int(turn) + 1 - turn
                    )
                    out[image, (int(turn) + 1) % n_directions, row, column] = size * (
                        turn - int(turn)
                    )
    return out


@kernel
def _upright(images: Floats) -> Floats:
    """Normalise each figure by its moments, as far as its border is plain."""
    out, last, middle = np.empty_like(images), _SIDE - 1, (_SIDE - 1) / 2
    for place in range(len(images)):
        image = images[place]
        border = np.concatenate((image[0], image[last], image[:, 0].copy(), image[:, last].copy()))
        ground, contrast = np.median(border), image.std() + 1e-300
        plain = min(max(2 - 8 * np.abs(border - ground).mean() / contrast, 0.0), 1.0)
        mass = rows = columns = row_squares = column_squares = products = 1e-300
        for row in range(_SIDE):
            for column in range(_SIDE):
                ink, y, x = (
                    max(abs(image[row, column] - ground) - 0.2 * contrast, 0.0),
                    row - middle,
                    column - middle,
                )
                mass, rows, columns = mass + ink, rows + ink * y, columns + ink * x
                row_squares, column_squares, products = (
                    row_squares + ink * y * y,
                    column_squares + ink * x * x,
                    products + ink * x * y,
                )
        rows, columns = rows / mass, columns / mass
        tall = max(row_squares / mass - rows * rows, 1.0)
        slant = min(max((products / mass - rows * columns) / tall, -1.0), 1.0)
        wide = max(column_squares / mass - columns * columns - slant * slant * tall, 1.0)
        height = math.sqrt(tall) / (0.215 * _SIDE)
        height, width = height**plain, (height * (math.sqrt(wide / tall) / 0.62) ** 0.7) ** plain
        sign = -1.0 if plain > 0.5 and image.mean() < ground else 1.0
        for row in range(_SIDE):
            y = min(max(middle + plain * rows + (row - middle) * height, 0.0), last - 1e-9)
            shift = middle + plain * (columns + slant * (row - middle) * height)
            for column in range(_SIDE):
                x = min(max(shift + (column - middle) * width, 0.0), last - 1e-9)
                top, left = int(y), int(x)
                upper = image[top, left] + (x - left) * (image[top, left + 1] - image[top, left])
                lower = image[top + 1, left] + (x - left) * (
                    image[top + 1, left + 1] - image[top + 1, left]
                )
                out[place, row, column] = sign * (upper + (y - top) * (lower - upper))
    return out
