"""The table models' scores. Every sum has one fixed order, however many queries there are."""

import math
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints
from unswayed.compute import kernel
from unswayed.features.cells import LOG, ROOT

#: Centres whose distances are held at once.
_CENTRES = 24


def add_scores(
    scores: Floats, cells: Floats, categories: Ints, slot_starts: Ints, *fits: Array
) -> None:
    """The arguments from `slot_starts` on are those of `TableScorer`."""
    sums = np.empty((np.diff(slot_starts).max(), len(scores)))
    distances = np.empty((_CENTRES, len(scores)), np.float32)
    # With None here, the loops for a single query are not compiled until there is one.
    flat = distances.reshape(-1) if len(scores) == 1 else None
    arguments: tuple[Any, ...] = (*fits, sums, distances, flat)
    _add_scores(scores, cells, categories, slot_starts, *arguments)


@kernel
def _add_scores(
    scores: Floats,
    cells: Floats,
    categories: Ints,
    slot_starts: Ints,
    models: Ints,
    counts: Ints,
    columns: Ints,
    scales: Ints,
    standard: Floats,
    steps: Floats,
    centre_numbers: Floats,
    centre_categories: Ints,
    weights: Floats,
    sums: Floats,
    distances: Floats,
    flat: Floats | None,
) -> None:
    n_queries, width = len(scores), len(categories)
    numbers, asked = (
        np.empty((width, n_queries), np.float32),
        np.empty((width, n_queries), np.int32),
    )
    strides, term = np.empty(width, np.float32), np.empty(n_queries)
    next_column = next_number = next_centre_number = next_centre_category = next_weight = 0
    for fit in range(len(models)):
        n_numbers, n_categories, n_centres = counts[fit, 0], counts[fit, 1], counts[fit, 2]
        first_slot = slot_starts[models[fit]]
        n_slots = slot_starts[models[fit] + 1] - first_slot
        for slot in range(n_slots):
            for query in range(n_queries):
                sums[slot, query] = 0
        for place in range(n_numbers):
            scale, column, step = scales[next_number], columns[next_column], steps[next_column]
            centre, inverse = standard[next_number, 0], standard[next_number, 1]
            floor, ceiling = standard[next_number, 2], standard[next_number, 3]
            for query in range(n_queries):
                value = (cells[scale, column, query] - centre) * inverse
                term[query] = min(max(value, floor), ceiling) if value == value else 0.0
                numbers[place, query] = term[query] * step
            for slot in range(n_slots):
                weight = weights[next_weight + slot]
                for query in range(n_queries):
                    sums[slot, query] += weight * term[query]
            next_number, next_column = next_number + 1, next_column + 1
            next_weight += n_slots
        for place in range(n_categories):
            column, strides[place] = columns[next_column], steps[next_column]
            for query in range(n_queries):
                asked[place, query] = categories[column, query]
            next_column += 1
        for done in range(0, n_centres, _CENTRES):
            count = min(_CENTRES, n_centres - done)
            own_numbers = centre_numbers[next_centre_number + done :]
            own_categories = centre_categories[next_centre_category + done :]
            sizes = count, n_centres, n_numbers, n_categories
            if flat is not None:
                _from_one(flat, numbers, asked, strides, own_numbers, own_categories, sizes)
            else:
                _from_many(distances, numbers, asked, strides, own_numbers, own_categories, sizes)
            for slot in range(n_slots):
                for place in range(count):
                    weight = weights[next_weight + place * n_slots + slot]
                    for query in range(n_queries):
                        sums[slot, query] += weight * distances[place, query]
            next_weight += count * n_slots
        next_centre_number += n_centres * n_numbers
        next_centre_category += n_centres * n_categories
        for slot in range(n_slots):
            for query in range(n_queries):
                scores[query, first_slot + slot] += sums[slot, query]


@kernel
def _nearness(distance: np.float32) -> np.float32:
    square = distance * distance
    return np.float32(1) / (square * square)


@kernel
def _from_many(
    out: Floats,
    numbers: Floats,
    asked: Ints,
    strides: Floats,
    centre_numbers: Floats,
    centre_categories: Ints,
    sizes: tuple[int, int, int, int],
) -> None:
    """Each centre's nearness to each query. The loops run along the queries, so they vectorise."""
    count, apart, n_numbers, n_categories = sizes
    queries, zero, whole = range(out.shape[1]), np.float32(0), n_numbers // 4 * 4
    for centre in range(count):
        for query in queries:
            out[centre, query] = 1
        # Storing a sum is what takes the time, so a pass adds several columns, in order.
        for a in range(0, whole, 4):
            at = a * apart + centre
            first, second = centre_numbers[at], centre_numbers[at + apart]
            third, fourth = centre_numbers[at + 2 * apart], centre_numbers[at + 3 * apart]
            for query in queries:
                total = out[centre, query] + abs(numbers[a, query] - first)
                total += abs(numbers[a + 1, query] - second)
                total += abs(numbers[a + 2, query] - third)
                out[centre, query] = total + abs(numbers[a + 3, query] - fourth)
        for a in range(whole, n_numbers):
            first = centre_numbers[a * apart + centre]
            for query in queries:
                out[centre, query] += abs(numbers[a, query] - first)
        for a in range(0, n_categories, 2):
            b = min(a + 1, n_categories - 1)
            one, other = (
                centre_categories[a * apart + centre],
                centre_categories[b * apart + centre],
            )
            first, second = strides[a], strides[b] if b > a else zero
            for query in queries:
                total = out[centre, query] + (first if asked[a, query] != one else zero)
                out[centre, query] = total + (second if asked[b, query] != other else zero)
        for query in queries:
            out[centre, query] = _nearness(out[centre, query])


@kernel
def _from_one(
    distances: Floats,
    numbers: Floats,
    asked: Ints,
    strides: Floats,
    centre_numbers: Floats,
    centre_categories: Ints,
    sizes: tuple[int, int, int, int],
) -> None:
    """The same sums for a single query, where the loops must run along the centres instead."""
    count, (apart, n_numbers, n_categories) = np.uint64(sizes[0]), sizes[1:]
    for centre in range(count):
        distances[centre] = 1
    for a in range(n_numbers):
        own, at = numbers[a, 0], np.uint64(a * apart)
        for centre in range(count):
            distances[centre] += abs(own - centre_numbers[at + centre])
    for a in range(n_categories):
        category, stride, at = asked[a, 0], strides[a], np.uint64(a * apart)
        for centre in range(count):
            distances[centre] += (
                stride if centre_categories[at + centre] != category else np.float32(0)
            )
    for centre in range(count):
        distances[centre] = _nearness(distances[centre])


@kernel
def to_plain_scale(scores: Floats, scales: Ints) -> None:
    for query in range(len(scores)):
        for slot in range(len(scales)):
            if scales[slot] == LOG:
                scores[query, slot] = math.exp(scores[query, slot])
            elif scales[slot] == ROOT:
                scores[query, slot] = max(scores[query, slot], 0.0) ** 2
