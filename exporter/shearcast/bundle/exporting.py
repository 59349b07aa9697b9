"""Generate a bundle, check it, and only then deliver it."""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shearcast import report
from shearcast.backends.artifact import Options
from shearcast.backends.formats import DEFAULT_FORMATS, FORMATS, Format
from shearcast.backends.text import identifiers
from shearcast.bundle import record
from shearcast.bundle.publishing import publish, require_folder, write_tree
from shearcast.conformance.harness import Harness
from shearcast.conformance.verdict import Check, Outcome, Verdict
from shearcast.errors import DisagreementError, ShearcastError, UnsupportedError
from shearcast.files import PathLike
from shearcast.model import Model, file
from shearcast.progress import Progress, silent

if TYPE_CHECKING:
    from shearcast.training.result import Training

_OFFER_GROWTH = 1.8
# As a file's name these would hide a standard header or module, or are devices on Windows.
_TAKEN_NAMES = sys.stdlib_module_names | {
    *("assert", "complex", "ctype", "features", "float", "inttypes", "limits", "stdbool", "stddef", "stdint"),
    *("stdio", "stdlib", "arduino", "aux", "con", "nul", "prn"),
    *(f"{port}{number}" for port in ("com", "lpt") for number in range(10)),
}


@np.errstate(all="ignore")  # probes overflow on purpose, and some libraries make numpy raise
def export(
    model: Model,
    folder: PathLike,
    *,
    name: str | None = None,
    targets: Sequence[str] = DEFAULT_FORMATS,
    verify: bool = True,
    training: "Training | None" = None,
    command: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Verdict:
    """Write the model, its artifacts, conformance.json and report.html into `folder`.

    `settings` are the fields of Options: board, optimize, flash, rows and onnx_input. If an artifact
    disagrees with the original this raises DisagreementError, and the folder is left as it was.
    `training` and `command` only add to the report.
    """
    if not isinstance(model, Model):
        raise ShearcastError(
            f"export takes a Model, not a {type(model).__name__}: call shearcast.convert first."
        )
    folder = Path(folder)
    formats = plan(folder, targets, **settings)
    name = name or model.provenance.get("name")
    wanted = name or (model.outputs[0].name if len(model.outputs) == 1 else "model")
    options = Options(name=identifiers([wanted], _TAKEN_NAMES)[0], **settings)
    harness = Harness(model) if verify else None
    files = {record.MODEL: file.dumps(model)}
    checks = []
    for format_ in formats:
        progress(f"Writing {'and running ' if harness else ''}the {format_.title}", None)
        check, made = _make(format_, model, options, harness)
        checks.append(check)
        files |= made
    if all(check.outcome is Outcome.NOT_WRITTEN for check in checks):
        raise UnsupportedError(" ".join(check.detail for check in checks))

    reference, coverage = (harness.reference, harness.split_coverage) if harness else ("nothing", None)
    verdict = Verdict(options, model.fingerprint, reference, coverage, tuple(checks))
    if failures := verdict.failures():
        raise DisagreementError("\n".join([*failures, f"Nothing was written to {folder}."]))
    progress("Writing the report", None)
    shown = replace(model, provenance=model.provenance | {"command": command}) if command else model
    files[record.REPORT] = report.render(shown, verdict, training)
    files[record.RECORD] = record.dumps(verdict, files)
    notes = publish(folder, files)
    if name and name != options.name:
        notes.append(
            f"The name {name!r} cannot name a C function or a Python module, so it is {options.name}."
        )
    return replace(verdict, notes=tuple(notes))


def plan(folder: Path, targets: Sequence[str], **settings: Any) -> list[Format]:
    """The formats asked for. Refuses a bad request, so a caller can ask before it trains."""
    require_folder(folder)
    Options(**settings)
    names = [targets] if isinstance(targets, str) else list(dict.fromkeys(targets))
    unknown = [name for name in names if name not in FORMATS]
    if unknown or not names:
        problem = f"There is no format {unknown[0]!r}" if unknown else "No format was named"
        raise ShearcastError(f"{problem}. Choose from {', '.join(FORMATS)}.")
    return [FORMATS[name] for name in names]


def _make(
    format_: Format, model: Model, options: Options, harness: Harness | None
) -> tuple[Check, dict[str, bytes]]:
    """A back end can only estimate flash. So it is offered more until too much, then less until it fits."""
    main_file = format_.main_file(options)
    offered = round(options.flash_budget * _OFFER_GROWTH) if harness else options.flash_budget
    overshot = False
    while True:
        try:
            artifact = format_.generate(model, replace(options, flash=offered))
        except UnsupportedError as error:
            return Check(format_.name, main_file, Outcome.NOT_WRITTEN, str(error)), {}
        files = {f"{format_.name}/{path}": content for path, content in artifact.files.items()}
        check = _check(format_, files, options, harness)
        estimate = artifact.estimated_flash
        overshot |= not check.fits
        if artifact.held_back and not overshot and check.outcome is Outcome.PASSED:
            offered = round(offered * _OFFER_GROWTH)
        elif estimate and not check.fits:
            offered = max(1, int(0.98 * estimate * options.flash_budget / check.figures["flash_bytes"]))
        elif estimate and estimate > options.flash_budget and check.outcome is Outcome.NOT_CHECKED:
            offered = options.flash_budget
        else:
            return replace(check, notes=artifact.notes), files


def _check(format_: Format, files: dict[str, bytes], options: Options, harness: Harness | None) -> Check:
    if harness is None:
        file = format_.main_file(options)
        return Check(
            format_.name, file, Outcome.NOT_CHECKED, "Verification was off.", size_bytes=len(files[file])
        )
    try:
        with tempfile.TemporaryDirectory() as scratch:
            write_tree(Path(scratch), files)
            return harness.check(Path(scratch), format_.name, options)
    except OSError as error:
        raise ShearcastError(f"Cannot work in the temporary folder: {error.strerror}.") from error
