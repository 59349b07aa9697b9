"""The C compiler for a board: gcc if it is on PATH, else the ziglang wheel."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shearcast.boards import Board
from shearcast.conformance.runners import BrokenArtifact, CannotRunHere
from shearcast.files import data_folder

_SECONDS_TO_COMPILE = 900


@dataclass(frozen=True)
class Compiler:
    title: str
    command: tuple[str, ...]
    """With the board's flags."""
    libraries: tuple[str, ...] = ()
    """What a bare-metal link needs after the sources."""

    def run(self, *arguments: str | Path) -> None:
        try:
            done = subprocess.run(
                [*self.command, *arguments], capture_output=True, timeout=_SECONDS_TO_COMPILE, check=False
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CannotRunHere(f"{self.title} did not finish: {error}") from error
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines()
            causes = [line for line in lines if "error" in line or "undefined" in line] or lines
            raise BrokenArtifact(f"{self.title} cannot build it: {' '.join(causes[:2])}")

    def link_bare(self, arguments: Sequence[str | Path], entry: str, image: Path) -> None:
        """An image for the emulator that holds only what `entry` reaches."""
        script = data_folder("targets") / "harness" / "cortex-m.ld"
        sections = ["-ffreestanding", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
        self.run(*sections, "-T", script, f"-Wl,-e,{entry}", *arguments, *self.libraries, "-o", image)


def gcc(board: Board) -> Compiler | None:
    name = "arm-none-eabi-gcc" if board.core else "gcc"
    if (path := shutil.which(name)) is None:
        return None
    version = subprocess.run([path, "-dumpversion"], capture_output=True, text=True, check=False).stdout
    return Compiler(f"{name} {version.strip()}", (path, *board.gcc_flags), ("-nostdlib", "-lgcc"))


def zig(board: Board) -> Compiler | None:
    if importlib.util.find_spec("ziglang") is None:
        return None
    command = (sys.executable, "-m", "ziglang", "cc", *board.zig_flags)
    bare = ("-fomit-frame-pointer", "-fno-unwind-tables", "-fno-sanitize=undefined", "-g")
    return Compiler(f"zig cc {importlib.metadata.version('ziglang')}", command, bare)


def find_compiler(board: Board) -> Compiler:
    compiler = gcc(board) or zig(board)
    if compiler is None:
        wanted = "arm-none-eabi-gcc" if board.core else "gcc"
        raise CannotRunHere(f"No C compiler was found. Put {wanted} on PATH, or run: pip install ziglang")
    return compiler
