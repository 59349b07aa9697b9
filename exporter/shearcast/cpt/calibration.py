"""Each sensor's line, fitted to its readings at known loads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shearcast.cpt.device import Device
from shearcast.cpt.lines import Line, fit_line
from shearcast.cpt.logs import read_volts
from shearcast.cpt.quantities import CHANNELS, LOAD, Quantity
from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.tables import Table

_LEAST_LOADS = 3  # two would lie on a line whatever was wrong with them
_LEAST_R2 = 0.95  # the paper's sensors gave 0.9974 and 0.9867


@dataclass(frozen=True, eq=False)
class Fit:
    sensor: str
    line: Line
    loads: Array
    worst_place: str

    @property
    def worst_newtons(self) -> float:
        return float(np.abs(self.line.residuals).max() / self.line.slope)


def calibrate(tables: Sequence[Table], device: Device, unit: str | None = None) -> tuple[Device, list[Fit]]:
    """The device with a new line for each sensor that the tables have readings of."""
    for table in tables:
        if not any(channel.find(table) for channel in CHANNELS):
            CHANNELS[0].column(table)
    fits = []
    for channel in CHANNELS:
        if having := [table for table in tables if channel.find(table)]:
            fits.append(fit := _fit(channel, having, device, unit))
            slope, offset = (float(f"{value:.8g}") for value in (fit.line.slope, fit.line.intercept))
            sensor = replace(device.sensors[channel.name], slope_V_per_N=slope, offset_V=offset)
            device = replace(device, **{channel.name: sensor})  # type: ignore[arg-type]
    return device, fits


def _fit(channel: Quantity, tables: Sequence[Table], device: Device, unit: str | None) -> Fit:
    points, places = [], []
    for table in tables:
        loads, volts = LOAD.read(table), read_volts(table, channel, device, unit, gaps=True)
        rows = np.flatnonzero(~np.isnan(volts))
        if len(rows) < len(table):
            table.note(f"{table.source}: {channel.name} has a reading on {len(rows)} of {len(table)} rows.")
        points.append([loads[rows], volts[rows]])
        places += [(table, int(row)) for row in rows]
    loads, volts = np.hstack(points)

    def place(point: np.integer) -> str:
        table, row = places[point]
        return f"{table.source}, {table.place(row)}"

    sources = " and ".join(table.source for table in tables)
    if len(set(loads)) < _LEAST_LOADS:
        raise ShearcastError(
            f"{sources}: {channel.name} needs readings at {_LEAST_LOADS} or more different loads."
        )
    if device.counts(volts).max() == device.adc_full_scale_counts:
        raise ShearcastError(
            f"{place(volts.argmax())}: {channel.name} reads {volts.max():g} V, at or past the ADC's full "
            f"scale of {device.adc_full_scale_V:g} V."
        )
    line = fit_line(loads, volts)
    worst = place(np.abs(line.residuals).argmax())
    if line.r2 < _LEAST_R2:
        raise ShearcastError(
            f"The readings of {channel.name} do not lie on a line: R2 is {line.r2:.3f}, under {_LEAST_R2}. "
            f"The furthest from it is in {worst}."
        )
    if line.slope <= 0 or not np.ptp(volts):
        raise ShearcastError(f"{sources}: {channel.name} does not rise with the load. Check its wiring.")
    return Fit(channel.name, line, loads, worst)
