import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shearcast.training import FrogLeaping, ParticleSwarm, RandomSearch, SalpSwarm, WindDriven
from shearcast.training.optimisers import Optimum

KINDS = [SalpSwarm, ParticleSwarm, FrogLeaping, WindDriven, RandomSearch]


class Scripted:
    """A random generator that gives the numbers a worked example needs."""

    def __init__(self, *draws):
        self.draws = list(draws)

    def random(self, shape):
        return np.reshape(self.draws.pop(0), shape).astype(float)

    def uniform(self, low, high, shape):
        return self.random(shape)

    def integers(self, low, high):
        return low


def squared_distance_from(centre):
    return lambda positions: ((positions - centre) ** 2).sum(axis=1)


def moves(optimiser, positions, objective, *draws):
    positions, best = np.array(positions, dtype=float), Optimum(objective)
    return optimiser.steps(positions, best.evaluate(positions), best, Scripted(*draws))


def test_salps_follow_equations_15_16_and_19():
    # The food is the second salp. c2 = (0.75, 1) and c3 = (0.6, 0.1).
    start = [[0.5, -0.5], [0.1, 0.2], [-0.7, 0.9]]
    moved = next(moves(SalpSwarm(3, 4), start, squared_distance_from(0), [0.75, 1, 0.6, 0.1]))
    c1 = 2 * math.exp(-1)
    leader = np.array([0.1 + c1 * 0.5, 0.2 - c1])
    second = (leader + np.array([0.1, 0.2])) / 2
    np.testing.assert_allclose(moved, [leader, second, (second + np.array([-0.7, 0.9])) / 2])


def test_half_the_salps_can_lead():
    swarm = SalpSwarm(4, 4, leader_share=0.5)
    moved = next(moves(swarm, [[0.1], [0.5], [0.7], [0.9]], squared_distance_from(0), [0.5, 0.5, 1, 1]))
    np.testing.assert_allclose(moved[:, 0], [0.1, 0.1, 0.4, 0.65])


def test_particles_follow_equations_2_to_5():
    swarm = ParticleSwarm(2, 2, inertia=0.5, cognitive=1, social=2)
    steps = moves(swarm, [[0.1], [0.4]], squared_distance_from(0), [1, 1, 1, 1.5], [1, 0.5, 1, 0.25])
    # v = 2 * 1.5 * (0.1 - 0.4) = -0.9 overshoots, so the particle's own best stays at 0.4.
    np.testing.assert_allclose(next(steps)[:, 0], [0.1, -0.5])
    # v = 0.5 * -0.9 + 0.5 * (0.4 + 0.5) + 2 * 0.25 * (0.1 + 0.5) = 0.3
    np.testing.assert_allclose(next(steps)[:, 0], [0.1, -0.2])


def test_the_worst_frog_of_each_memeplex_leaps_no_farther_than_the_limit():
    # By rank, the memeplexes are (0, 0.4) and (0.2, 1).
    frogs = FrogLeaping(4, 1, memeplexes=2, local_steps=1, largest_leap=0.3, reach=1)
    moved = next(moves(frogs, [[1], [0.4], [0.2], [0]], squared_distance_from(0), [0.5, 0.5]))
    np.testing.assert_allclose(moved[:, 0], [0.7, 0.2, 0.2, 0])


def test_a_frog_that_gains_nothing_tries_the_best_of_all_and_then_a_random_place():
    heights = {0.0: 0, 0.2: 1, 0.4: 2, 1.0: 3, 0.1: 9, 0.6: 9, 0.3: 9, 0.5: 1, -0.8: 7}

    def rugged(positions):
        return np.array([heights[round(x, 6)] for x in positions[:, 0]])

    frogs = FrogLeaping(4, 1, memeplexes=2, local_steps=1, reach=1)
    moved = next(moves(frogs, [[0], [0.2], [0.4], [1]], rugged, [0.75, 0.5], [0.25, 0.5], [-0.8]))
    np.testing.assert_allclose(moved[:, 0], [0, 0.2, -0.8, 0.5])


def test_air_parcels_follow_equations_9_and_10():
    wind = WindDriven(2, 1, speed_limit=0.5)
    # Velocities start at (0.2, -0.1) and (0.1, 0.3). The second parcel is the best, so has rank 1.
    moved = next(moves(wind, [[0.3, 0.8], [0.1, 0.2]], squared_distance_from(0), [0.4, -0.2, 0.2, 0.6]))
    first = 0.6 * 0.2 - 0.2 * 0.3 + 0.5 * 3 * (0.1 - 0.3) + 0.4 * -0.1 / 2
    best = [0.6 * 0.1 - 0.2 * 0.1 + 0.4 * 0.3, 0.6 * 0.3 - 0.2 * 0.2 + 0.4 * 0.1]
    expected = [[0.3 + first, 0.8 - 0.5], [0.1 + best[0], 0.2 + best[1]]]
    np.testing.assert_allclose(moved, expected, atol=1e-6)


@pytest.mark.parametrize("centre", [(0.6, -0.7, 0.3), (-0.85, 0.1, 0.8)])
@pytest.mark.parametrize("kind", KINDS[:-1])
def test_swarms_find_a_shifted_optimum_far_better_than_random_search(kind, centre):
    def median_value(kind):
        objective = squared_distance_from(np.array(centre))
        runs = [kind(30, 100).minimise(objective, 3, np.random.default_rng(seed)) for seed in range(5)]
        return np.median([run.value for run in runs])

    assert median_value(kind) < min(1e-3, median_value(RandomSearch) / 5)


@given(st.sampled_from(KINDS), st.integers(1, 7), st.integers(0, 5), st.integers(1, 4), st.integers(0, 99))
def test_the_result_is_the_best_position_ever_tried_in_the_cube(kind, population, iterations, width, seed):
    tried = []

    def objective(positions):
        tried.extend(positions.tolist())
        return np.where(positions[:, 0] > 0.9, np.nan, np.sin(7 * positions.astype(float)).sum(axis=1))

    start = np.zeros(width)
    best = kind(population, iterations).minimise(objective, width, np.random.default_rng(seed), start)
    positions = np.array(tried)
    assert np.abs(positions).max() <= 1
    assert tried[0] == start.tolist()
    assert best.value == np.nanmin(objective(positions)) == objective(best.position[None])[0]
    assert best.history == sorted(best.history, reverse=True)
    assert len(best.history) == iterations + 1


def test_random_search_gets_as_many_evaluations_as_the_salps():
    def evaluations(kind):
        sizes = []
        kind(6, 9).minimise(lambda p: sizes.append(len(p)) or p[:, 0], 2, np.random.default_rng(0))
        return sum(sizes)

    assert evaluations(RandomSearch) == evaluations(SalpSwarm) == 60
