"""An ONNX graph under construction, and where each of a model's values is in it."""

import itertools
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

INPUT = "inputs"
OUTPUT = "outputs"


class Precision(Enum):
    """From the fastest to the most exact."""

    SINGLE = "float32"
    DOUBLE = "float64"
    EXACT = "float64, on the decimals that the inputs stand for"


class Graph:
    """Tensors are [values, N]: picking a value is one copy, and each operator runs along the long axis."""

    def __init__(self, precision: Precision) -> None:
        self.precision = precision
        self.dtype = np.dtype(np.float32 if precision is Precision.SINGLE else np.float64)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._uses: Counter[str] = Counter()
        self._places: list[tuple[str, int]] = []
        self._heights: dict[str, int] = {}
        self._transposes: dict[str, str] = {}

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Append a node, and give the name of its result."""
        name = self._name(operator.lower())
        self._nodes.append(helper.make_node(operator, inputs, [name], name=name, **attributes))
        return name

    def constant(self, stem: str, values: Any, dtype: Any = None) -> str:
        name = self._name(stem)
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(self.dtype if dtype is None else dtype)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def column(self, stem: str, values: Any, dtype: Any = None) -> str:
        """A constant with one number for each row of a tensor."""
        return self.constant(stem, np.reshape(values, (-1, 1)), dtype)

    def cast(self, tensor: str, source: Any, target: Any) -> str:
        if np.dtype(source) == np.dtype(target):
            return tensor
        return self.add("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(target)))

    def transpose(self, tensor: str, *, to_shape: tuple[int, int] | None = None) -> str:
        """`to_shape` is (1, -1) or (-1, 1) for a single value, which turns without a copy."""
        if tensor in self._transposes:
            return self._transposes[tensor]
        if to_shape:
            return self.add("Reshape", tensor, self.constant("shape", to_shape, np.int64))
        turned = self.add("Transpose", tensor)
        self._transposes[turned] = tensor
        return turned

    def product(self, weights: str, tensor: str, *added: str) -> str:
        """weights @ tensor + added. A transpose just before it is left to the product, where it is free."""
        if tensor in self._transposes:
            return self.add("Gemm", weights, self._transposes[tensor], *added, transB=1)
        return self.add("Gemm", weights, tensor, *added)

    def write(self, tensor: str, height: int) -> None:
        """Record that the rows of `tensor` are the model's next values."""
        self._heights[tensor] = height
        self._places += [(tensor, row) for row in range(height)]

    def read(self, values: Sequence[int]) -> str:
        parts = []
        for tensor, places in itertools.groupby((self._places[v] for v in values), key=lambda p: p[0]):
            parts.append(self.rows(tensor, [row for _, row in places], self._heights[tensor]))
        return self.stack(parts)

    def rows(self, tensor: str, wanted: list[int], height: int) -> str:
        if wanted == list(range(height)):
            return tensor
        return self.add("Gather", tensor, self.constant("rows", wanted, np.int64), axis=0)

    def stack(self, tensors: list[str]) -> str:
        return tensors[0] if len(tensors) == 1 else self.add("Concat", *tensors, axis=0)

    def finish(self, result: str) -> tuple[list[onnx.NodeProto], list[onnx.TensorProto]]:
        """The nodes and constants that lead to `result`, which becomes the graph's output."""
        needed, nodes = {result}, []
        for node in reversed(self._nodes):
            if node.output[0] in needed:
                needed.update(node.input)
                nodes.append(node)
        nodes[0].output[0] = OUTPUT
        return nodes[::-1], [constant for constant in self._constants if constant.name in needed]

    def _name(self, stem: str) -> str:
        self._uses[stem] += 1
        return f"{stem}_{self._uses[stem]}"
