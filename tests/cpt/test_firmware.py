"""The project as it is delivered: cross-compiled, emulated, and compared with the host."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given
from hypothesis import strategies as st

import shearcast
from shearcast.boards import board
from shearcast.conformance.chip.compiler import find_compiler, gcc, zig
from shearcast.conformance.runners import BrokenArtifact
from shearcast.cpt import chain
from shearcast.cpt.device import Device, Sensor
from shearcast.cpt.firmware import qemu
from shearcast.cpt.firmware.chain_check import ChainOnChip, as_log, check_chain
from shearcast.cpt.firmware.linking import link
from shearcast.cpt.firmware.project import Project, write_project
from shearcast.cpt.firmware.replay import probe_visits, replay
from shearcast.cpt.firmware.sources import device_header
from shearcast.model import Input, Output

BOARD = board("stm32f103c8")
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
pytestmark = pytest.mark.skipif(not (gcc(BOARD) or zig(BOARD)), reason="needs a compiler")
needs_qemu = pytest.mark.skipif(not shutil.which("qemu-system-arm"), reason="needs qemu-system-arm")


@pytest.fixture
def folder(written, tmp_path):
    return Path(shutil.copytree(written[0], tmp_path / "firmware"))


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@needs_qemu
def test_every_check_passes_and_the_folder_is_a_bundle_too(written):
    folder, verdict = written
    assert [check.outcome for check in verdict.checks] == ["passed"] * 3
    assert shearcast.verify(folder).passed


@pytest.mark.parametrize("find", [gcc, zig])
def test_each_compiler_builds_it_cleanly_within_the_limits(written, model, device, tmp_path, find):
    if (compiler := find(BOARD)) is None:
        pytest.skip("needs this compiler")
    figures = check_chain(written[0], device, compiler, tmp_path).figures
    assert figures["state_bytes"] < 256
    assert figures["instructions_worst"] < 500
    image = link(written[0], compiler, tmp_path / "replay.elf", WARNINGS)
    assert len(image.flash) <= 16 * 1024
    assert image.ram_bytes <= 2 * 1024
    if shutil.which("qemu-system-arm"):
        (tmp_path / "replay.bin").write_bytes(image.flash)
        with qemu.boot(tmp_path / "replay.bin") as terminal:
            reports = [replay(terminal, visit, model, device) for visit in probe_visits(model, device)]
        assert [report.transcript[-1].split()[1] for report in reports] == ["in", "in", "OUTSIDE", "REFUSED:"]


@pytest.fixture(scope="module")
def on_chip(written, tmp_path_factory):
    return ChainOnChip(written[0], find_compiler(BOARD), tmp_path_factory.mktemp("chain") / "chain.elf")


@given(
    st.integers(0, 2**32 - 1),
    st.integers(3300, 3950),
    st.integers(8, 84),
    st.sampled_from([2, 50, 4096, 6000]),
)
def test_the_chip_and_the_host_agree_on_any_penetration(on_chip, device, seed, start, stride, levels):
    rng = np.random.default_rng(seed)
    steps = start + rng.integers(0, stride, 300).cumsum()
    samples = np.column_stack([steps, rng.integers(0, levels, (300, 2)).clip(max=4095)])
    status, forces = on_chip.measure(samples)
    try:
        expected = (0, pytest.approx(chain.measure(as_log("", samples, device), device), abs=0.0011))
    except chain.FaultyLog as error:
        expected = (error.fault, None)
    assert (status, None if status else forces) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"filter_order": 1},
        {"filter_order": 2, "pitch_mm": 7.0, "steps_per_turn": 4},
        {"filter_order": 7, "adc_full_scale_counts": 255, "film": Sensor(0.01, -0.3, 200)},
        {"filter_order": 64, "adc_full_scale_counts": 65535, "load_cell": Sensor(0.00004, 0.0, 9000)},
    ],
)
def test_the_chain_agrees_for_other_devices(folder, tmp_path, settings):
    other = Device(**{"pitch_mm": 3.0, "steps_per_turn": 3200} | settings)
    (folder / "cpt_device.h").write_bytes(device_header(other))
    compiler = find_compiler(BOARD)
    strict = replace(compiler, command=(*compiler.command, *WARNINGS))
    assert check_chain(folder, other, strict, tmp_path).worst_error < 0.01


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("cpt_device.h", "FIRST 4000", "FIRST 4001"),
        ("cpt_device.h", "LAST 4800", "LAST 4799"),
        ("cpt_device.h", "ORDER 20", "ORDER 21"),
        ("cpt_device.h", "GAP 80", "GAP 81"),
        ("cpt_device.h", "WHOLE (-83333)", "WHOLE (-82933)"),
        ("cpt_chain.c", "in_window >> AFTER", "in_window >> BEFORE"),
        ("cpt_chain.c", "upper >= CPT_FULL_SCALE", "lower >= CPT_FULL_SCALE"),
    ],
)
def test_the_chains_check_sees_a_slip_of_one(folder, device, tmp_path, file, old, new):
    edit(folder / file, old, new)
    with pytest.raises(BrokenArtifact, match="but the host's is"):
        check_chain(folder, device, find_compiler(BOARD), tmp_path)


@needs_qemu
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("cpt_model.h", "given->water_content_pct", "given->water_content_pct + 0.1f", "should be"),
        ("cpt_site.c", "0.017453293f", "0.01746f", "shear_strength_kPa"),
        ("cpt_site.c", "status == SOIL_OK ?", "status != SOIL_REFUSED ?", 'should be "OUTSIDE"'),
        ("c/soil_self_test.h", "return wrong;", "return wrong + 1;", "self-test FAILED"),
        ("stm32f103c8.ld", "STACK_SIZE = 1024", "STACK_SIZE = 64", "reset or stopped"),
    ],
)
def test_the_replay_sees_a_changed_firmware(folder, model, device, tmp_path, file, old, new, message):
    edit(folder / file, old, new)
    with pytest.raises(BrokenArtifact, match=message), Project(folder, tmp_path).running() as terminal:
        [replay(terminal, visit, model, device) for visit in probe_visits(model, device)]


@needs_qemu
def test_verify_exits_1_for_a_changed_constant(run, folder):
    edit(folder / "device.toml", "offset_V = 0.2\n", "offset_V = 0.21\n")
    result = run("verify", folder)
    assert result.exit_code == 1
    assert "cpt_chain.c failed" in result.stderr
    assert "write the project again" in result.stderr


@needs_qemu
def test_replays_a_sites_logs(run, write_log, written):
    steps = np.arange(-100, 6200, 40)
    logs = [write_log(f"{tip}.csv", tip, steps=steps) for tip in (284, 300, 316)]
    result = run("replay --water 17 --density 1.6 --normal-stress 100", written[0], *logs)
    assert result.exit_code == 0
    assert "penetrations 3\ntip_resistance_N 299.903\n" in result.stdout
    assert result.stdout.split("penetrations")[2].count("spread ok") == 1
    assert "spread OVER 5 %" in result.stdout.split("penetrations")[3]
    assert "--density" in run("replay --water 17", written[0], *logs).stderr
    assert "one site" in run("replay", written[0], *(f"{number}.csv" for number in range(10))).stderr
    overloaded = run("replay --water 17 --density 1.6", written[0], write_log(side=500, steps=steps))
    assert (overloaded.exit_code, "overload" in overloaded.stderr) == (2, True)


def test_writing_again_gives_the_same_bytes_and_keeps_the_users_files(
    run, written, folder, model, monkeypatch
):
    def contents(root):
        return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.*")}

    (folder / "my_board.c").write_text("mine")
    (folder / "cpt_cycle.c").write_text("edited")
    monkeypatch.setattr(qemu, "PROGRAM", "no-such-emulator")
    result = run("firmware --device", folder / "device.toml", "-o", folder, folder)
    assert result.exit_code == 3
    assert "replay.bin not checked" in result.stderr
    before, after = contents(written[0]), contents(folder)
    assert (after.pop(Path("my_board.c")), after.pop(Path("cpt_cycle.c.kept-1"))) == (b"mine", b"edited")
    assert {path.name for path in after if after[path] != before[path]} <= {
        "firmware.json",
        "conformance.json",
    }


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (Input(name="R", unit="kN", low=0.1, high=0.6), "is in kN"),
        (Input(name="tip_resistance", low=100, high=600), "states no unit"),
        (Input(name="depth", unit="m", low=0, high=1), "cannot supply the model's input depth"),
        (Input(name="w", unit="%", low=10, high=20), "both mean water_content"),
        (Output(name="su", unit="kPa", magnitude=1), "must predict both"),
        (Output(name="c", unit="MPa", magnitude=1), "is in MPa"),
    ],
)
def test_a_model_of_other_quantities_is_refused(model, device, tmp_path, column, message):
    side = "inputs" if isinstance(column, Input) else "outputs"
    other = replace(model, **{side: (*getattr(model, side)[:-1], column)})
    with pytest.raises(shearcast.ShearcastError, match=message):
        write_project(other, device, tmp_path / "firmware")
    assert not (tmp_path / "firmware").exists()


def test_a_bundle_is_not_replaced(model, device, tmp_path):
    (tmp_path / "conformance.json").write_text("{}")
    with pytest.raises(shearcast.ShearcastError, match="holds a bundle"):
        write_project(model, device, tmp_path)


@pytest.mark.skipif(not (shutil.which("cmake") and gcc(BOARD)), reason="needs cmake and arm-none-eabi-gcc")
def test_cmake_builds_it(folder):
    for command in (["-S", ".", "-B", "build"], ["--build", "build"]):
        done = subprocess.run(["cmake", *command], cwd=folder, capture_output=True, check=True)
        assert b"warning" not in done.stderr.lower()
    assert (folder / "build" / "penetrometer.elf").is_file()


def test_the_cube_sketch_supplies_every_board_function(folder, tmp_path):
    """Against declarations of our own: this shows nothing about ST's library."""
    shutil.copy(Path(__file__).with_name("cube_stand_in.h"), folder / "main.h")
    (folder / "fatfs.h").write_text("#include <stdint.h>\n")
    find_compiler(BOARD).run(
        "-std=c99",
        "-ffreestanding",
        *WARNINGS,
        "-I",
        folder,
        "-c",
        folder / "boards/stm32cube.c",
        "-o",
        tmp_path / "board.o",
    )
    with (tmp_path / "board.o").open("rb") as stream:
        symbols = {symbol.name for symbol in ELFFile(stream).get_section_by_name(".symtab").iter_symbols()}
    assert (
        set(re.findall(r"^\w+ (board_\w+)\(", (folder / "cpt_board.h").read_text(), re.MULTILINE)) < symbols
    )
