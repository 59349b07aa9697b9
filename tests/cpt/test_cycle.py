"""The firmware's state machine and commands, built for the host against a simulated probe."""

import re
import subprocess
from pathlib import Path

import pytest

from shearcast.boards import board
from shearcast.conformance.chip.compiler import gcc
from shearcast.cpt import chain
from shearcast.cpt.logs import read_log


@pytest.fixture(scope="module")
def probe(written, tmp_path_factory):
    """Types commands; gives the motor's moves, the serial output and the log. The motor must end stopped."""
    if (compiler := gcc(board("host"))) is None:
        pytest.skip("needs gcc")
    folder, program = written[0], tmp_path_factory.mktemp("probe") / "probe.exe"
    sources = [
        *folder.glob("cpt_*.c"),
        folder / "c" / "soil.c",
        Path(__file__).with_name("simulated_probe.c"),
    ]
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    compiler.run("-std=c99", *checks, "-I", folder, "-I", folder / "c", *sources, "-o", program)

    def type_in(*commands, fault="none", depth=0):
        done = subprocess.run(
            [program, fault, str(depth), *commands], capture_output=True, encoding="utf-8", check=True
        )
        return ", ".join(re.findall(r"\[(.*)\]", done.stdout)), done.stdout, done.stderr

    return type_in


def there_and_back(depth):
    return f"down at 0, stop at {depth}, up at {depth}, stop at 0"


def test_a_cycle_logs_what_the_host_reads_and_predicts_from_it(probe, model, device, tmp_path):
    moves, said, log = probe("water 17.5", "density 1.6", "measure")
    assert moves == there_and_back(6000)
    (tmp_path / "log.csv").write_text(log)
    tip, side = chain.measure(read_log(tmp_path / "log.csv", device), device)
    angle, cohesion = model.predict([1.6, side, 17.5, tip])[0]
    printed = {name: float(value) for name, value in re.findall(r"^(\w+) ([\d.]+)", said, re.MULTILINE)}
    assert (printed["tip_resistance_N"], printed["side_pressure_N"]) == (tip, side)
    assert (printed["cohesion_kPa"], printed["friction_angle_deg"]) == pytest.approx(
        (cohesion, angle), abs=1e-3
    )
    assert 'caution: Synthetic "φ" \\ ??/ model.\n' in said
    assert said.endswith("status in range\nready\n")


@pytest.mark.parametrize(
    ("fault", "depth", "moves", "message"),
    [
        ("stone", 3000, there_and_back(3025), "overload"),
        ("squeeze", 3000, there_and_back(3025), "overload"),
        ("stone", 5500, there_and_back(5525), "overload"),
        ("rattle", 3000, there_and_back(6000), "a sensor saturated"),
        ("low_bottom", 4500, there_and_back(4500), "stopped short of the window"),
        ("dead_adc", 3000, there_and_back(3076), "no samples from the ADC"),
        ("dead_adc", 0, there_and_back(81), "no samples from the ADC"),
        ("cut_load_cell", 3000, there_and_back(3195), "no signal from the load cell"),
        ("cut_film", 3000, there_and_back(6000), "no signal from a sensor"),
        ("card_full", 3000, there_and_back(3005), "cannot write the log"),
        ("card_pulled", 3000, there_and_back(6000), "cannot write the log"),
        ("slip", 3000, there_and_back(4500), "the motor lost steps"),
        ("key", 3000, "down at 0, stop at 3000", "stopped by a key"),
        ("stall", 3000, "down at 0, stop at 3000", "the motor is not stepping"),
        ("miscount", 3000, "down at 0, stop at 3001", "the steps run the wrong way"),
        ("shorted", 3000, "down at 0, stop at 3000", "both limit switches"),
        ("top_closed", 0, "down at 0, stop at 201", "a limit switch did not open"),
        ("reversed", 0, "down at 0, stop at -201", "a limit switch did not open"),
        ("top_open", 0, "", "the cone is not at the top"),
        ("bottom_closed", 0, "", "both limit switches"),
        ("no_card", 0, "", "cannot write the log"),
        ("card_full", 0, "", "cannot write the log"),
    ],
)
def test_a_fault_in_the_descent_stops_the_motor_and_gives_no_result(probe, fault, depth, moves, message):
    made, said, _ = probe("water 17.5", "density 1.6", "measure", "predict", fault=fault, depth=depth)
    assert made == moves
    assert f"FAULT, no result: {message}" in said
    assert "_N " not in said
    assert "cohesion" not in said


@pytest.mark.parametrize(
    ("fault", "depth", "end", "message"),
    [
        ("top_open", 6000, -200, "the upper limit switch did not close"),
        ("stall_going_up", 0, 6000, "the motor is not stepping"),
        ("bottom_closed", 6000, 5799, "a limit switch did not open"),
    ],
)
def test_a_fault_in_the_retraction_stops_the_motor_and_keeps_the_result(probe, fault, depth, end, message):
    moves, said, _ = probe("measure", fault=fault, depth=depth)
    assert moves.endswith(f"up at 6000, stop at {end}")
    assert f"FAULT in retracting: {message}" in said
    assert "tip_resistance_N" in said


@pytest.mark.parametrize(("fault", "depth", "end"), [("low_bottom", 5500, 5500), ("spike", 3000, 6000)])
def test_the_lower_switch_past_the_window_or_a_spike_is_no_fault(probe, fault, depth, end):
    moves, said, _ = probe("measure", fault=fault, depth=depth)
    assert moves == there_and_back(end)
    assert said == probe("measure")[1].replace("at 6000", f"at {end}")


def test_after_a_stop_it_measures_only_from_the_top(probe):
    moves, said, _ = probe("measure", "measure", "home", "home", "measure", fault="key", depth=3000)
    assert moves == f"{there_and_back(3000)}, {there_and_back(6000)}"
    assert "type home" in said
    assert "penetrations 1" in said


def test_it_waits_for_the_ovens_results_and_forgets_them_at_a_new_site(probe):
    _, said, _ = probe(
        "measure", "water 17", "predict", "density 1.6", "predict", "new", "predict", "measure"
    )
    assert re.findall(r"status \w+(?:: type \w+)?|error: no penetration", said) == [
        "status waiting: type water",
        "status waiting: type density",
        "status in",
        "error: no penetration",
        "status waiting: type water",
    ]


@pytest.mark.parametrize(
    "number", ["17,5", "-17", "1e1", "", ".", "1.2.3", "17 5", "12345678", " " * 23 + "17.5"]
)
def test_a_mistyped_number_leaves_no_value(probe, number):
    _, said, _ = probe("water 17", "density 1.6", f"water {number}", "measure")
    assert "error: type a number" in said
    assert said.endswith("type water PERCENT, then predict\nready\n")


def test_says_when_a_prediction_is_outside_the_range_or_refused(probe):
    _, said, _ = probe("stress 100", "density 1.6", "water 27", "measure", "water 170", "predict")
    outside, refused = said.split("water_content_pct 170.000", 1)
    assert "shear_strength_kPa" in outside
    assert "status OUTSIDE" in outside
    assert "status REFUSED" in refused
    assert "kPa" not in refused


def test_a_site_holds_nine_penetrations(probe):
    moves, said, _ = probe(*["measure"] * 10)
    assert moves.count("down") == 9
    assert "site is full" in said
