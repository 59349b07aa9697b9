"""The project's files: the reference firmware, and the two headers that fit it to a device and a model."""

import math
import re
from dataclasses import dataclass

import numpy as np

from shearcast.backends import text
from shearcast.backends.c.names import Names
from shearcast.boards import board
from shearcast.cpt.device import Device, Sensor
from shearcast.cpt.quantities import DENSITY, MODEL_INPUTS, WATER, Quantity, identify
from shearcast.cpt.sites import LARGEST_SPREAD
from shearcast.cpt.strength import STEEPEST_ANGLE, output_places
from shearcast.errors import ShearcastError
from shearcast.files import data_folder
from shearcast.model import Model

BOARD = "stm32f103c8"
MODEL_NAME = "soil"
DEVICE_FILE = "device.toml"
DEVICE_HEADER = "cpt_device.h"

_GAIN_BITS = 32
_NEWTONS_AT_FULL_SCALE = (10, 100_000)  # so that a count is many millinewtons, and nine forces add in 32 bits
_MOST_STEPS = 2**30


@dataclass(frozen=True)
class _IntegerLine:
    gain: int
    fraction: int
    whole: int
    overload: int


def input_places(model: Model) -> dict[Quantity, int]:
    places = identify(model.inputs, MODEL_INPUTS, "input")
    if unknown := [
        column.heading for place, column in enumerate(model.inputs) if place not in places.values()
    ]:
        known = ", ".join(quantity.heading for quantity in MODEL_INPUTS)
        raise ShearcastError(
            f"The firmware cannot supply the model's input {unknown[0]}. It has {known}: train with --inputs "
            "chosen from those."
        )
    return places


def project_files(model: Model, device: Device) -> dict[str, bytes]:
    """All but the model's own C."""
    firmware = data_folder("targets") / "cpt"
    copied = [firmware / "CMakeLists.txt", *firmware.glob("*.[ch]"), *firmware.glob("boards/*.c")]
    return {
        **{path.relative_to(firmware).as_posix(): path.read_bytes() for path in copied},
        **{name: (board(BOARD).folder / name).read_bytes() for name in ("startup.c", f"{BOARD}.ld")},
        DEVICE_FILE: device.dumps(),
        DEVICE_HEADER: device_header(device),
        "cpt_model.h": _model_header(model, device),
    }


def device_header(device: Device) -> bytes:
    def steps(distance_mm: float) -> int:
        if (count := math.ceil(device.steps_at(distance_mm))) > _MOST_STEPS:
            raise ShearcastError(f"{distance_mm:g} mm is {count:,} steps, more than the firmware can count.")
        return count

    lines = {name: _integer_line(name, sensor, device) for name, sensor in device.sensors.items()}
    steps(device.stroke_mm)
    return text.render(
        "cpt/cpt_device.h.j2", device=device, steps=steps, lines=lines, gain_bits=_GAIN_BITS
    ).encode()


def overload_counts(sensor: Sensor, device: Device) -> int:
    return int(device.counts(np.array(sensor.volts(sensor.overload_N))))


def _integer_line(name: str, sensor: Sensor, device: Device) -> _IntegerLine:
    span, (least, most) = device.adc_full_scale_V / sensor.slope_V_per_N, _NEWTONS_AT_FULL_SCALE
    if not least <= span <= most:
        raise ShearcastError(
            f"The ADC spans {span:,.6g} N of {name}. The firmware needs {least} to {most:,} N."
        )
    whole, fraction = divmod(1000 * sensor.newtons(0) + 0.5, 1)  # the half rounds to the nearest
    per_half_count = 1000 * span / device.adc_full_scale_counts / 2
    gain, fraction = (round(value * 2**_GAIN_BITS) for value in (per_half_count, fraction))
    return _IntegerLine(gain, fraction, int(whole), overload_counts(sensor, device))


def _model_header(model: Model, device: Device) -> bytes:
    return text.render(
        "cpt/cpt_model.h.j2",
        model=model,
        names=Names(model, MODEL_NAME),
        quantities=MODEL_INPUTS,
        typed=(WATER, DENSITY),
        inputs=input_places(model),
        outputs=output_places(model),
        cautions=map(_inside_quotes, [*text.cautions(model), *device.cautions()]),
        largest_spread=LARGEST_SPREAD,
        steepest_angle=STEEPEST_ANGLE,
    ).encode()


def _inside_quotes(words: str) -> str:
    """For a C string: each byte that is not plain ASCII, or could end it or form a trigraph, is in octal."""
    return re.sub(rb'[^ -~]|["\\?]', lambda byte: b"\\%03o" % ord(byte[0]), words.encode()).decode()
