"""The network with one tansig layer, trained by Levenberg-Marquardt or by any optimiser."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg.lapack import dposv

from shearcast.model import Array, Dense, Map, Scale
from shearcast.training.optimisers import Objective, Optimiser
from shearcast.training.scaling import range_scale
from shearcast.training.splits import group_codes, random_splits
from shearcast.training.staged import StagedRegressor, generator

_CELLS_PER_BATCH = 1 << 18  # keeps a batch of hidden layers in cache
_WARM_UP_STEPS = 12
_LEAST_NOISE = 1e-4
"""A variance on the [-1, 1] scale. Assuming this much keeps the weights modest on a noiseless table."""


class TansigNetwork(StagedRegressor):
    """An inputs-`neurons`-1 network, on inputs and a target scaled to [-1, 1].

    Parameters
    ----------
    optimiser : finds the weights within ±`weight_limit`. None starts from Nguyen-Widrow weights.
    steps : the most Levenberg-Marquardt steps. After an optimiser they are a polish; 0 leaves it out.
    decay : the penalty on the squared weights, as a multiple of the residual variance: the noisier the
        table, the smoother the network.
    validation_share : rows set aside to stop the steps once `patience` of them bring no gain. 0 for none.
    output : "linear" or "tansig".

    Attributes
    ----------
    loss_curve_ : the training RMSE after each iteration of the optimiser, then after each step.
    """

    def __init__(
        self,
        neurons: int = 5,
        *,
        optimiser: Optimiser | None = None,
        weight_limit: float = 2.0,
        steps: int = 100,
        decay: float = 15.0,
        validation_share: float = 0.0,
        patience: int = 6,
        output: str = "linear",
        random_state: Any = None,
    ) -> None:
        self.neurons = neurons
        self.optimiser = optimiser
        self.weight_limit = weight_limit
        self.steps = steps
        self.decay = decay
        self.validation_share = validation_share
        self.patience = patience
        self.output = output
        self.random_state = random_state

    @np.errstate(over="ignore")  # a saturated neuron
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` keeps a site's rows on one side of the validation split."""
        X, y = self._training_arrays(X, y)
        if self.neurons < 1 or self.output not in ("linear", "tansig") or not 0 <= self.validation_share < 1:
            raise ValueError("A network needs a neuron, a linear or tansig output, and rows to train on.")
        rng = generator(self.random_state)
        scale = range_scale(X, -1, 1)
        centre, reach = (float(y.max()) + float(y.min())) / 2, float(y.max() - y.min()) / 2
        inputs, targets = np.vstack([scale.apply(X).T, np.ones(len(X))]), (y - centre) / (reach or 1)

        def problem(rows: Any) -> _Problem:
            return _Problem(
                np.ascontiguousarray(inputs[:, rows]), targets[rows], self.neurons, self.output == "tansig"
            )

        training, validation = problem(slice(None)), None
        if self.validation_share and len(X) > 1:
            kept = random_splits(group_codes(groups, len(X)), 1 - self.validation_share, 1, rng)[0]
            training, validation = problem(kept), problem(~kept)

        if self.optimiser is None:
            weights, losses = _nguyen_widrow(X.shape[1], self.neurons, rng), []
        else:
            best = self.optimiser.minimise(training.objective(self.weight_limit), training.weight_count, rng)
            weights, losses = best.position.astype(float) * self.weight_limit, best.history
        weights, step_losses = self._levenberg_marquardt(weights, training, validation)
        self.loss_curve_ = reach * np.array([*losses, *step_losses])

        hidden, output, bias = training.layers(weights)
        self.stages_ = [
            scale,
            Dense(hidden[:, :-1].T, hidden[:, -1]),
            Map("tanh", self.neurons),
            Dense(output[:, None], bias),
            *([Map("tanh", 1)] if training.squashed else []),
            Scale(np.array([reach]), np.array([centre])),
        ]
        return self

    def _levenberg_marquardt(
        self, weights: Array, training: "_Problem", validation: "_Problem | None"
    ) -> tuple[Array, list[float]]:
        losses: list[float] = []
        kept, kept_error, waited = weights, np.inf, 0
        damping, identity = 1.0, np.eye(len(weights))
        falling, predicted = training.forward(weights)
        residuals = training.targets - predicted
        squares = float(residuals @ residuals)
        for number in range(1, self.steps + 1):
            # At first every feature of the table looks like noise, and the full decay would erase them all.
            warmth = min(1.0, number / _WARM_UP_STEPS) ** 2 if self.decay else 1.0
            penalty = warmth * self.decay * (squares / len(residuals) + _LEAST_NOISE)
            cost = squares + penalty * float(weights @ weights)
            jacobian = training.jacobian(weights, falling, predicted)
            curvature, slope = jacobian @ jacobian.T, jacobian @ residuals - penalty * weights
            while damping < 1e10:
                _, step, singular = dposv(curvature + (penalty + damping) * identity, slope)
                trial = weights + step
                falling, predicted = training.forward(trial)
                residuals = training.targets - predicted
                squares = float(residuals @ residuals)
                gain = cost - squares - penalty * float(trial @ trial)
                if gain > 0 and not singular:
                    break
                damping *= 4
            else:
                break
            weights, damping = trial, max(damping / 3, 1e-9)
            losses.append((squares / len(residuals)) ** 0.5)
            if warmth < 1:
                kept = weights
                continue
            error = validation.squared_error(weights) if validation else 0.0
            waited += 1
            if error <= kept_error:
                kept, kept_error, waited = weights, error, 0
            if waited >= self.patience or gain < 1e-4 * cost:
                break
        return kept, losses


@dataclass(frozen=True, eq=False)
class _Problem:
    """Scaled rows, and the arithmetic of a network on them.

    A vector of weights holds each neuron's weights and bias, then the output's weights and bias.
    """

    inputs: Array
    """[inputs + 1, rows]. The last line is ones, for the biases."""
    targets: Array
    neurons: int
    squashed: bool

    @property
    def weight_count(self) -> int:
        return self.neurons * (len(self.inputs) + 1) + 1

    def layers(self, weights: Array) -> tuple[Array, Array, Array]:
        cut = self.neurons * len(self.inputs)
        hidden = weights[..., :cut].reshape(*weights.shape[:-1], self.neurons, -1)
        return hidden, weights[..., cut:-1], weights[..., -1:]

    def forward(self, weights: Array) -> tuple[Array, Array]:
        """The neurons' (1 - tanh) / 2 and the predictions, for one network or a whole population.

        That is 1 / (1 + exp(2z)), which numpy works out in two thirds of the time of a tanh.
        """
        first, second, bias = self.layers(weights)
        falling = (2 * first).reshape(-1, len(self.inputs)) @ self.inputs
        np.exp(falling, out=falling)
        falling += 1
        falling = np.divide(1, falling, out=falling).reshape(*second.shape, -1)
        predicted = (-2 * second[..., None, :] @ falling)[..., 0, :]
        predicted += second.sum(axis=-1, keepdims=True) + bias
        return falling, np.tanh(predicted) if self.squashed else predicted

    def squared_error(self, weights: Array) -> float:
        residuals = self.targets - self.forward(weights)[1]
        return float(residuals @ residuals)

    def jacobian(self, weights: Array, falling: Array, predicted: Array) -> Array:
        """[weights, rows]: how each prediction moves with each weight."""
        hidden = 1 - 2 * falling
        through = self.layers(weights)[1][:, None] * (1 - hidden**2)
        first = (through[:, None] * self.inputs).reshape(-1, len(predicted))
        slopes = np.concatenate([first, hidden, self.inputs[-1:]])
        return slopes * (1 - predicted**2) if self.squashed else slopes

    def objective(self, weight_limit: float) -> Objective:
        """The RMSE of each position in the cube. Single precision is ample for ranking networks."""
        inputs, targets = self.inputs.astype(np.float32), self.targets.astype(np.float32)
        single = _Problem(inputs, targets, self.neurons, self.squashed)
        batch = max(1, _CELLS_PER_BATCH // (self.neurons * len(targets)))

        def errors(positions: Array) -> Array:
            population = positions.astype(np.float32) * weight_limit
            squares = np.empty(len(population))
            for first in range(0, len(population), batch):
                residuals = single.forward(population[first : first + batch])[1] - targets
                squares[first : first + batch] = np.vecdot(residuals, residuals)
            return np.sqrt(squares / len(targets))

        return errors


def _nguyen_widrow(inputs: int, neurons: int, rng: np.random.Generator) -> Array:
    """Starting weights whose neurons' active regions are spread evenly over [-1, 1]."""
    length = 0.7 * neurons ** (1 / inputs)
    directions = rng.uniform(-1, 1, (neurons, inputs))
    weights = length * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    biases = length * np.linspace(-1, 1, neurons) * np.sign(weights[:, 0])
    return np.concatenate([np.column_stack([weights, biases]).ravel(), rng.uniform(-0.5, 0.5, neurons + 1)])
