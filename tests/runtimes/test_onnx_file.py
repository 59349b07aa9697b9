"""What is particular to the ONNX file: its interface, its precision and the runtimes that load it."""

import json
import os
import subprocess
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper

from sample_models import BUILDERS, INPUTS, STANDARDISE, chain, kernel, random_forest, sample, typical_rows
from shearcast.backends.artifact import Options
from shearcast.backends.onnx import session
from shearcast.backends.onnx.assembly import IR_VERSION, OPSETS, assemble
from shearcast.backends.onnx.graph import INPUT, OUTPUT, Graph, Precision
from shearcast.backends.onnx.inputs import printed_decimals
from shearcast.conformance.runners import BrokenArtifact
from shearcast.conformance.runners import onnx as runner
from shearcast.model import Kernel
from shearcast.model.numbers import FLOAT32


def metadata(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


def test_interface_and_metadata(write):
    path = write(replace(sample("two_chains"), provenance={"cautions": ["A demonstration."]}), "onnx")
    graph, described = onnx.load(path).graph, metadata(path)
    ends = [end.type.tensor_type for end in (*graph.input, *graph.output)]
    assert [[d.dim_param or d.dim_value for d in end.shape.dim] for end in ends] == [["N", 3], ["N", 2]]
    assert {end.elem_type for end in ends} == {onnx.TensorProto.FLOAT}
    assert {"name": "w", "unit": "%", "low": 10, "high": 90}.items() < json.loads(described["inputs"])[
        1
    ].items()
    assert json.loads(described["outputs"])[0]["interval"]["lower_offset"] == -4.5
    assert json.loads(described["cautions"]) == ["A demonstration."]


def test_category_codes_are_documented(write):
    assert (
        json.loads(metadata(write(sample("gaps_and_categories"), "onnx"))["inputs"])[3]["categories"]["peat"]
        == 7
    )


def test_double_only_where_single_misses(write):
    near_twins = Kernel(0.4, [[0, 0, 0], [0, 0, 1e-3]], [[1e5], [-1e5]], [60.0])
    for stage, arithmetic in [(kernel(), "float32"), (near_twins, "float64")]:
        assert metadata(write(chain(INPUTS, STANDARDISE, stage), "onnx"))["arithmetic"] == arithmetic


def test_a_thousand_averaged_trees_stay_in_float32(write):
    forest = random_forest(INPUTS, trees=1000, depth=2, base=0.0, spread=0.005)
    averaged = chain(INPUTS, replace(forest, value=forest.value + 0.07))
    assert metadata(write(averaged, "onnx"))["arithmetic"] == "float32"


@pytest.mark.parametrize("name", BUILDERS)
def test_no_rows_give_no_results(write, name):
    model = sample(name)
    rows = np.empty((0, len(model.inputs)), dtype=np.float32)
    assert session.predict(write(model, "onnx").read_bytes(), rows).shape == (0, len(model.outputs))


def test_an_output_that_overflows_is_nan(write):
    rows = np.float32([[1, 50, 0], [1e30, 50, 0]])
    values = session.predict(write(sample("cubic"), "onnx").read_bytes(), rows)
    assert np.isnan(values[:, 0]).tolist() == [False, True]


def test_the_graph_recovers_the_decimal_a_float32_prints_as():
    graph = Graph(Precision.EXACT)
    nodes, constants = graph.finish(printed_decimals(graph, INPUT))
    ends = [[helper.make_tensor_value_info(n, onnx.TensorProto.DOUBLE, None)] for n in (INPUT, OUTPUT)]
    proto = helper.make_model(
        helper.make_graph(nodes, "decimals", *ends, constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSETS[""])],
    )
    rng = np.random.default_rng(0)
    spread = 10 ** rng.uniform(-13, 20, 30000) * rng.choice([-1, 1], 30000)
    round_numbers = np.float32([*10.0 ** np.arange(-13, 20), *2.0 ** np.arange(-43, 66)])
    near = [np.nextafter(round_numbers, np.float32(way)) for way in (0, np.inf)]
    typed = rng.integers(0, 10**6, 5000) / 100
    values = np.concatenate([spread, round_numbers, *near, typed, [0, np.nan, np.inf]]).astype(np.float32)
    recovered = session.predict(proto.SerializeToString(), values.astype(float))
    np.testing.assert_array_equal(recovered, FLOAT32.nearest(values))


def test_the_runner_reports_a_damaged_file(write):
    path = write(sample("forest"), "onnx")
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(BrokenArtifact, match="does not load"):
        runner.run(path.parent, Options("su"), sample("forest"), np.ones((1, 3)))


RUN_EACH = """
import pathlib, sys, numpy, onnxruntime
for path in pathlib.Path(sys.argv[1]).glob("*.onnx"):
    values = onnxruntime.InferenceSession(path).run(None, {"inputs": numpy.load(path.with_suffix(".npy"))})[0]
    numpy.save(path.with_suffix(".npy"), values)
"""


@pytest.mark.skipif("SHEARCAST_OLD_ONNXRUNTIME" not in os.environ, reason="no Python with an old onnxruntime")
def test_every_form_runs_in_an_old_onnxruntime(tmp_path):
    forms = [(precision, "float32") for precision in Precision] + [(Precision.DOUBLE, "float64")]
    cases = []
    for name in BUILDERS:
        model = sample(name)
        rows = np.vstack([typical_rows(model.inputs, 50), np.full(len(model.inputs), np.inf)])
        for precision, number_type in forms:
            path = tmp_path / f"{name}-{precision.name}-{number_type}.npy"
            onnx.save(assemble(model, Options(onnx_input=number_type), precision), path.with_suffix(".onnx"))
            np.save(path, rows.astype(number_type))
            cases.append((path, model, model.evaluate(rows).values))
    subprocess.run([os.environ["SHEARCAST_OLD_ONNXRUNTIME"], "-c", RUN_EACH, tmp_path], check=True)
    for path, model, expected in cases:
        values = np.load(path)
        assert model.error_share(values[:-1], expected[:-1]).max() <= 1, path.name
        assert np.isnan(values[-1]).all(), path.name
