"""The constants of one penetrometer, and the TOML file that holds them."""

import math
import tomllib
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from shearcast.backends.text import render
from shearcast.errors import ShearcastError
from shearcast.files import PathLike
from shearcast.model import Array

LARGEST_ORDER = 64  # the chip remembers the filter's delay in the bits of one word
_GAPS_PER_WINDOW = 10  # samples further apart than this share of the window could hide its peak


@dataclass(frozen=True)
class Sensor:
    """volts = slope_V_per_N * newtons + offset_V"""

    slope_V_per_N: float
    offset_V: float
    overload_N: float
    """The firmware stops the motor at this force."""

    def newtons(self, volts: Any) -> Any:
        return (volts - self.offset_V) / self.slope_V_per_N

    def volts(self, newtons: Any) -> Any:
        return self.slope_V_per_N * newtons + self.offset_V


@dataclass(frozen=True)
class Device:
    """The defaults are the paper's device. It states no pitch or steps per turn, so those have none."""

    pitch_mm: float | None = None
    steps_per_turn: int | None = None
    stroke_mm: float = 150.0
    speed_mm_per_min: float = 20.0
    window_mm: tuple[float, float] = (100.0, 120.0)
    filter_order: int = 20
    adc_full_scale_V: float = 3.3
    adc_full_scale_counts: int = 4095
    load_cell: Sensor = Sensor(0.0014, 0.0564, 2940.0)
    film: Sensor = Sensor(0.0024, 0.2239, 436.0)
    source: str = field(default="", compare=False)
    """The file it was read from, if any."""

    def __post_init__(self) -> None:
        sizes = {name: getattr(self, name) for name in ("stroke_mm", "speed_mm_per_min", "adc_full_scale_V")}
        sizes |= {} if self.pitch_mm is None else {"pitch_mm": self.pitch_mm}
        for name, sensor in self.sensors.items():
            sizes |= {f"{name}.slope_V_per_N": sensor.slope_V_per_N, f"{name}.overload_N": sensor.overload_N}
        for name, size in sizes.items():
            _require(_is_number(size) and size > 0, name, size, "a number above 0")
        for name, least, most in [
            ("steps_per_turn", 1, 10**7),
            ("filter_order", 1, LARGEST_ORDER),
            ("adc_full_scale_counts", 255, 65535),
        ]:
            count = getattr(self, name)
            is_valid = count is None or (type(count) is int and least <= count <= most)
            _require(is_valid, name, count, f"a whole number from {least} to {most}")
        for name, sensor in self.sensors.items():
            is_valid = _is_number(sensor.offset_V) and abs(sensor.offset_V) < self.adc_full_scale_V
            _require(is_valid, f"{name}.offset_V", sensor.offset_V, "a number of volts within full scale")
        window = self.window_mm
        is_pair = isinstance(window, tuple) and len(window) == 2 and all(map(_is_number, window))
        is_valid = is_pair and 0 < window[0] < window[1] < self.stroke_mm
        wanted = f"two rising depths between 0 and the stroke of {self.stroke_mm:g} mm"
        _require(is_valid, "window_mm", window, wanted)
        if self.pitch_mm and self.steps_per_turn:
            wanted = f"at least {_GAPS_PER_WINDOW} steps of the motor long"
            _require(self.largest_gap >= 1, "window_mm", window, wanted)

    @property
    def sensors(self) -> dict[str, Sensor]:
        return {"load_cell": self.load_cell, "film": self.film}

    @property
    def volts_per_count(self) -> float:
        return self.adc_full_scale_V / self.adc_full_scale_counts

    def counts(self, volts: Array) -> Array:
        """What the ADC reads."""
        return (volts / self.volts_per_count).round().clip(0, self.adc_full_scale_counts).astype(int)

    @property
    def steps_per_mm(self) -> Fraction:
        if self.pitch_mm is None or self.steps_per_turn is None:
            where = f"Add them to {self.source}" if self.source else "Give --pitch and --steps-per-turn"
            raise ShearcastError(f"Depth needs the screw's pitch_mm and the motor's steps_per_turn. {where}.")
        return self.steps_per_turn / Fraction(str(self.pitch_mm))

    def steps_at(self, depth_mm: float) -> Fraction:
        """Exact, so that a sample on the window's edge is inside it whatever the pitch."""
        return Fraction(str(depth_mm)) * self.steps_per_mm

    def depth_mm(self, steps: Any) -> Any:
        return steps / float(self.steps_per_mm)

    @property
    def window_steps(self) -> tuple[int, int]:
        """The first and last step that lie in the window."""
        return math.ceil(self.steps_at(self.window_mm[0])), math.floor(self.steps_at(self.window_mm[1]))

    @property
    def largest_gap(self) -> int:
        """The most steps that may lie between two samples in the window."""
        first, last = self.window_steps
        return (last - first) // _GAPS_PER_WINDOW

    @property
    def filter_reach(self) -> tuple[int, int]:
        """How many samples before and after its own the median takes: 10 and 9 at order 20."""
        return self.filter_order // 2, (self.filter_order - 1) // 2

    def uncalibrated(self) -> list[str]:
        """The sensors that still have the paper's line."""
        paper = Device().sensors
        return [
            name for name, s in self.sensors.items() if replace(paper[name], overload_N=s.overload_N) == s
        ]

    def cautions(self) -> list[str]:
        if not (names := self.uncalibrated()):
            return []
        return [
            f"The calibration of {' and '.join(names)} is the paper's, which holds for its device alone. "
            "Fit yours with shearcast cpt calibrate."
        ]

    def dumps(self) -> bytes:
        return render("cpt/device.toml.j2", device=self).encode()


def load_device(path: PathLike | None, **overrides: Any) -> Device:
    """A device file's constants over the defaults, and over both the `overrides` that are not None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if path is None:
        return Device(**given)
    try:
        stated = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        _refuse_unknown(stated, Device)
        for name, sensor in Device().sensors.items():
            if name in stated:
                _require(isinstance(stated[name], dict), name, stated[name], f"a section, [{name}]")
                _refuse_unknown(stated[name], Sensor, f" under [{name}]")
                stated[name] = replace(sensor, **stated[name])
        if isinstance(stated.get("window_mm"), list):
            stated["window_mm"] = tuple(stated["window_mm"])
        return Device(**(stated | given), source=str(path))
    except OSError as error:
        raise ShearcastError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise ShearcastError(f"{path} is not a device file, which is TOML in UTF-8: {error}.") from error
    except ShearcastError as error:
        raise ShearcastError(f"{path}: {error}") from error


def _refuse_unknown(stated: dict[str, Any], kind: type, where: str = "") -> None:
    known = [setting.name for setting in fields(kind) if setting.compare]
    if unknown := [name for name in stated if name not in known]:
        raise ShearcastError(f"There is no setting {unknown[0]!r}{where}. There are: {', '.join(known)}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9


def _require(is_valid: bool, name: str, value: Any, wanted: str) -> None:
    if not is_valid:
        raise ShearcastError(f"{name} is {value!r}, but must be {wanted}.")
