"""Fills the report's template."""

import platform
from typing import TYPE_CHECKING

import numpy as np

from shearcast.backends import text
from shearcast.conformance.verdict import Verdict
from shearcast.model import TOLERANCE, Model
from shearcast.report.answers import answers, board_title, rounded

if TYPE_CHECKING:
    from shearcast.training.result import Training


def render(model: Model, verdict: Verdict, training: "Training | None" = None) -> bytes:
    """Without `training`, as for a converted or loaded model, the page shows no data points."""
    evidence = []
    if training is not None:
        from shearcast.report.evidence import gather  # loads scikit-learn and matplotlib

        evidence = gather(training)
    page = text.render(
        "report/report.html.j2",
        model=model,
        verdict=verdict,
        training=training,
        evidence=evidence,
        board=board_title(verdict),
        rounded=rounded,
        versions=_versions(model),
        answers=answers(model, verdict),
        cautions=text.cautions(model),
        describe_input=text.describe_input,
        tolerance=TOLERANCE,
    )
    return page.encode()


def _versions(model: Model) -> dict[str, str]:
    """Those of the libraries that fitted the model, as it records them, and those of this export."""
    fitted_by = model.provenance.get("libraries", {})
    return {"Python": platform.python_version(), "numpy": np.__version__} | fitted_by
