"""Compile one contender and count it on the emulated Cortex-M3. Every contender goes through `measure`."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import Memory

from shearcast.boards import board
from shearcast.conformance.chip.compiler import gcc
from shearcast.conformance.chip.emulator import Chip

BOARD = board("stm32f103c8")
# Counts are exact and repeatable, so a build is redone only when its source, rows or compiler change.
cache = Memory(Path(__file__).parents[2] / "build" / "benchmark-cache", verbose=0)


@dataclass(frozen=True)
class Result:
    instructions: float
    flash: int
    stack: int
    static_ram: int
    outputs: np.ndarray


def compiler():
    found = gcc(BOARD)
    if found is None:
        raise SystemExit("This benchmark needs arm-none-eabi-gcc and newlib.")
    return replace(found, libraries=("-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", "-lm"))


def measure(files, function, rows, include=None):
    """The fewest instructions and the least flash of -O2 and -Os."""
    builds = [_build(compiler().title, level, files, function, rows, include) for level in ("-O2", "-Os")]
    return replace(
        min(builds, key=lambda build: build.instructions), flash=min(build.flash for build in builds)
    )


@cache.cache
def _build(compiler_title, level, files, function, rows, include):
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            Path(scratch, name).write_bytes(content)
        image = Path(scratch, "image.elf")
        flags = [level, "-w", "-DNDEBUG", *(["-I", include] if include else [])]
        compiler().link_bare([*flags, *Path(scratch).glob("*.c")], function, image)
        chip = Chip(image, BOARD.core)
    rows_at, outputs_at = chip.buffer(rows.tobytes()), chip.buffer(bytes(4 * len(rows)))
    counts = chip.profile(
        function, [(rows_at + i * rows[0].nbytes, outputs_at + 4 * i) for i in range(len(rows))]
    )
    outputs = np.frombuffer(chip.read(outputs_at, 4 * len(rows)), "<f4")
    mean = float(np.mean([count.instructions for count in counts]))
    return Result(mean, chip.flash_bytes, chip.stack_bytes, chip.static_ram_bytes, outputs)
