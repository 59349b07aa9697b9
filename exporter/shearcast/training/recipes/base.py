"""What every recipe is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import product, starmap
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.model.size import packed_bytes
from shearcast.training.metrics import rmse
from shearcast.training.optimisers import Optimiser
from shearcast.training.result import Curve, FlashPoint
from shearcast.training.splits import fold_rows, group_codes
from shearcast.training.workers import Spread

Options = dict[str, Any]
"""Setting -> its value, or a tuple of the values to search."""


class TooLargeError(ShearcastError):
    def __init__(self, needed: int, flash: int) -> None:
        super().__init__(needed, flash)

    def __str__(self) -> str:
        return "its smallest model needs {:,} bytes of flash, and has {:,}".format(*self.args)


@dataclass(frozen=True, eq=False)
class Sample:
    X: Array
    y: Array
    groups: Array
    """Codes from `group_codes`."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> "Sample":
        return Sample(self.X[rows], self.y[rows], group_codes(self.groups[rows], len(rows)))

    def at_most(self, rows: int, seed: int) -> "Sample":
        if len(self) <= rows:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), rows, replace=False)))


@dataclass(frozen=True, eq=False)
class Task:
    """One search for settings. It never holds the rows that its result will be judged on."""

    sample: Sample
    folds: Array
    options: Options
    seed: int
    flash: int
    final_rows: int
    """How many rows the chosen settings will be fitted to. More rows make larger trees."""
    spread: Spread = starmap

    @property
    def space(self) -> dict[str, tuple[Any, ...]]:
        return {name: values for name, values in self.options.items() if isinstance(values, tuple)}

    def grid(self) -> list[Options]:
        return [dict(zip(self.space, values, strict=True)) for values in product(*self.space.values())]

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


@dataclass(frozen=True, eq=False)
class Choice:
    settings: Options
    """One value for each setting."""
    predictions: Array | None = None
    """Out of fold, if the search came by them."""
    convergence: Curve | None = None
    flash_curve: tuple[FlashPoint, ...] = ()


@dataclass(frozen=True, eq=False)
class Fit:
    estimator: Any
    settings: Options
    """As fitted: the flash budget may have changed some."""
    convergence: Curve | None = None


class Recipe(ABC):
    name: str
    title: str
    learner: str
    """The kind of model, which several recipes may share."""
    most_rows = 1_000_000
    """A fit to more rows than this would take too long, and takes a sample."""
    most_inputs_in_auto = 1_000_000
    splits_inputs = False
    """Trees gain nothing from the logarithm of an input."""
    searches_settings_only = True
    """Whether the fit is the same for every recipe of this learner, given the same settings."""

    @abstractmethod
    def defaults(self, effort: str, inputs: int) -> Options:
        """The settings at "paper" or "quick" effort."""

    @abstractmethod
    def starting_point(self, inputs: int) -> Options:
        """What to change in the quick settings to get one cheap, sensible candidate."""

    @abstractmethod
    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        """A model whose smallest C form is within `flash`, or TooLargeError."""

    def search(self, task: Task) -> Choice:
        """By default, the least cross-validated RMSE of all the combinations."""
        candidates = [task.options | values for values in task.grid()]
        if len(candidates) == 1:
            return Choice(candidates[0])
        predictions = list(task.spread(self.cross_predict, [(task, settings) for settings in candidates]))
        errors = rmse(task.sample.y, np.array(predictions))
        best = errors.argmin()
        return Choice(candidates[best], predictions[best], best_so_far("candidate", errors))

    def cross_predict(self, task: Task, settings: Options) -> Array:
        predictions = np.empty(len(task.sample))
        for train, test in fold_rows(task.folds):
            fit = self.fit(task.sample.take(train), settings, task.seed, task.flash)
            predictions[test] = fit.estimator.predict(task.sample.X[test])
        return predictions


def best_so_far(step: str, errors: Iterable[float], score: str = "cross-validated RMSE") -> Curve:
    return Curve(step, score, tuple(np.minimum.accumulate(list(errors)).tolist()))


def optimiser_options(kind: type[Optimiser], **changes: Any) -> Options:
    return {field.name: field.default for field in fields(kind)} | changes


def make_optimiser(kind: type[Optimiser], options: Options) -> Optimiser:
    return kind(**{field.name: options[field.name] for field in fields(kind)})


def steps(first: float, last: float, step: float) -> tuple[float, ...]:
    return tuple(np.arange(first, last + step / 2, step).round(6).tolist())


def within_flash(sizes: tuple[int, ...], weights_each: int, inputs: int, flash: int) -> tuple[int, ...]:
    """Which numbers of neurons, components or vectors fit, beside the scaling of each column."""
    needed = {size: packed_bytes(weights=size * weights_each + 2 * inputs + 4) for size in sizes}
    if min(needed.values()) > flash:
        raise TooLargeError(min(needed.values()), flash)
    return tuple(size for size in sizes if needed[size] <= flash)
