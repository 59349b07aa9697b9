from pathlib import Path

import pytest

from shearcast import ShearcastError
from shearcast.cpt.device import Device, Sensor, load_device

LOADS = range(50, 401, 50)


def write(name, heading, rows):
    Path(name).write_text("\n".join([heading, *(",".join(map(str, row)) for row in rows)]), encoding="utf-8")


def test_fits_both_lines_and_writes_the_device(run):
    write("loads.csv", "load_N,load_cell_V,film_V", [(n, 0.002 * n + 0.1, 0.003 * n + 0.25) for n in LOADS])
    result = run("calibrate loads.csv --pitch 4 --steps-per-turn 800 --window 50 70 --filter-order 9")
    assert result.exit_code == 0
    assert "1.0000" in result.stdout
    assert "paper" not in result.output
    assert load_device("device.toml") == Device(
        pitch_mm=4,
        steps_per_turn=800,
        window_mm=(50, 70),
        filter_order=9,
        load_cell=Sensor(0.002, 0.1, 2940),
        film=Sensor(0.003, 0.25, 436),
    )


def test_a_second_run_keeps_the_other_sensor_and_the_settings(run):
    write("tip.csv", "Load (kN),Load cell [mV]", [(n / 1000, 2 * n + 100) for n in LOADS])
    write("side.csv", "force_N,film_counts", [(n, 3 * n + 250) for n in LOADS])
    first = run("calibrate tip.csv --pitch 4 --adc-volts 4.095")
    assert "calibration of film is the paper's" in first.stderr
    assert "steps_per_turn" in first.stderr
    assert "Updated" in run("calibrate side.csv").stdout
    device = load_device("device.toml")
    assert (device.pitch_mm, device.load_cell, device.film) == (
        4,
        Sensor(0.002, 0.1, 2940),
        Sensor(0.003, 0.25, 436),
    )


def test_with_no_loads_the_file_holds_the_papers_constants(run):
    assert run("calibrate").exit_code == 0
    assert load_device("device.toml") == Device()
    assert Device().sensors == {
        "load_cell": Sensor(0.0014, 0.0564, 2940),
        "film": Sensor(0.0024, 0.2239, 436),
    }


@pytest.mark.parametrize(
    ("heading", "rows", "message"),
    [
        ("load_N,film_V", [(50, 0.3), (100, 0.4), (100, 0.41)], "3 or more different loads"),
        ("load_N,film_V", [(50, 0.5), (100, 0.4), (150, 0.3)], "does not rise"),
        ("load_N,film_V", [(50, 0.4), (100, 0.4), (150, 0.4)], "does not rise"),
        ("load_N,film_V", [(n, 2.0 if n == 200 else n / 500) for n in LOADS], "loads.csv, line 5"),
        ("load_N,film_V", [(50, 1.2), (100, 2.4), (150, 3.3)], "line 4: film reads 3.3 V"),
        ("load_N,film", [(n, n / 500) for n in LOADS], "volts or ADC counts"),
        ("load,film_V", [(n, n / 500) for n in LOADS], "states no unit"),
        ("load_N,sensor_V", [(n, n / 500) for n in LOADS], "no column load_cell_V"),
    ],
)
def test_bad_loads_write_nothing(run, heading, rows, message):
    write("loads.csv", heading, rows)
    result = run("calibrate loads.csv")
    assert (result.exit_code, Path("device.toml").exists()) == (2, False)
    assert message in result.stderr


def test_another_file_is_never_overwritten(run):
    write("loads.csv", "load_N,film_V", [(n, n / 500) for n in LOADS])
    before = Path("loads.csv").read_bytes()
    assert run("calibrate loads.csv -o loads.csv").exit_code == 2
    assert Path("loads.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pitch = 5", "no setting 'pitch'"),
        ("source = 'x'", "no setting 'source'"),
        ("pitch_mm = 2,5", "line 1"),
        ("pitch_mm = nan", "pitch_mm is nan"),
        ("pitch_mm = '5'", "pitch_mm is '5'"),
        ("steps_per_turn = 200.5", "whole number"),
        ("filter_order = 0", "filter_order"),
        ("window_mm = [120, 100]", "window_mm"),
        ("window_mm = [100, 160]", "stroke of 150"),
        ("window_mm = 100", "window_mm"),
        ("pitch_mm = 8\nsteps_per_turn = 1", "at least 10 steps"),
        ("film = 3", "a section"),
        ("[film]\nslope_V_per_N = 0", "film.slope_V_per_N"),
        ("[film]\npitch_mm = 5", r"under \[film\]"),
    ],
)
def test_a_bad_device_file_names_the_setting(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text, encoding="utf-8-sig")
    with pytest.raises(ShearcastError, match=rf"bad\.toml.*{message}"):
        load_device(tmp_path / "bad.toml")
