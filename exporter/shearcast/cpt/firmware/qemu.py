"""The firmware's image booted in QEMU, with its serial port on a pair of pipes."""

import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shearcast.conformance.runners import BrokenArtifact, CannotRunHere
from shearcast.model import Array

PROGRAM = "qemu-system-arm"
MACHINE = "stm32vldiscovery"
_SECONDS_TO_ANSWER = 30
_CHARACTERS_A_SECOND = 1000  # the slowest that a sound run is expected to be


class Terminal:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        # QEMU drops what arrives before the firmware has switched the port on, so wait for it to speak.
        self.banner = self._exchange(b"")

    def send(self, command: str) -> list[str]:
        """The lines of the answer, without the closing "ready"."""
        return self._exchange(f"{command}\n".encode())

    def replay(self, samples: Array) -> list[str]:
        """Measure a recorded penetration: rows of steps and the two channels' counts."""
        return self.send("\n".join(["measure", *(",".join(map(str, row)) for row in samples.tolist()), "."]))

    def _exchange(self, typed: bytes) -> list[str]:
        process = self._process
        lines: list[str] = []
        assert process.stdin
        assert process.stdout
        timer = threading.Timer(_SECONDS_TO_ANSWER + len(typed) / _CHARACTERS_A_SECOND, process.kill)
        timer.start()
        try:
            with suppress(OSError):  # if QEMU has gone, what it last said tells more
                process.stdin.write(typed)
                process.stdin.flush()
            for line in process.stdout:
                if (text := line.decode(errors="replace").strip()) == "ready":
                    return lines
                lines.append(text)
        finally:
            timer.cancel()
        raise BrokenArtifact(f"It reset or stopped answering in QEMU. {' '.join(lines[-3:])}".strip())


@contextmanager
def boot(image: Path) -> Iterator[Terminal]:
    if (program := shutil.which(PROGRAM)) is None:
        raise CannotRunHere(f"{PROGRAM} is not on PATH, so the firmware was not booted.")
    command = [program, "-M", MACHINE, "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio"]
    process = subprocess.Popen(
        [*command, "-kernel", image], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    try:
        yield Terminal(process)
    finally:
        process.kill()
        with suppress(OSError):
            process.communicate()
