"""The signal chain: median filter, largest value in the depth window, calibration.

targets/cpt/cpt_chain.c is the same chain as a stream of integers. A sample has a filtered value only if all
of the filter's samples around it exist: nothing is padded.
"""

from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shearcast.cpt.device import Device
from shearcast.cpt.logs import Log
from shearcast.errors import ShearcastError
from shearcast.model import Array

DECIMALS = 3  # the chip's forces are whole millinewtons
_VALUES_PER_BLOCK = 1 << 18
_OVERRUN = 1.5  # a log this many strokes deep has the wrong pitch or steps per turn


class Fault(IntEnum):
    """As cpt_chain.h numbers them. Of several faults, the lowest is reported."""

    BACKWARDS = 1
    SATURATED = 2
    SHORT = 3
    LATE = 4
    GAP = 5
    NO_SIGNAL = 6


class FaultyLog(ShearcastError):
    def __init__(self, log: Log, fault: Fault, problem: str) -> None:
        super().__init__(f"{log.source} {problem}")
        self.fault = fault


def median_filter(values: Array, order: int) -> Array:
    """The median of each run of `order` values: the mean of the middle two if that is even."""
    medians = np.empty(max(len(values) - order + 1, 0))
    block = _VALUES_PER_BLOCK // order
    for start in range(0, len(medians), block):
        runs = np.sort(sliding_window_view(values[start : start + block + order - 1], order))
        medians[start : start + block] = (runs[:, (order - 1) // 2] + runs[:, order // 2]) / 2
    return medians


def measure(log: Log, device: Device) -> Array:
    """The tip resistance and the side pressure, in newtons."""
    _check_direction(log)
    _check_saturation(log, device)
    _check_coverage(log, device)
    before, after = device.filter_reach
    low, high = (float(device.steps_at(depth)) for depth in device.window_mm)
    start = max(int(np.searchsorted(log.steps, low)), before)
    stop = int(np.searchsorted(log.steps, high, side="right"))
    forces = []
    for (name, sensor), volts in zip(device.sensors.items(), log.volts, strict=True):
        peak = median_filter(volts[start - before : stop + after], device.filter_order).max()
        if peak <= 0:
            problem = (
                f"has no signal from {name}: it reads 0 V or less throughout the window. Is it connected?"
            )
            raise FaultyLog(log, Fault.NO_SIGNAL, problem)
        forces.append(sensor.newtons(peak))
    return np.round(forces, DECIMALS)


def doubts(log: Log, device: Device, forces: Array) -> list[str]:
    """What the chain cannot see. A log far deeper than the stroke that a device file states is refused."""
    found = [
        f"{log.source}: {name} reads {force:.0f} N, over its overload limit of {sensor.overload_N:g} N."
        for (name, sensor), force in zip(device.sensors.items(), forces, strict=True)
        if force > sensor.overload_N
    ]
    if (depth := device.depth_mm(log.steps[-1])) > _OVERRUN * device.stroke_mm:
        found.append(
            f"{log.source} goes down to {depth:,.0f} mm, but the stroke is {device.stroke_mm:g} mm. Check "
            "the pitch, and that the steps per turn count microsteps."
        )
        if device.source:
            raise ShearcastError(found[-1])
    return found


def _check_direction(log: Log) -> None:
    if len(falls := np.flatnonzero(np.diff(log.steps) < 0)):
        row = int(falls[0]) + 1
        raise FaultyLog(
            log,
            Fault.BACKWARDS,
            f"runs backwards: on {log.place(row)} the steps fall from {log.steps[row - 1]:.10g} to "
            f"{log.steps[row]:.10g}. A log holds one descent, without the retraction.",
        )


def _check_saturation(log: Log, device: Device) -> None:
    """A lone spike is what the filter is for. A channel saturates when a middle value is at full scale."""
    order, (before, after) = device.filter_order, device.filter_reach
    for name, volts in zip(device.sensors, log.volts, strict=True):
        clipped = np.cumsum(np.r_[False, volts >= device.adc_full_scale_V - device.volts_per_count / 2])
        if len(runs := np.flatnonzero(clipped[order:] - clipped[:-order] > after)):
            row = int(runs[0]) + before
            raise FaultyLog(
                log,
                Fault.SATURATED,
                f"saturates: {name} reaches the ADC's full scale of {device.adc_full_scale_V:g} V at "
                f"{device.depth_mm(log.steps[row]):.1f} mm, near {log.place(row)}.",
            )


def _check_coverage(log: Log, device: Device) -> None:
    steps, (first, last), (before, after) = log.steps, device.window_steps, device.filter_reach
    window = "the window of {:g} to {:g} mm".format(*device.window_mm)
    if len(steps) < device.filter_order or steps[-1 - after] < last:
        problem = (
            f"stops short of {window}: its {len(steps):,} samples end at {device.depth_mm(steps[-1]):.1f} "
            f"mm, and the filter needs {after} samples past the window."
        )
        raise FaultyLog(log, Fault.SHORT, problem)
    if steps[before] > first:
        problem = (
            f"starts too deep for {window}: it begins at {device.depth_mm(steps[0]):.1f} mm, and the filter "
            f"needs {before} samples ahead of the window."
        )
        raise FaultyLog(log, Fault.LATE, problem)
    gaps = (np.diff(steps) > device.largest_gap) & (steps[1:] > first) & (steps[:-1] < last)
    if gaps.any():
        row = int(gaps.argmax()) + 1
        above, below = device.depth_mm(steps[row - 1 : row + 1])
        problem = (
            f"has no samples from {above:.1f} to {below:.1f} mm, before {log.place(row)}: a gap in {window}."
        )
        raise FaultyLog(log, Fault.GAP, problem)
