"""The networks: the extreme learning machine, and tansig networks trained by gradients or by a swarm."""

from abc import abstractmethod
from dataclasses import replace
from math import isqrt

import numpy as np

from shearcast.training.elm import ELMRegressor, monte_carlo
from shearcast.training.metrics import rmse
from shearcast.training.network import TansigNetwork
from shearcast.training.optimisers import Optimiser
from shearcast.training.recipes.base import (
    Choice,
    Fit,
    Options,
    Recipe,
    Sample,
    Task,
    best_so_far,
    make_optimiser,
    optimiser_options,
    within_flash,
)
from shearcast.training.result import Curve
from shearcast.training.splits import KennardStone

_NETWORK_SETTINGS = ("neurons", "weight_limit", "steps", "decay", "validation_share", "output")
_QUICK_DESCENT: Options = {"decay": (2.0, 7.0, 25.0), "steps": 40}


class _OneHiddenLayer(Recipe):
    """With `repeats`, settings are judged by the paper's own repeated trials, not by the folds."""

    def search(self, task: Task) -> Choice:
        inputs = task.sample.X.shape[1]
        neurons = within_flash(task.options["neurons"], inputs + 2, inputs, task.flash)
        task = replace(task, options=task.options | {"neurons": neurons})
        candidates = [task.options | values for values in task.grid()]
        if "repeats" not in task.options or len(candidates) == 1:
            return super().search(task)
        errors = self.repeated_errors(task, candidates)
        return Choice(
            candidates[np.argmin(errors)], None, best_so_far("candidate", errors, "validation RMSE")
        )

    @abstractmethod
    def repeated_errors(self, task: Task, candidates: list[Options]) -> list[float]: ...


class ExtremeLearning(_OneHiddenLayer):
    name = learner = "elm"
    title = "extreme learning machine"
    most_rows = 200_000

    def defaults(self, effort: str, inputs: int) -> Options:
        if effort == "paper":
            return {"neurons": tuple(range(5, 61, 5)), "ridge": (1e-3,), "repeats": 1000}
        return {"neurons": (20, 60), "ridge": (1e-3, 0.01, 0.1, 1.0), "steepness": (2.0, 4.0, 8.0)}

    def starting_point(self, inputs: int) -> Options:
        return {"neurons": (60, 20, 5), "ridge": (0.01, 0.3), "steepness": (4.0,)}

    def repeated_errors(self, task: Task, candidates: list[Options]) -> list[float]:
        return list(task.spread(_monte_carlo_error, [(task, settings) for settings in candidates]))

    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        machine = ELMRegressor(settings["neurons"], settings["ridge"], settings.get("steepness"), seed)
        return Fit(machine.fit(sample.X, sample.y), settings)


def _monte_carlo_error(task: Task, settings: Options) -> float:
    sample = task.sample
    runs, ridge = settings["repeats"], settings["ridge"]
    scores = monte_carlo(
        sample.X, sample.y, settings["neurons"], runs=runs, groups=sample.groups, ridge=ridge, seed=task.seed
    )
    return float(scores["rmse"].mean())


class Tansig(_OneHiddenLayer):
    """Levenberg-Marquardt alone."""

    name = "bpnn"
    title = "tansig network trained by Levenberg-Marquardt"
    learner = "network"
    searches_settings_only = False
    most_rows = 20_000
    most_inputs_in_auto = 40  # a step costs the square of the number of weights

    def defaults(self, effort: str, inputs: int) -> Options:
        if effort == "paper":
            neurons = tuple(isqrt(inputs + 1) + more for more in range(1, 11))
            return {
                "neurons": neurons,
                "decay": (15.0,),
                "steps": 1000,
                "validation_share": 0.15,
                "repeats": 10,
            }
        return {"neurons": (3, 6, 10), "validation_share": 0.0} | _QUICK_DESCENT

    def starting_point(self, inputs: int) -> Options:
        return {"neurons": (6,), "decay": (7.0,), "steps": 25}

    def repeated_errors(self, task: Task, candidates: list[Options]) -> list[float]:
        rows = next(KennardStone().split(task.sample.X, groups=task.sample.groups))
        calibration, validation = map(task.sample.take, rows)
        calls = [(task, calibration, validation, settings) for settings in candidates]
        return list(task.spread(self._mean_error, calls))

    def _mean_error(self, task: Task, calibration: Sample, validation: Sample, settings: Options) -> float:
        seeds = range(task.seed, task.seed + settings["repeats"])
        networks = [self.fit(calibration, settings, seed, task.flash).estimator for seed in seeds]
        return float(rmse(validation.y, np.array([net.predict(validation.X) for net in networks])).mean())

    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        given = {name: settings[name] for name in _NETWORK_SETTINGS if name in settings}
        network = TansigNetwork(optimiser=self.optimiser_for(settings), random_state=seed, **given)
        network.fit(sample.X, sample.y, sample.groups)
        return Fit(
            network, settings, Curve("iteration", "training RMSE", tuple(network.loss_curve_.tolist()))
        )

    def optimiser_for(self, settings: Options) -> Optimiser | None:
        return None


class SwarmTansig(Tansig):
    """An optimiser finds the weights. At quick effort, Levenberg-Marquardt then polishes them."""

    most_rows = 10_000

    def __init__(self, name: str, title: str, optimiser: type[Optimiser], **efforts: Options) -> None:
        """`efforts` gives, for "quick" and "paper", what differs from the optimiser's own defaults."""
        self.name, self.title, self.optimiser, self.efforts = name, title, optimiser, efforts

    def defaults(self, effort: str, inputs: int) -> Options:
        network = {"neurons": (5,), "output": "linear", "weight_limit": 2.0}
        polish = {"decay": (15.0,), "steps": 0} if effort == "paper" else _QUICK_DESCENT
        return optimiser_options(self.optimiser, **self.efforts.get(effort, {})) | network | polish

    def starting_point(self, inputs: int) -> Options:
        return {"decay": (7.0,), "steps": 25, "iterations": self.efforts["quick"]["iterations"] // 4}

    def optimiser_for(self, settings: Options) -> Optimiser:
        return make_optimiser(self.optimiser, settings)
