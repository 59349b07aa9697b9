"""The penetrometer: the host's time for logs, and the size and speed of the firmware. All data is synthetic.

python benchmarks/cpt.py
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from shearcast import load
from shearcast.boards import board
from shearcast.conformance.chip.compiler import gcc, zig
from shearcast.cpt.device import load_device
from shearcast.cpt.firmware.chain_check import check_chain
from shearcast.cpt.firmware.linking import link
from shearcast.cpt.firmware.project import write_project
from shearcast.tables import write_csv

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "cpt"))
import make_data

SHEARCAST = ["-m", "shearcast"]
# What one would write without shearcast. It checks nothing.
PANDAS = """
import sys, pathlib, pandas as pd
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.csv")):
    log = pd.read_csv(path)
    print(*log.iloc[:, 1:].rolling(20, center=True).median()[(log.steps / 320).between(100, 120)].max())
"""


def run(folder, *arguments):
    """Wall and CPU seconds of a Python process. Windows reports no CPU time for children."""
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - wall, sum(os.times()[2:4]) - cpu


def host(folder):
    rng, steps = np.random.default_rng(0), np.linspace(0, 48000, 1_000_000).astype(int)
    volts = (0.2 + steps / 96000 + rng.normal(0, 0.01, (2, len(steps)))).round(4)
    write_csv(folder / "long" / "log.csv", {"steps": steps, "load_cell_V": volts[0], "film_V": volts[1]})
    print("| Logs | `cpt features`, wall (CPU) | pandas script, wall (CPU) |\n|---|---|---|")
    for title, logs in [("One of 1,000,000 samples", "long"), ("249 of 1,201 samples", "logs")]:
        commands = [[*SHEARCAST, "cpt", "features", logs, "--device", "device.toml"], ["-c", PANDAS, logs]]
        times = [min(run(folder, *command) for _ in range(3)) for command in commands]
        print(f"| {title} |", *(f"{wall:.2f} s ({cpu:.2f} s) |" for wall, cpu in times))


def chip(folder):
    for command in [
        "cpt features logs --device device.toml --lab lab.csv --shear shear.csv -o sites.csv",
        "train sites.csv --target cohesion --target friction_angle --recipe cohesion=bpnn"
        " --recipe friction_angle=svr -o model.json",
    ]:
        run(folder, *SHEARCAST, *command.split())
    device, project = load_device(folder / "device.toml"), folder / "firmware"
    write_project(load(folder / "model.json"), device, project)
    print("\n| Compiler | Chain state | Instructions a sample pair, mean (worst) | Flash | RAM with stack |")
    print("|---|---|---|---|---|")
    for compiler in filter(None, [gcc(board("stm32f103c8")), zig(board("stm32f103c8"))]):
        chain = check_chain(project, device, compiler, folder).figures
        image = link(project, compiler, folder / "replay.elf")
        print(
            f"| {compiler.title} | {chain['state_bytes']} B | {chain['instructions_mean']:.0f} "
            f"({chain['instructions_worst']}) | {len(image.flash):,} B | {image.ram_bytes:,} B |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with redirect_stdout(io.StringIO()):
            make_data.main(Path(scratch))
        run(scratch, *SHEARCAST, "cpt", "calibrate", "loads.csv", "--pitch", "5", "--steps-per-turn", "1600")
        host(Path(scratch))
        chip(Path(scratch))
