import runpy
from pathlib import Path

import numpy as np
import pytest

from shearcast.cpt import chain
from shearcast.cpt.device import Device, Sensor
from shearcast.cpt.firmware.chain_check import as_log

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "cpt" / "make_data.py"))


def test_the_synthetic_sites_follow_the_papers_tables():
    sites = EXAMPLE["draw_sites"](np.random.default_rng(83))
    statistics = np.transpose(
        [sites.min(axis=0), sites.max(axis=0), sites.mean(axis=0), sites.std(axis=0, ddof=1)]
    )
    assert statistics == pytest.approx(EXAMPLE["TABLE_2"], rel=0.03)
    assert np.corrcoef(sites.T) == pytest.approx(EXAMPLE["TABLE_3"], abs=0.03)


def test_the_chain_finds_the_forces_that_a_synthetic_log_was_made_from():
    load_cell, film = (Sensor(*line, 1000) for line in EXAMPLE["SENSORS"])
    device = Device(pitch_mm=5, steps_per_turn=1600, load_cell=load_cell, film=film)
    samples = EXAMPLE["penetration"]([317, 106], np.random.default_rng(0))
    assert chain.measure(as_log("", samples, device), device) == pytest.approx([317, 106], rel=0.015)
