"""The smooth stages as tensor operators: those of ai.onnx.ml are slower and have no double form."""

import numpy as np

from shearcast.backends.onnx.graph import Graph
from shearcast.model import Array, Dense, Kernel, Map, Scale

_OPERATORS = {"tanh": "Tanh", "logistic": "Sigmoid", "relu": "Relu", "exp": "Exp"}


def scale(graph: Graph, stage: Scale, x: str) -> str:
    if stage.fill is not None:
        x = graph.add("Where", graph.add("IsNaN", x), graph.column("fill", stage.fill), x)
    scaled = graph.add("Mul", x, graph.column("gain", stage.gain))
    return graph.add("Add", scaled, graph.column("offset", stage.offset))


def function(graph: Graph, stage: Map, x: str) -> str:
    if stage.function == "log":
        logs = graph.add("Log", x)
        return graph.add("Add", logs, graph.add("Sub", logs, logs))  # NaN at zero, as below it
    if stage.function == "signed_square":
        return graph.add("Mul", x, graph.add("Abs", x))
    if stage.function == "power":
        power = x
        for bit in f"{stage.degree:b}"[1:]:
            power = graph.add("Mul", power, power)
            power = graph.add("Mul", power, x) if bit == "1" else power
        return power if stage.degree > 1 else graph.add("Identity", x)
    return graph.add(_OPERATORS[stage.function], x)


def dense(graph: Graph, stage: Dense, x: str) -> str:
    return graph.product(graph.constant("weights", stage.weights.T), x, graph.column("bias", stage.bias))


def kernel(graph: Graph, stage: Kernel, x: str) -> str:
    """-gamma |x - v|^2 = 2 gamma v.x - gamma |x|^2 - gamma |v|^2, which is one matrix product."""
    order = _balanced_order(stage.weights[:, 0])
    centre = stage.vectors.mean(axis=0)  # keeps the expanded square from cancelling
    vectors = stage.vectors[order] - centre
    x = graph.add("Sub", x, graph.column("centre", centre))
    square_and_one = Dense(np.outer(np.ones(stage.width_in), [1, 0]), np.array([0, 1]))
    terms = graph.stack([x, dense(graph, square_and_one, graph.add("Mul", x, x))])
    factors = np.column_stack([2 * vectors, -np.ones(len(vectors)), -(vectors * vectors).sum(axis=1)])
    exponents = graph.product(graph.constant("vectors", stage.gamma * factors), terms)
    return dense(graph, Dense(stage.weights[order], stage.bias), graph.add("Exp", exponents))


def _balanced_order(weights: Array) -> Array:
    """Positive and negative weights in turn, so that their running sum, and its rounding, stay small."""
    so_far = np.where(weights > 0, weights.clip(min=0).cumsum(), -weights.clip(max=0).cumsum())
    return np.argsort(so_far - np.abs(weights) / 2, kind="stable")
