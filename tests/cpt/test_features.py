import csv
import io
import statistics
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shearcast.cpt import chain
from shearcast.cpt.device import Device
from shearcast.cpt.logs import Log
from shearcast.cpt.sites import site_name

FEATURES = "features --pitch 5 --steps-per-turn 200"
STEPS = np.arange(0, 6001, 10)


def rows(result):
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def forces(row):
    return float(row["tip_resistance_N"]), float(row["side_pressure_N"])


def test_takes_the_windows_peak_and_not_a_spike_or_a_stone_outside_it(run, write_log):
    tip = np.where((STEPS > 4300) & (STEPS < 4500), 350.0, 300.0)
    tip[420], tip[200:260], tip[520:] = 2400, 900, 900
    result = run(FEATURES, write_log(tip=tip))
    assert rows(result) == [{"log": "log.csv", "tip_resistance_N": "350.0", "side_pressure_N": "100.0"}]
    assert "is the paper's" in result.stderr


def test_the_filter_spans_ten_samples_before_and_nine_after_and_both_ends_count(run, write_log):
    # On a ramp the median of k-10..k+9 is the value at k - 1/2. The window is samples 400 to 480.
    (row,) = rows(run(FEATURES, write_log(tip=STEPS / 10, side=(6000 - STEPS) / 10)))
    assert forces(row) == (479.5, 200.5)


def test_the_windows_edge_is_exact_for_a_pitch_that_floats_cannot_hold():
    # In floats, 132 * 200 / 1.1 is just under 24000.
    assert Device(pitch_mm=1.1, steps_per_turn=200, window_mm=(55, 132)).window_steps == (10000, 24000)
    assert Device(pitch_mm=3, steps_per_turn=200).window_steps == (6667, 8000)


@given(st.integers(1, 25), st.integers(0, 2**32 - 1))
def test_agrees_with_the_definition(device, order, seed):
    rng = np.random.default_rng(seed)
    steps, volts = 3000 + rng.integers(0, 20, 350).cumsum(), rng.uniform(0.1, 3, (2, 350)).round(1)
    inside = [k for k, step in enumerate(steps) if 100 <= 5 * step / 200 <= 120]
    expected = [
        sensor.newtons(max(statistics.median(trace[k - order // 2 :][:order]) for k in inside))
        for sensor, trace in zip(device.sensors.values(), volts, strict=True)
    ]
    measured = chain.measure(Log("", steps, tuple(volts)), replace(device, filter_order=order))
    assert measured == pytest.approx(expected, abs=0.0005)


def test_the_filter_is_seamless_across_its_blocks():
    assert (chain.median_filter(np.arange(40_000.0), 20) == np.arange(39_981) + 9.5).all()


@pytest.mark.parametrize(
    ("heading", "cells", "options"),
    [
        ("steps,load_cell_V,film_V", "{},0.66,0.44", ""),
        ("Steps;Load cell (V);Film sensor (V)", "{};0,66;0,44", ""),
        ("film [mV],time_s,step,load cell [mV]", "440,1.5,{},660", ""),
        ("steps,load_cell_counts,film_counts", "{},819,546", ""),
        ("steps,load_cell,film", "{},819,546", "--units counts"),
        ("steps,load_cell,film_counts", "{},0.66,546", "--units volts"),
    ],
)
def test_each_way_to_state_the_unit_gives_the_same_forces(run, heading, cells, options):
    Path("log.csv").write_text("\r\n".join([heading, *map(cells.format, STEPS)]), encoding="utf-8-sig")
    assert forces(rows(run(f"{FEATURES} log.csv {options}"))[0]) == (431.143, 90.042)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"steps": STEPS[:450]}, "stops short"),
        ({"steps": STEPS[:489]}, "needs 9 samples past"),
        ({"steps": STEPS[:3]}, "stops short"),
        ({"steps": STEPS[391:]}, "starts too deep"),
        ({"steps": STEPS[::-1]}, "runs backwards: on line 3"),
        ({"steps": np.r_[STEPS, STEPS[::-1]]}, "runs backwards: on line 604"),
        ({"steps": np.r_[STEPS[:420], STEPS[440:]]}, "no samples from 104.8 to 110.0 mm"),
        ({"tip": np.minimum(STEPS / 1.8, 2316.857)}, "saturates: load_cell"),
        ({"side": np.where(STEPS > 5500, 1281.7, 50)}, "saturates: film"),
        ({"side": -93.3}, "no signal from film"),
        ({"tip": np.where(STEPS == 50, np.nan, 300)}, "line 7"),
        ({"heading": "steps,load_cell,film"}, "volts or ADC counts"),
        ({"heading": "steps,load_cell_counts,film_counts"}, "whole numbers"),
        ({"heading": "steps,load_cell_kN,film_V"}, "is in kN"),
        ({"heading": "steps,load_cell_V,load_cell_counts"}, "more than one"),
        ({"heading": "steps [mm],load_cell_V,film_V"}, "count of steps"),
        ({"heading": "depth,load_cell_V,film_V"}, "no column 'steps'"),
    ],
)
def test_a_bad_log_is_an_error_that_names_it(run, write_log, log, message):
    result = run(FEATURES, write_log("good.csv"), write_log("bad.csv", **log), "-o", "out.csv")
    assert (result.exit_code, Path("out.csv").exists()) == (2, False)
    assert "Error: bad.csv" in result.stderr
    assert message in result.stderr


def test_a_log_that_just_covers_the_window_is_enough(run, write_log):
    assert forces(rows(run(FEATURES, write_log(steps=STEPS[390:490])))[0]) == (300, 100)


def test_every_bad_log_is_named_and_still_drawn(run, write_log):
    logs = [write_log("$a_{$.csv", steps=STEPS[:5]), write_log("b.csv", steps=np.arange(5000)[::-1])]
    result = run(FEATURES, *logs, "--plot", "traces.png")
    assert "$a_{$.csv stops short" in result.stderr
    assert "b.csv runs backwards" in result.stderr
    assert Path("traces.png").read_bytes().startswith(b"\x89PNG")


def test_depth_is_never_assumed(run, write_log):
    assert "--pitch and --steps-per-turn" in run("features --pitch 5", write_log()).stderr
    microsteps = write_log(steps=np.arange(0, 48_000, 40))
    assert "down to 1,199 mm" in run(FEATURES, microsteps).stderr
    run("calibrate --pitch 5 --steps-per-turn 200")
    assert run("features --device device.toml", microsteps).exit_code == 2
    assert run("features --device device.toml --steps-per-turn 1600", microsteps).exit_code == 0


def test_says_when_a_force_is_past_the_sensors_range(run, write_log):
    assert "film reads 500 N, over its overload limit of 436 N" in run(FEATURES, write_log(side=500)).stderr


def test_a_note_on_how_logs_were_read_names_them_once(run, write_log):
    logs = [write_log(f"{name}.csv", heading="Probe seven\nsteps,load_cell_V,film_V") for name in "abc"]
    assert run(FEATURES, *logs).stderr.count("a.csv, b.csv and 1 more: ") == 1


def test_a_log_is_never_overwritten(run, write_log):
    assert run(FEATURES, write_log(), "-o", "log.csv").exit_code == 2
    assert Path("log.csv").read_text().startswith("steps")


@pytest.mark.parametrize(
    ("path", "rule", "site"),
    [
        ("S7_2.csv", "prefix", "S7"),
        ("field_3-rep1.csv", "prefix", "field_3"),
        ("north (2).csv", "prefix", "north"),
        ("S07.csv", "prefix", "S07"),
        ("S_7.csv", "name", "S_7"),
        ("S7/2.csv", "folder", "S7"),
    ],
)
def test_site_names(path, rule, site):
    assert site_name(Path(path), rule) == site


def test_averages_repeats_and_flags_a_wide_spread(run, write_log):
    for site, tips in {"A": (286, 300, 314), "B": (284, 300, 316), "C": (300,)}.items():
        for repeat, tip in enumerate(tips):
            write_log(f"logs/{site}_{repeat}.csv", tip)
    result = run(f"{FEATURES} logs logs/A_0.csv --average")
    assert [
        [row[name] for name in ("site", "repeats", "tip_resistance_spread_pct", "spread")]
        for row in rows(result)
    ] == [
        ["A", "3", "4.67", "ok"],
        ["B", "3", "5.33", "over 5 %"],
        ["C", "1", "", "one penetration"],
    ]
    assert {forces(row) for row in rows(result)} == {(300, 100)}
    assert "Site B" in result.stderr
    assert "Site A" not in result.stderr


@pytest.fixture
def join(run, write_log):
    def join(lab=None, shear=None):
        options = []
        for name, text in {"lab": lab, "shear": shear}.items():
            if text:
                Path(f"{name}.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
                options += [f"--{name}", f"{name}.csv"]
        return run(FEATURES, write_log("07_1.csv", 200), write_log("b_1.csv", 400), *options)

    return join


def test_joins_the_laboratory_by_site_and_fits_the_envelope(join):
    result = join(
        "Site;w (%)|B;12,5|7;20,25|lost;30,5",
        "site,σ [MPa],τ [kPa]|B,0.1,110|,0.2,210|,0.3,-|7,0.1,72|,0.2,116|,0.3,172",
    )
    assert [list(row.values()) for row in rows(result)] == [
        ["07", "200.0", "100.0", "20.25", "20.0", "26.565"],
        ["b", "400.0", "100.0", "12.5", "10.0", "45.0"],
    ]
    assert list(rows(result)[0])[3:] == ["w [%]", "cohesion_kPa", "friction_angle_deg"]
    assert "no log: lost" in result.stderr
    assert "left out line 4" in result.stderr


def test_says_what_is_missing_or_odd_in_the_laboratorys_results(join):
    result = join(shear="site,normal_stress_kPa,shear_stress_kPa|b,100,40|b,200,90")
    assert [row["cohesion_kPa"] for row in rows(result)] == ["", "-10.0"]
    assert "cells are blank: 07" in result.stderr
    assert "c = -10.0 kPa" in result.stderr


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"lab": "site,w|b,12|b,13"}, "line 2, line 3"),
        ({"lab": "site,w|x,12|y,13"}, "No site of the logs"),
        ({"lab": "site,w,R [N]|b,12,300"}, "Keep one of the two"),
        (
            {"shear": "site,normal_stress_kPa,shear_stress_kPa|b,100,40|b,100,42"},
            "two or more normal stresses",
        ),
        ({"shear": "site,normal_stress_psi,shear_stress_kPa|b,10,40|b,20,60"}, "is in psi"),
    ],
)
def test_a_doubtful_join_is_refused(join, tables, message):
    result = join(**tables)
    assert result.exit_code == 2
    assert message in result.stderr


def test_strength_is_mohr_coulomb_and_a_refused_row_gets_none(run, model):
    model.save("model.json")
    table = "R,Water content,side_pressure_N,ρd\n300,17,100,1.6\n300,27,100,1.6\n300,,100,1.6\n"
    Path("sites.csv").write_text(table, encoding="utf-8")
    fine, outside, refused = rows(run("strength model.json sites.csv --normal-stress 0 --normal-stress 200"))
    angle, cohesion = model.predict([1.6, 100, 17, 300])[0]
    assert float(fine["shear_strength_at_0_kPa [kPa]"]) == pytest.approx(cohesion)
    assert float(fine["shear_strength_at_200_kPa [kPa]"]) == pytest.approx(
        cohesion + 200 * np.tan(angle * np.pi / 180)
    )
    assert outside["status"].startswith("outside")
    assert (refused["status"][:7], refused["shear_strength_at_200_kPa [kPa]"]) == ("refused", "")
    assert run("strength model.json sites.csv --normal-stress nan").exit_code == 2
