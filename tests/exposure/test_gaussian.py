"""The optimal attack on a line, and the theorems about it."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from unswayed import InputError, optimal_gaussian_attack

CASES = [(-1, 1, 1, 5, 0.03), (-1, 1, 1, 100, 0.03), (-2, 1, 1, 10, 0.1), (0, 3, 0.5, 2.5, 0.2)]


def learned_risk(case, samples, places, labels, masses):
    """Minimise the hinge loss on samples of each class and on weighted poison; return the true risk."""
    low, high, deviation = case[:3]
    x = np.concatenate([*samples, places])
    y = np.concatenate([-np.ones(len(samples[0])), np.ones(len(samples[1])), labels])
    mass = np.concatenate([*(np.full(len(own), 0.5 / len(own)) for own in samples), masses])
    fits = []
    for weight in (1, -1):
        # The slope in the intercept starts at minus the positive mass, and rises at each kink.
        kinks = y - weight * x
        order = np.argsort(kinks)
        intercept = kinks[order][np.searchsorted(np.cumsum(mass[order]), mass[y > 0].sum())]
        fits.append((mass @ np.maximum(1 - y * (weight * x + intercept), 0), weight, intercept))
    _, weight, intercept = min(fits)
    return ndtr(np.array([weight * low + intercept, -weight * high - intercept]) / deviation).mean()


def best_over_shares(case, samples):
    limit, fraction = case[3:]
    return max(
        learned_risk(
            case, samples, [-limit, limit], [1, -1], fraction * np.array([share, 1 - share])
        )
        for share in np.linspace(0, 1, 11)
    )


def test_the_published_risks():
    risks = [optimal_gaussian_attack(*case).risk for case in CASES[:3]]
    assert risks == pytest.approx([0.1593, 0.8413, 0.0748], abs=5e-5)
    assert optimal_gaussian_attack(*CASES[1]).weight == -1


@pytest.mark.parametrize("case", CASES)
def test_no_other_two_points_do_better(case):
    quantiles = ndtri((np.arange(2000) + 0.5) / 2000) * case[2]
    samples, best = [case[0] + quantiles, case[1] + quantiles], optimal_gaussian_attack(*case)
    assert best_over_shares(case, samples) == pytest.approx(best.risk, abs=5e-4)
    places = np.linspace(-case[3], case[3], 5)
    for *two, share in product(places, places, (0, 0.3, 0.5, 1)):
        masses = case[4] * np.array([share, 1 - share])
        assert learned_risk(case, samples, two, [1, -1], masses) <= best.risk + 5e-4


@pytest.mark.parametrize("case", CASES)
def test_damage_does_not_fall_as_the_poison_grows(case):
    attacks = [optimal_gaussian_attack(*case[:4], share) for share in np.linspace(0, 0.45, 31)]
    assert attacks[0].risk == pytest.approx(attacks[0].clean_risk)
    assert all(less.risk <= more.risk + 1e-12 for less, more in pairwise(attacks))
    assert attacks[-1].risk > attacks[0].risk + 0.02


def test_finite_samples_converge_to_the_optimum():
    case, rng = CASES[2], np.random.default_rng(0)
    optimum, gaps = optimal_gaussian_attack(*case).risk, []
    for size in (30, 500, 8000):
        draws = ([rng.normal(mean, 1, size) for mean in case[:2]] for _ in range(12))
        gaps.append(np.mean([abs(best_over_shares(case, samples) - optimum) for samples in draws]))
    assert gaps[0] > 2 * gaps[1] > 4 * gaps[2]
    assert gaps[2] < 0.001


def test_a_range_that_misses_the_boundary_is_refused():
    with pytest.raises(InputError, match="limit"):
        optimal_gaussian_attack(4, 6, 1, 5, 0.03)
