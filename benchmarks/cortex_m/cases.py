"""The benchmark's models, fitted to SYNTHETIC tables with laboratory magnitudes and rounding."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

from shearcast.training.elm import ELMRegressor

# Lowest value, highest value and decimal places: depth, water content, density, limits, fractions...
COLUMNS = [
    (0.5, 45, 1),
    (12, 95, 2),
    (1450, 2200, 0),
    (22, 85, 1),
    (12, 38, 1),
    (0, 57, 2),
    (2.62, 2.76, 2),
    (-0.4, 1.7, 2),
    (0.4, 2.4, 3),
    (10, 64, 2),
    (20, 84, 2),
    (15, 900, 0),
]


@dataclass
class Case:
    family: str
    title: str
    learner: object
    inputs: int
    rows: int = 300
    scaled: bool = False
    log_target: bool = False
    rounded: bool = True

    def table(self, count, seed):
        rng = np.random.default_rng([seed, self.inputs])
        low, high, places = np.array(COLUMNS[: self.inputs]).T
        u = rng.beta(2, 2, (count, self.inputs))
        x = low + u * (high - low)
        if self.rounded:
            x = np.column_stack([column.round(int(n)) for column, n in zip(x.T, places, strict=True)])
        trend = (u - 0.5) @ np.resize([0.9, -1.5, 0.7, 0.5, -0.4, 0.3], self.inputs) + 0.6 * np.sin(
            5 * u[:, 0] * u[:, 1]
        )
        return x, (35 * np.exp(trend + rng.normal(0, 0.12, count))).round(1)

    @cached_property
    def estimator(self):
        estimator = make_pipeline(StandardScaler(), self.learner) if self.scaled else self.learner
        if self.log_target:
            estimator = TransformedTargetRegressor(estimator, func=np.log, inverse_func=np.exp)
        with warnings.catch_warnings(action="ignore"):
            return estimator.fit(*self.table(self.rows, seed=1))

    @property
    def _inner(self):
        return self.estimator.regressor_ if self.log_target else self.estimator

    @property
    def core(self):
        """The fitted learner alone, which is all that a peer exports."""
        return self._inner[-1] if self.scaled else self._inner

    @property
    def scaler(self):
        return self._inner[0] if self.scaled else None


def _notes(options):
    return ", log target" * options.get("log_target", False) + ", unrounded" * (
        not options.get("rounded", True)
    )


def boosted(inputs, trees, depth, **options):
    learner = XGBRegressor(
        n_estimators=trees, max_depth=depth, learning_rate=min(0.3, 8 / trees), subsample=0.7, n_jobs=1
    )
    return Case(
        "XGBoost",
        f"{inputs} inputs, {trees} trees of depth {depth}{_notes(options)}",
        learner,
        inputs,
        **options,
    )


def forest(inputs, trees, depth=None, **options):
    learner = RandomForestRegressor(trees, max_depth=depth, random_state=0)
    shape = f"trees of depth {depth}" if depth else "full trees"
    return Case(
        "Random forest", f"{inputs} inputs, {trees} {shape}{_notes(options)}", learner, inputs, **options
    )


def network(inputs, neurons, **options):
    learner = MLPRegressor(
        hidden_layer_sizes=[neurons], activation="tanh", solver="lbfgs", alpha=1.0, random_state=0
    )
    return Case(
        "Network", f"tansig {inputs}-{neurons}-1{_notes(options)}", learner, inputs, scaled=True, **options
    )


def elm(inputs, neurons):
    return Case("Network", f"ELM {inputs}-{neurons}-1", ELMRegressor(neurons, random_state=0), inputs)


def svr(inputs, rows, **options):
    learner = SVR(C=3, epsilon=0.05) if options.get("log_target") else SVR(C=100, epsilon=1)
    return Case(
        "RBF SVR", f"{inputs} inputs, {rows} rows{_notes(options)}", learner, inputs, rows, True, **options
    )


def linear(inputs, pls=False, **options):
    learner = PLSRegression(3) if pls else LinearRegression()
    return Case("Linear", f"{'PLS, ' * pls}{inputs} inputs{_notes(options)}", learner, inputs, **options)


CASES = [
    boosted(10, 50, 5),
    boosted(4, 50, 6),
    boosted(3, 10, 6),
    boosted(12, 10, 6),
    boosted(12, 10, 3),
    boosted(4, 20, 2),
    boosted(6, 100, 4, log_target=True),
    boosted(8, 100, 6, rounded=False),
    boosted(12, 200, 4),
    boosted(5, 500, 3),
    forest(10, 50, rows=100),
    forest(4, 50, 6),
    forest(3, 10),
    forest(12, 10),
    forest(8, 10, 4),
    forest(6, 100, 5, log_target=True),
    forest(8, 30, 8, rounded=False),
    forest(5, 500, 3),
    network(10, 5),
    network(3, 3),
    network(4, 7),
    network(6, 10, log_target=True),
    network(12, 20),
    network(12, 60),
    elm(4, 30),
    elm(12, 60),
    svr(4, 55),
    svr(3, 25),
    svr(6, 150, log_target=True),
    svr(8, 200),
    svr(12, 300),
    linear(4),
    linear(3),
    linear(6, log_target=True),
    linear(8, pls=True),
    linear(12),
]
