"""A model as an ONNX graph that computes in a given precision."""

import numpy as np
import onnx
from onnx import helper

from shearcast import __version__
from shearcast.backends.artifact import Options
from shearcast.backends.onnx import stages
from shearcast.backends.onnx.forest import forest
from shearcast.backends.onnx.graph import INPUT, OUTPUT, Graph, Precision
from shearcast.backends.onnx.inputs import Inputs
from shearcast.model import Dense, Forest, Kernel, Map, Model, Step

# Old enough for the runtimes that are deployed; the helper would stamp the newest.
IR_VERSION = 8
OPSETS = {"": 17, "ai.onnx.ml": 3}


def assemble(model: Model, options: Options, precision: Precision) -> onnx.ModelProto:
    dtype, width = np.dtype(options.onnx_input), len(model.outputs)
    graph = Graph(precision)
    inputs = Inputs(graph, model.inputs, dtype)
    for step in model.steps:
        graph.write(_step(graph, inputs, step), step.stage.width_out)

    # 0 * x is NaN for an x that is NaN or infinite, so these products blank the rows to refuse.
    results = graph.read(model.results)
    for faults, height in inputs.faults():
        results = graph.product(graph.constant("zeros", np.zeros((width, height))), faults, results)
    results = graph.cast(results, graph.dtype, dtype)
    results = graph.product(graph.constant("zeros", np.zeros((width, width)), dtype), results, results)
    nodes, constants = graph.finish(graph.transpose(results, to_shape=(-1, 1) if width == 1 else None))

    element = helper.np_dtype_to_tensor_dtype(dtype)
    ends = [
        [helper.make_tensor_value_info(name, element, ["N", len(columns)])]
        for name, columns in [(INPUT, model.inputs), (OUTPUT, model.outputs)]
    ]
    return helper.make_model(
        helper.make_graph(nodes, options.name, ends[0], ends[1], constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(d, OPSETS[d]) for d in sorted({node.domain for node in nodes})],
        producer_name="shearcast",
        producer_version=__version__,
    )


def _step(graph: Graph, inputs: Inputs, step: Step) -> str:
    stage = step.stage
    if isinstance(stage, Forest):
        return forest(graph, inputs, stage, step.reads)
    x = graph.read(step.reads)
    if isinstance(stage, Dense):
        return stages.dense(graph, stage, x)
    if isinstance(stage, Kernel):
        return stages.kernel(graph, stage, x)
    return stages.function(graph, stage, x) if isinstance(stage, Map) else stages.scale(graph, stage, x)
