"""Write a firmware project, check it, and only then deliver it.

The folder is a bundle of the model's C with the firmware around it, so `shearcast verify` reads it too.
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from shearcast import bundle
from shearcast.boards import board
from shearcast.bundle import record
from shearcast.bundle.publishing import publish, require_folder, write_tree
from shearcast.conformance.chip.compiler import find_compiler
from shearcast.conformance.runners import BrokenArtifact, CannotRunHere
from shearcast.conformance.verdict import Check, Outcome, Verdict
from shearcast.cpt.device import Device, load_device
from shearcast.cpt.firmware import chain_check, qemu, replay, sources
from shearcast.cpt.firmware.linking import Image, link
from shearcast.cpt.logs import Log
from shearcast.cpt.quantities import FORCES, Quantity
from shearcast.cpt.sites import measure_logs
from shearcast.errors import DisagreementError, ShearcastError, UnsupportedError
from shearcast.files import PathLike
from shearcast.model import Model, load
from shearcast.progress import Progress, silent

IMAGE = "replay.bin"
CHECKS = "firmware.json"
_MOST_REPEATS = 9  # as in cpt_site.h
_FLASH_FOR_MODEL = 52 * 1024  # the rest of the firmware takes under 12 of the chip's 64 KiB


class NotCheckedError(ShearcastError):
    """This machine lacks the compiler or QEMU."""

    exit_code = 3


class Project:
    """A project's folder, and the checks of its files as they now are."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        if not (folder / sources.DEVICE_HEADER).is_file():
            raise ShearcastError(
                f"{folder} is not a firmware project. Write one with shearcast cpt firmware."
            )
        self.folder, self._scratch = folder, scratch
        self.model, self.device = load(folder / record.MODEL), load_device(folder / sources.DEVICE_FILE)
        self.image: Image | None = None

    def check(self, verdict: Verdict, progress: Progress) -> Verdict:
        """The verdict on the model's C, with the firmware's checks added."""
        progress("Running the signal chain", None)
        chain = _attempt("chain", chain_check.FILE, self._check_chain)
        progress("Linking the firmware and booting it in QEMU", None)
        firmware = _attempt("firmware", IMAGE, self._check_firmware)
        if image := self.image:
            figures = {
                "image_bytes": len(image.flash),
                "ram_bytes": image.ram_bytes,
                "stack_room": image.stack_bytes,
            }
            firmware = replace(firmware, figures=dict(figures))
        return replace(verdict, checks=(*verdict.checks, chain, firmware))

    @contextmanager
    def running(self) -> Iterator[qemu.Terminal]:
        self.image = link(self.folder, find_compiler(board(sources.BOARD)), self._scratch / "replay.elf")
        write_tree(self._scratch, {IMAGE: self.image.flash})
        with qemu.boot(self._scratch / IMAGE) as terminal:
            if "self-test passed" not in terminal.banner:
                raise BrokenArtifact(f"At boot it says: {'; '.join(terminal.banner)}.")
            yield terminal

    def _check_chain(self) -> Check:
        return chain_check.check_chain(
            self.folder, self.device, find_compiler(board(sources.BOARD)), self._scratch
        )

    def _check_firmware(self) -> Check:
        visits = list(replay.probe_visits(self.model, self.device))
        with self.running() as terminal:
            worst = max(
                replay.replay(terminal, visit, self.model, self.device).counts_apart for visit in visits
            )
        penetrations = sum(len(visit.logs) for visit in visits)
        engine = f"QEMU's {qemu.MACHINE}"
        return Check("firmware", IMAGE, Outcome.PASSED, engine=engine, rows=penetrations, worst_error=worst)


def write_project(model: Model, device: Device, folder: PathLike, progress: Progress = silent) -> Verdict:
    """If anything disagrees with the host this raises DisagreementError, and `folder` is left as it was."""
    folder = Path(folder)
    require_folder(folder)
    if (folder / record.RECORD).exists() and not (folder / CHECKS).exists():
        raise ShearcastError(
            f"{folder} holds a bundle, which the firmware would replace. Name another folder."
        )
    files = sources.project_files(model, device)
    with _scratch() as scratch:
        draft = scratch / "project"
        exported = bundle.export(
            model,
            draft,
            name=sources.MODEL_NAME,
            targets=["c"],
            progress=progress,
            board=sources.BOARD,
            optimize="size",  # it predicts once in several minutes
            flash=_FLASH_FOR_MODEL,
        )
        if not exported.fits:
            raise UnsupportedError(
                f"The model's C takes {exported.checks[0].figures['flash_bytes']:,.0f} bytes of flash, and "
                f"there is room for {_FLASH_FOR_MODEL:,}. Train a smaller one: shearcast train --flash 48k."
            )
        files |= {name: (draft / name).read_bytes() for name in record.read(draft).hashes}
        write_tree(draft, files)
        project = Project(draft, scratch)
        verdict = project.check(exported, progress)
    if failures := verdict.failures():
        raise DisagreementError("\n".join([*failures, f"Nothing was written to {folder}."]))
    files |= {IMAGE: project.image.flash} if project.image else {}
    files[CHECKS] = (json.dumps([asdict(check) for check in verdict.checks], indent=1) + "\n").encode()
    files[record.RECORD] = record.dumps(exported, files)
    return replace(verdict, notes=tuple(publish(folder, files)))


def replay_logs(
    folder: PathLike, paths: Sequence[Path], typed: dict[Quantity, float], unit: str | None = None
) -> replay.Replayed:
    """Boot the project's firmware, and give it these logs as the penetrations of one site."""
    if len(paths) > _MOST_REPEATS:
        raise ShearcastError(f"Replay takes the logs of one site, at most {_MOST_REPEATS}, not {len(paths)}.")
    with _open_project(folder) as project:
        model, device = project.model, project.device
        if lacking := [q for q in sources.input_places(model) if q not in (*FORCES, *typed)]:
            options = " and ".join(f"--{replay.COMMANDS[quantity]}" for quantity in lacking)
            raise ShearcastError(f"The model needs the oven's results for the site: give {options}.")
        logs: list[Log] = []
        measure_logs(paths, device, [], unit, logs.append)  # a log that the host refuses is not played
        visit = replay.Visit(logs, typed)
        try:
            with project.running() as terminal:
                return replay.replay(terminal, visit, model, device)
        except replay.NoResult as error:
            raise ShearcastError(str(error)) from error
        except BrokenArtifact as error:
            raise DisagreementError(f"{IMAGE}: {error}") from error
        except CannotRunHere as error:
            raise NotCheckedError(str(error)) from error


def verify_project(folder: PathLike, progress: Progress = silent) -> Verdict:
    """Build and run the project's sources again. Changes nothing in the folder."""
    with _open_project(folder) as project:
        verdict = project.check(bundle.verify(folder, progress=progress), progress)
    notes, delivered = [], project.folder / IMAGE
    if (project.folder / sources.DEVICE_HEADER).read_bytes() != sources.device_header(project.device):
        notes.append(
            f"{sources.DEVICE_HEADER} is not what {sources.DEVICE_FILE} now gives. The firmware follows the "
            "header: to change a constant, write the project again."
        )
    if project.image and delivered.is_file() and delivered.read_bytes() != project.image.flash:
        notes.append(f"The {IMAGE} that was checked is a new build. The one in {folder} differs from it.")
    return replace(verdict, notes=tuple(notes))


@contextmanager
def _open_project(folder: PathLike) -> Iterator[Project]:
    with _scratch() as scratch:
        yield Project(Path(folder), scratch)


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
    except OSError as error:
        raise ShearcastError(f"Cannot work in the temporary folder: {error.strerror}.") from error


def _attempt(kind: str, file: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except CannotRunHere as error:
        return Check(kind, file, Outcome.NOT_CHECKED, str(error))
    except BrokenArtifact as error:
        return Check(kind, file, Outcome.FAILED, str(error))
