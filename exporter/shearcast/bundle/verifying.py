"""Check a delivered bundle again, from its own files alone."""

from pathlib import Path

import numpy as np

from shearcast.backends.formats import FORMATS
from shearcast.bundle import record
from shearcast.conformance.harness import Harness
from shearcast.conformance.verdict import Verdict
from shearcast.files import PathLike
from shearcast.model import load
from shearcast.progress import Progress, silent


@np.errstate(all="ignore")
def verify(folder: PathLike, *, progress: Progress = silent) -> Verdict:
    """Run each artifact in `folder` on the stored probes. Changes nothing in the folder."""
    folder = Path(folder)
    bundle = record.read(folder)
    model = load(folder / record.MODEL)
    harness = Harness(model)
    checks = []
    for name in bundle.formats:
        progress(f"Running the {FORMATS[name].title}", None)
        checks.append(harness.check(folder, name, bundle.options))
    return Verdict(
        bundle.options, model.fingerprint, harness.reference, harness.split_coverage, tuple(checks)
    )
