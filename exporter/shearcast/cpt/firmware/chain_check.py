"""The C signal chain, run on an emulated Cortex-M3 and compared with the host's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shearcast.boards import board
from shearcast.conformance.chip import emulator
from shearcast.conformance.chip.compiler import Compiler
from shearcast.conformance.runners import BrokenArtifact
from shearcast.conformance.verdict import Check, Outcome
from shearcast.cpt import chain
from shearcast.cpt.device import Device
from shearcast.cpt.firmware.linking import FLAGS
from shearcast.cpt.firmware.sources import BOARD
from shearcast.cpt.logs import Log
from shearcast.cpt.quantities import FORCES
from shearcast.files import data_folder
from shearcast.model import Array

FILE = "cpt_chain.c"
_SECONDS_TO_RUN = 60


class ChainOnChip:
    def __init__(self, folder: Path, compiler: Compiler, elf_file: Path) -> None:
        driver = data_folder("targets") / "cpt" / "harness" / "chain_driver.c"
        compiler.link_bare([*FLAGS, "-iquote", folder, folder / FILE, driver], "run_chain", elf_file)
        self._chip = emulator.Chip(elf_file, board(BOARD).core)
        self._results = self._chip.buffer(bytes(12))
        self.state_bytes = 0

    def measure(self, samples: Array) -> tuple[int, Array]:
        """The status, and the forces in newtons, for rows of steps and the two channels' counts."""
        at, results = self._chip.buffer(samples.astype("<i4").tobytes()), self._results
        status = self._chip.call("run_chain", at, len(samples), results, results + 8, seconds=_SECONDS_TO_RUN)
        *millinewtons, self.state_bytes = np.frombuffer(self._chip.read(results, 12), "<i4").tolist()
        return status, np.array(millinewtons) / 1000

    def instructions(self, samples: Array) -> list[int]:
        """For each sample's call. `measure` must have run."""
        state = self._chip.buffer(bytes(self.state_bytes))
        self._chip.call("cpt_chain_start", state)
        calls = [(state, *sample) for sample in samples.tolist()]
        return [call.instructions for call in self._chip.profile("cpt_chain_add", calls)]


def check_chain(folder: Path, device: Device, compiler: Compiler, scratch: Path) -> Check:
    """Raises BrokenArtifact if they differ. The worst error is in ADC counts."""
    on_chip = ChainOnChip(folder, compiler, scratch / "chain.elf")
    probes = dict(probe_penetrations(device))
    worst = 0.0
    for name, samples in probes.items():
        (status, forces), log = on_chip.measure(samples), as_log(name, samples, device)
        try:
            expected_status, expected = 0, chain.measure(log, device)
        except chain.FaultyLog as error:
            expected_status = error.fault
        if status != expected_status:
            raise BrokenArtifact(
                f"For {name} its status is {status}, but the host's is {int(expected_status)}."
            )
        if not status:
            worst = max(worst, compare_forces(forces, expected, device, name))
    # Noise is typical. In a ramp or a square wave, each new value crosses the whole of the sorted list.
    typical, *hard = (
        on_chip.instructions(probes[name]) for name in ("noise", "a rise", "a fall", "a square wave")
    )
    figures = {
        "state_bytes": on_chip.state_bytes,
        "instructions_mean": round(float(np.mean(typical)), 1),
        "instructions_worst": max(map(max, [typical, *hard])),
    }
    engine = f"{compiler.title}, emulated {board(BOARD).core} in {emulator.VERSION}"
    return Check(
        "chain", FILE, Outcome.PASSED, engine=engine, rows=len(probes), worst_error=worst, figures=figures
    )


def compare_forces(forces: Array, expected: Array, device: Device, where: str) -> float:
    """The larger difference, in ADC counts. More than one raises BrokenArtifact."""
    slopes = [sensor.slope_V_per_N for sensor in device.sensors.values()]
    counts = np.abs(forces - expected) * slopes / device.volts_per_count
    for force, given, wanted, error in zip(FORCES, forces, expected, counts, strict=True):
        if not error <= 1:
            raise BrokenArtifact(
                f"For {where} its {force.heading} is {given:.3f}, but the host's is {wanted:.3f}."
            )
    return float(counts.max())


def as_log(name: str, samples: Array, device: Device) -> Log:
    return Log(name, samples[:, 0], tuple(samples[:, 1:].T * device.volts_per_count))


def probe_steps(device: Device) -> Array:
    """Every step near the window's two ends, where a slip of one would show, and few between."""
    (first, last), near = device.window_steps, np.arange(-device.filter_order, device.filter_order + 1)
    return np.unique(np.r_[first + near, np.arange(first, last, device.largest_gap), last + near])


def probe_penetrations(device: Device) -> Iterator[tuple[str, Array]]:
    """Generated rows of steps and counts: each rule of the chain just kept, and just broken."""
    rng, steps = np.random.default_rng(0), probe_steps(device)
    top, order, count = device.adc_full_scale_counts, device.filter_order, len(steps)
    before, after = device.filter_reach
    first, last = np.searchsorted(steps, device.window_steps)

    def samples(load_cell: Array, film: Array) -> Array:
        return np.column_stack([steps, load_cell, film]).astype(int)

    noise, ramp = samples(*rng.integers(1, top, (2, count))), np.linspace(1, top - 1, count)
    square = np.where(np.arange(count) // order % 2, top - 1 - ramp // 4, 1 + ramp // 4)
    yield "noise", noise
    yield "a rise", samples(ramp, ramp // 2 + 1)
    yield "a fall", samples(ramp[::-1] // 2 + 1, ramp[::-1])
    yield "a square wave", samples(square, square)
    for number in range(1, 9):
        levels = rng.integers(1, top, (2, 2 * number))
        yield f"{2 * number} levels with ties", samples(*levels[:, rng.integers(2 * number, size=count)])
    yield "three samples a step", noise.repeat(3, axis=0)
    yield "fewer samples than the filter", noise[first : first + max(order - 1, 1)]
    yield "a step back", noise[np.r_[: first + 1, first - 1 : count]]
    for less in (0, 1):
        yield f"a start {before - less} samples ahead", noise[first - before + less :]
        yield f"an end {after - less} samples past", noise[: last + after + 1 - less]
        hole = (steps > steps[first]) & (steps < steps[first] + device.largest_gap + less)
        edge = [steps[first] + device.largest_gap + less, 1, 1]
        yield f"a gap of {device.largest_gap + less} steps", np.insert(noise[~hole], first + 1, edge, axis=0)
    for column, sensor in enumerate(device.sensors, 1):
        for length in (after, after + 1):
            clipped = noise.copy()
            clipped[first : first + length, column] = top
            yield f"{length} samples of {sensor} at full scale", clipped
        yield f"no signal from {sensor}", noise * (np.arange(3) != column)
