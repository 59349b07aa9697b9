"""Fills the report's template."""

from typing import TYPE_CHECKING

from shearcast.backends import text
from shearcast.conformance.verdict import Verdict
from shearcast.model import TOLERANCE, Model
from shearcast.report.answers import answers

if TYPE_CHECKING:
    from shearcast.training.result import Training


def render(model: Model, verdict: Verdict, training: "Training | None" = None) -> bytes:
    """Without `training`, as for a converted or loaded model, the page shows no data points."""
    page = text.render(
        "report/report.html.j2",
        model=model,
        verdict=verdict,
        answers=answers(model, verdict),
        cautions=text.cautions(model),
        describe_input=text.describe_input,
        tolerance=TOLERANCE,
    )
    return page.encode()
