"""Compile the delivered C for its board and run it: on an emulated Cortex-M, or on the host."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shearcast.backends.artifact import Options
from shearcast.boards import Board, board
from shearcast.conformance.chip import emulator
from shearcast.conformance.chip.compiler import Compiler, find_compiler
from shearcast.conformance.runners import BrokenArtifact, Run
from shearcast.files import data_folder
from shearcast.model import Array, Model, Status

_SECONDS_TO_RUN = 600
_PROFILED_ROWS = 60
_PROFILED_INSTRUCTIONS = 3_000_000  # counting is slow, so a slow model gets fewer rows


def run(folder: Path, options: Options, model: Model, rows: Array) -> Run:
    compiler = find_compiler(board(options.board))
    header = folder / f"{options.name}.h"
    is_small = (
        header.is_file() and f"#define {options.name.upper()}_SMALL_FORM".encode() in header.read_bytes()
    )
    return run_with(compiler, ["-Os" if is_small else "-O2"], folder, options, model, rows)


def run_with(
    compiler: Compiler, flags: Sequence[str], folder: Path, options: Options, model: Model, rows: Array
) -> Run:
    target, name, width = board(options.board), options.name, len(model.outputs)
    has_interval = any(output.interval for output in model.outputs)
    macros = {
        "HEADER": f'"{name}.h"',
        "PREDICT": f"{name}_predict",
        "INPUTS": rows.shape[1],
        "OUTPUTS": width,
    }
    macros |= {"INTERVAL": f"{name}_interval"} if has_interval else {}
    arguments: list[str | Path] = ["-std=c99", *flags, *(f"-D{key}={value}" for key, value in macros.items())]
    arguments += ["-iquote", folder, folder / f"{name}.c", data_folder("targets") / "harness" / "driver.c"]
    layout = np.dtype([("values", "<f4", (3, width)), ("status", "<i4")])
    inputs = np.ascontiguousarray(rows, dtype="<f4")

    engine, figures = f"{compiler.title} {' '.join(flags)}", {}
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "program.exe")
        if target.core:
            compiler.link_bare(arguments, "run_rows", program)
            chip = emulator.Chip(program, target.core)
            rows_at, results_at = (
                chip.buffer(inputs.tobytes()),
                chip.buffer(bytes(len(rows) * layout.itemsize)),
            )
            chip.call("run_rows", rows_at, results_at, len(rows), seconds=_SECONDS_TO_RUN)
            results = np.frombuffer(chip.read(results_at, len(rows) * layout.itemsize), layout)
            engine += f", emulated {target.core} in {emulator.VERSION}"
            calls = [(rows_at + row * inputs[0].nbytes, results_at) for row in range(len(rows))]
            figures = _measure(chip, f"{name}_predict", calls, results["status"], target)
            figures["flash_budget"] = options.flash_budget
        else:
            compiler.run("-DHOSTED", *arguments, "-o", program)
            results = np.frombuffer(_run_on_host(program, inputs.tobytes()), layout)
            engine += ", on this computer"
    with np.errstate(invalid="ignore"):
        values, lower, upper = results["values"].astype(float).transpose(1, 0, 2)
    return Run(engine, values, results["status"], (lower, upper) if has_interval else None, figures)


def _run_on_host(program: Path, rows: bytes) -> bytes:
    rows_file, results_file = program.with_name("rows"), program.with_name("results")
    rows_file.write_bytes(rows)
    try:
        subprocess.run(
            [program, rows_file, results_file], capture_output=True, timeout=_SECONDS_TO_RUN, check=True
        )
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        raise BrokenArtifact(f"It crashed or did not finish. {said[:300]}") from error
    return results_file.read_bytes()


def _measure(
    chip: emulator.Chip, function: str, calls: list[tuple[int, int]], status: Array, target: Board
) -> dict[str, float]:
    """The mean is over the first rows in range, which look like a laboratory's; the worst, over all kinds."""
    in_range = np.flatnonzero(status == Status.OK)
    first = chip.profile(function, [calls[0]])[0]
    count = int(np.clip(_PROFILED_INSTRUCTIONS // first.instructions // 2, 2, _PROFILED_ROWS))
    typical = chip.profile(function, [calls[row] for row in in_range[:count]]) or [first]
    others = chip.profile(function, [calls[row] for row in np.linspace(0, len(calls) - 1, count, dtype=int)])
    figures = {
        "flash_bytes": chip.flash_bytes,
        "static_ram_bytes": chip.static_ram_bytes,
        "stack_bytes": chip.stack_bytes,
        "instructions_mean": round(float(np.mean([call.instructions for call in typical])), 1),
        "instructions_worst": max(call.instructions for call in typical + others),
    }
    if target.core == "cortex-m3":
        cycles = float(np.mean([call.cycles for call in typical]))
        figures["estimated_microseconds"] = round(cycles / target.clock_hz * 1e6, 1)
    return figures
