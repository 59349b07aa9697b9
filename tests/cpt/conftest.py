from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from sample_models import dense
from shearcast.cli.main import main
from shearcast.cpt.device import Device
from shearcast.cpt.firmware.project import write_project
from shearcast.model import Input, Interval, Kernel, Map, Model, Output, Scale, Step


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `shearcast cpt ...` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        return CliRunner().invoke(main, ["cpt", *command.split(), *map(str, more)], catch_exceptions=False)

    return run


@pytest.fixture
def write_log(tmp_path):
    """Writes a log of 40 steps a millimetre, whose forces follow the paper's calibration."""

    def write(name="log.csv", tip=300.0, side=100.0, steps=None, heading="steps,load_cell_V,film_V"):
        steps = np.arange(0, 6001, 10) if steps is None else steps
        volts = np.broadcast_arrays(steps, 0.0014 * tip + 0.0564, 0.0024 * side + 0.2239)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.savetxt(tmp_path / name, np.transpose(volts), "%.10g", ",", header=heading, comments="")
        return name

    return write


@pytest.fixture(scope="session")
def device():
    paper = Device(pitch_mm=5.0, steps_per_turn=200)
    return replace(paper, film=replace(paper.film, offset_V=0.2))


@pytest.fixture(scope="session")
def model():
    """A 4-7-1 network and an SVR of 58 vectors, as in the paper, with the columns in another order."""
    inputs = (
        Input(name="ρd", unit="Mg/m3", low=1.17, high=1.96),
        Input(name="side_pressure_N", low=2.57, high=261.51),
        Input(name="Water content", unit="%", low=11.88, high=25.84),
        Input(name="R", unit="N", low=138.0, high=570.92),
    )
    low, high = np.array([[column.low, column.high] for column in inputs]).T
    rng, scaled = np.random.default_rng(0), (4, 5, 6, 7)
    steps = (
        Step(Scale(2 / (high - low), -(high + low) / (high - low)), (0, 1, 2, 3)),
        Step(dense(4, 7), scaled),
        Step(Map("tanh", 7), tuple(range(8, 15))),
        Step(dense(7, 1, 1, 3.0, 20.0), tuple(range(15, 22))),
        Step(Kernel(0.4, rng.uniform(-1, 1, (58, 4)), rng.normal(0, 1, (58, 1)), [19.0]), scaled),
    )
    outputs = (
        Output(name="φ", unit="°", magnitude=32.0),
        Output(name="cohesion_kPa", magnitude=39.0, interval=Interval(0.9, 1, -8.0, 1, 9.0)),
    )
    return Model(inputs, outputs, steps, (23, 22), {"cautions": ['Synthetic "φ" \\ ??/ model.']})


@pytest.fixture(scope="session")
def written(model, device, tmp_path_factory):
    """The folder of a firmware project, and its verdict."""
    folder = tmp_path_factory.mktemp("project") / "firm wäre"
    return folder, write_project(model, device, folder)
