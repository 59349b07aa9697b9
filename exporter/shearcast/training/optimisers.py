"""Population optimisers. Each minimises a function over the cube [-1, 1] in every dimension.

Salp and wind updates depend on where the origin is, so callers map the cube onto their own ranges.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.random import Generator

from shearcast.model import Array

Objective = Callable[[Array], Array]
"""[candidates, dimensions] -> a value for each. A whole population comes at once, to be scored in bulk."""


class Optimum:
    """The best position an objective has been asked about."""

    position: Array

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self.value = np.inf
        self.history: list[float] = []
        """`value` after the first population and after each iteration."""

    def evaluate(self, positions: Array) -> Array:
        values = np.fmin(self._objective(positions), np.inf, dtype=float)  # NaN counts as the worst
        best = values.argmin()
        if values[best] < self.value or self.value == np.inf:
            self.position, self.value = positions[best].copy(), float(values[best])
        return values


@dataclass(frozen=True)
class Optimiser(ABC):
    population: int = 30
    iterations: int = 100

    def __post_init__(self) -> None:
        if self.population < 1 or self.iterations < 0:
            raise ValueError("An optimiser needs a population of 1 or more, and 0 or more iterations.")

    def minimise(
        self, objective: Objective, dimensions: int, rng: Generator, start: Array | None = None
    ) -> Optimum:
        """`start` is a position to put in the first population, which is otherwise random."""
        positions = rng.uniform(-1, 1, (self.population, dimensions))
        if start is not None:
            positions[0] = start
        best = Optimum(objective)
        steps = self.steps(positions, best.evaluate(positions), best, rng)
        best.history.append(best.value)
        for _ in range(self.iterations):
            next(steps)
            best.history.append(best.value)
        return best

    @abstractmethod
    def steps(self, positions: Array, values: Array, best: Optimum, rng: Generator) -> Iterator[Array]:
        """Move the population, score it through `best.evaluate`, and yield it, for as long as asked."""


@dataclass(frozen=True)
class RandomSearch(Optimiser):
    """The control: as many evaluations as a swarm of the same size, and no memory."""

    def steps(self, positions: Array, values: Array, best: Optimum, rng: Generator) -> Iterator[Array]:
        while True:
            positions = rng.uniform(-1, 1, positions.shape)
            best.evaluate(positions)
            yield positions


@dataclass(frozen=True)
class SalpSwarm(Optimiser):
    """Leaders circle the best position ever more closely; each follower halves its gap to the one ahead."""

    population: int = 40
    leader_share: float = 0.0
    """There is always at least one leader, as the SSA-XGBoost paper prints it. 0.5 is also common."""

    def steps(self, positions: Array, values: Array, best: Optimum, rng: Generator) -> Iterator[Array]:
        leaders = max(1, int(self.leader_share * len(positions)))
        for iteration in count(1):
            c1 = 2 * np.exp(-((4 * iteration / self.iterations) ** 2))
            c2, c3 = rng.random((2, leaders, positions.shape[1]))
            positions[:leaders] = best.position + np.where(c3 >= 0.5, c1, -c1) * (2 * c2 - 1)
            for salp in range(leaders, len(positions)):
                positions[salp] = (positions[salp] + positions[salp - 1]) / 2
            positions = positions.clip(-1, 1)
            best.evaluate(positions)
            yield positions


@dataclass(frozen=True)
class ParticleSwarm(Optimiser):
    """Particles start at rest, and are pulled towards their own best position and the swarm's."""

    population: int = 100
    iterations: int = 50
    inertia: float = 0.7298
    cognitive: float = 1.49618
    social: float = 1.49618

    def steps(self, positions: Array, values: Array, best: Optimum, rng: Generator) -> Iterator[Array]:
        velocities = np.zeros_like(positions)
        own_best, own_values = positions.copy(), values.copy()
        while True:
            n1, n2 = rng.random((2, *positions.shape))
            velocities = (
                self.inertia * velocities
                + self.cognitive * n1 * (own_best - positions)
                + self.social * n2 * (best.position - positions)
            )
            positions = (positions + velocities).clip(-1, 1)
            values = best.evaluate(positions)
            better = values < own_values
            own_best[better], own_values[better] = positions[better], values[better]
            yield positions


@dataclass(frozen=True)
class FrogLeaping(Optimiser):
    """Frogs are dealt into memeplexes by rank. In each, the worst leaps towards the memeplex's best;
    failing that towards the best of all; failing that, to a random place."""

    population: int = 10
    iterations: int = 1000
    memeplexes: int = 2
    local_steps: int = 5
    largest_leap: float = 1.0
    reach: float = 2.0
    """A leap covers up to this multiple of the gap. The paper prints 1: then no frog can pass its goal,
    and the swarm shrinks to a point before it finds the optimum."""

    def steps(self, positions: Array, values: Array, best: Optimum, rng: Generator) -> Iterator[Array]:
        while True:
            ranking = values.argsort(kind="stable")
            memeplexes = [ranking[k :: self.memeplexes] for k in range(min(self.memeplexes, len(ranking)))]
            for _ in range(self.local_steps):
                frogs = np.array([members[values[members].argmax()] for members in memeplexes])
                leaders = np.array([members[values[members].argmin()] for members in memeplexes])
                frogs = self._leap(frogs, positions[leaders], positions, values, best, rng)
                if frogs.size:
                    frogs = self._leap(frogs, best.position, positions, values, best, rng)
                if frogs.size:
                    positions[frogs] = rng.uniform(-1, 1, (len(frogs), positions.shape[1]))
                    values[frogs] = best.evaluate(positions[frogs])
            yield positions

    def _leap(
        self, frogs: Array, goals: Array, positions: Array, values: Array, best: Optimum, rng: Generator
    ) -> Array:
        """Move the frogs that gain by it, and return the others."""
        leaps = self.reach * rng.random(positions[frogs].shape) * (goals - positions[frogs])
        landings = (positions[frogs] + leaps.clip(-self.largest_leap, self.largest_leap)).clip(-1, 1)
        reached = best.evaluate(landings)
        better = reached < values[frogs]
        positions[frogs[better]], values[frogs[better]] = landings[better], reached[better]
        return frogs[~better]


@dataclass(frozen=True)
class WindDriven(Optimiser):
    """Air parcels under friction, gravity, a pressure gradient towards the best position, and a
    Coriolis force that borrows the velocity of another dimension. The best parcel has rank 1."""

    population: int = 300
    iterations: int = 1000
    rt: float = 3.0
    gravity: float = 0.2
    friction: float = 0.4
    coriolis: float = 0.4
    speed_limit: float = 0.3

    def steps(self, positions: Array, values: Array, best: Optimum, rng: Generator) -> Iterator[Array]:
        # Single precision halves the cost of an update, which for a network rivals that of scoring it.
        velocities = (self.speed_limit * rng.uniform(-1, 1, positions.shape)).astype(np.float32)
        positions = positions.astype(np.float32)
        ranks = np.empty((len(positions), 1), dtype=np.float32)
        while True:
            ranks[values.argsort(kind="stable"), 0] = np.arange(1, len(positions) + 1)
            sideways = np.roll(velocities, rng.integers(1, max(2, positions.shape[1])), axis=1)
            velocities *= 1 - self.friction
            velocities -= self.gravity * positions
            velocities += (1 - 1 / ranks) * self.rt * (best.position.astype(np.float32) - positions)
            velocities += self.coriolis / ranks * sideways
            velocities.clip(-self.speed_limit, self.speed_limit, out=velocities)
            positions = (positions + velocities).clip(-1, 1)
            values = best.evaluate(positions)
            yield positions
