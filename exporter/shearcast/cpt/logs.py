"""A penetration's raw samples, read from its log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shearcast.cpt.device import Device
from shearcast.cpt.quantities import CHANNELS, Quantity
from shearcast.errors import ShearcastError
from shearcast.files import PathLike
from shearcast.model import Array
from shearcast.tables import Table, read_table

_SUFFIXES = {".csv", ".tsv", ".txt", ".log", ".xlsx", ".xls", ".ods"}


@dataclass(frozen=True, eq=False)
class Log:
    source: str
    steps: Array
    volts: tuple[Array, ...]
    """A trace for each of CHANNELS."""
    place: Callable[[int], str] = lambda row: f"sample {row + 1}"
    notes: list[str] = field(default_factory=list)


def find_logs(paths: Sequence[PathLike]) -> list[Path]:
    """Each file once. A folder stands for the tables in it and below it."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        files = sorted(filter(_is_table, path.rglob("*"))) if path.is_dir() else [path]
        if not files:
            raise ShearcastError(f"There are no logs in {path}.")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and path.is_file() and not path.name.startswith((".", "~$"))


def read_log(path: PathLike, device: Device, unit: str | None = None) -> Log:
    """`unit` is that of the channels whose headings state none."""
    table = read_table(path)
    table.source = str(path)  # logs in different folders often share a name
    column = table.column("steps", "step")
    if column.stated_unit.casefold() not in ("", "-", "counts", "steps", "microsteps"):
        raise ShearcastError(f"{path}: column {column.heading} must hold the motor's count of steps.")
    steps = table.numbers(column)
    volts = tuple(read_volts(table, channel, device, unit) for channel in CHANNELS)
    return Log(table.source, steps, volts, table.place, table.notes)


def read_volts(
    table: Table, channel: Quantity, device: Device, unit: str | None, gaps: bool = False
) -> Array:
    """A channel in volts, from a column in volts or in ADC counts. Which it is, is never guessed."""
    column = channel.column(table)
    where = f"{table.source}: column {column.heading}"
    stated = channel.unit_in(column) or unit
    if not stated:
        raise ShearcastError(
            f"{where} does not say whether it is in volts or ADC counts. Head it {channel.name}_V or "
            f"{channel.name}_counts, or give --units."
        )
    values = table.numbers(column, gaps)
    if stated.casefold() != "counts":
        return values * channel.factor(stated, where)
    # Readings at known loads are often means, so only a log's counts must be whole.
    impossible = (
        (values < 0) | (values > device.adc_full_scale_counts) | (not gaps and values != values.round())
    )
    if impossible.any():
        row = int(impossible.argmax())
        raise ShearcastError(
            f"{where} holds {values[row]:g} on {table.place(row)}, but ADC counts are whole numbers from 0 "
            f"to {device.adc_full_scale_counts}."
        )
    if not device.source:
        table.note(f"Took {device.adc_full_scale_counts} counts as {device.adc_full_scale_V:g} V.")
    return values * device.volts_per_count
