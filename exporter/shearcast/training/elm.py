"""The extreme learning machine: a random sigmoid layer, and a ridge regression on top of it."""

from typing import Any, Self

import numpy as np

from shearcast.model import Array, Dense, Map
from shearcast.training.metrics import mae, pearson_r, rmse
from shearcast.training.scaling import range_scale
from shearcast.training.splits import group_codes, random_splits
from shearcast.training.staged import StagedRegressor, generator

_CELLS_PER_BATCH = 1 << 18  # keeps a batch of hidden layers in cache


class ELMRegressor(StagedRegressor):
    """An extreme learning machine on inputs scaled to [0, 1].

    Parameters
    ----------
    neurons : the size of the hidden layer.
    ridge : the penalty on the output weights. Without one they are huge and cancel, which ruins
        predictions just outside the training rows and rules out fixed-point C.
    steepness : None draws hidden weights and biases from [-1, 1], as the paper does, which makes the
        neurons almost straight. A number draws weights that much larger, and centres each neuron on
        a training row, so that curved relations need no large output weights.
    """

    def __init__(
        self, neurons: int = 20, ridge: float = 1e-3, steepness: float | None = None, random_state: Any = None
    ) -> None:
        self.neurons = neurons
        self.ridge = ridge
        self.steepness = steepness
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_arrays(X, y)
        if self.neurons < 1 or self.ridge <= 0:
            raise ValueError("An ELM needs at least one neuron and a positive ridge.")
        rng = generator(self.random_state)
        scale = range_scale(X, 0, 1)
        scaled = scale.apply(X)
        weights, bias = rng.uniform(-1, 1, (X.shape[1], self.neurons)), rng.uniform(-1, 1, self.neurons)
        if self.steepness is not None:
            weights *= self.steepness
            bias -= np.vecdot(scaled[rng.integers(len(X), size=self.neurons)].clip(0, 1), weights.T)
        layer = Dense(weights, bias)
        hidden = (1 + np.tanh(layer.apply(scaled) / 2)) / 2
        centre, level = hidden.mean(axis=0), y.mean(dtype=float)
        output = _ridge_weights((hidden - centre).T, y - level, self.ridge)
        self.stages_ = [
            scale,
            layer,
            Map("logistic", self.neurons),
            Dense(output[:, None], np.array([level - centre @ output])),
        ]
        return self


def _ridge_weights(centred: Array, y: Array, ridge: float) -> Array:
    """From [..., neurons, rows]. The ridge bounds the condition number, so normal equations are safe."""
    gram = centred @ centred.mT + ridge * np.eye(centred.shape[-2])
    return np.linalg.solve(gram, centred @ y[..., None])[..., 0]


def monte_carlo(
    X: Array,
    y: Array,
    neurons: int = 20,
    *,
    runs: int = 1000,
    groups: Array | None = None,
    train_share: float = 0.7,
    ridge: float = 1e-3,
    seed: int = 0,
) -> dict[str, Array]:
    """The held-out "pearson_r", "rmse" and "mae" of the paper's ELM on each of many random splits.

    Every run has its own hidden layer, and scales by its own training rows. A seed gives the same
    splits whatever the columns and neurons are, so that alternatives are compared like with like.
    """
    split_rng, layer_rng = np.random.default_rng(seed).spawn(2)
    codes = group_codes(groups, len(y))
    # Centred first, so that single precision loses nothing on a column such as 2.67 to 2.72.
    columns = np.ascontiguousarray((X - np.median(X, axis=0)).T, dtype=np.float32)
    batch = max(1, _CELLS_PER_BATCH // (len(y) * neurons))
    scores = []
    for done in range(0, runs, 256):
        training = random_splits(codes, train_share, min(256, runs - done), split_rng)
        block = np.empty((3, len(training)))
        # Runs with as many training rows as each other stack into one array.
        sizes = training.sum(axis=1)
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size)
            for chosen in np.array_split(alike, -(-len(alike) // batch)):
                layers = layer_rng.uniform(-1, 1, (len(chosen), neurons, len(columns) + 1))
                measured, predicted = _held_out(columns, y, training[chosen], layers, ridge)
                block[:, chosen] = [metric(measured, predicted) for metric in (pearson_r, rmse, mae)]
        scores.append(block)
    return dict(zip(("pearson_r", "rmse", "mae"), np.hstack(scores), strict=True))


def _held_out(columns: Array, y: Array, training: Array, layers: Array, ridge: float) -> tuple[Array, Array]:
    """The measured and predicted values of each run's held-out rows. `layers` ends with the biases."""
    size = np.count_nonzero(training[0])
    order = np.argsort(~training, axis=1, kind="stable")
    inputs, targets = columns.take(order, axis=1).transpose(1, 0, 2), y[order]
    least, most = inputs[..., :size].min(axis=2)[:, None], inputs[..., :size].max(axis=2)[:, None]
    weights = layers[..., :-1] / np.where(most > least, most - least, np.inf)
    bias = layers[..., -1] - np.vecdot(weights, least)
    # logistic(z) = (1 + tanh(z / 2)) / 2, and the intercept absorbs the 1.
    hidden = (weights / 2).astype(np.float32) @ inputs
    hidden += (bias / 2).astype(np.float32)[..., None]
    np.tanh(hidden, out=hidden)
    hidden -= hidden[..., :size] @ np.full((size, 1), 1 / size, dtype=np.float32)
    hidden = hidden.astype(float)
    level = targets[:, :size].mean(axis=1, keepdims=True)
    output = _ridge_weights(hidden[..., :size], targets[:, :size] - level, 4 * ridge)
    return targets[:, size:], (output[:, None] @ hidden[..., size:])[:, 0] + level
