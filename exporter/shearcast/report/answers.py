"""The four questions at the top of the report, each answered in a few words."""

from dataclasses import dataclass
from typing import Literal

from shearcast import boards
from shearcast.conformance.verdict import Outcome, Verdict
from shearcast.model import TOLERANCE, Model, Output

Tone = Literal["good", "caution", "bad", "plain"]
_WORST_FIRST: tuple[Tone, ...] = ("bad", "caution", "plain", "good")


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    tone: Tone
    details: list[str]


def answers(model: Model, verdict: Verdict) -> list[Answer]:
    return [_quality(model), _validity(model), _agreement(verdict), _fit(verdict)]


def _quality(model: Model) -> Answer:
    grades = [_grade(output) for output in model.outputs]
    tone = min((tone for _, tone in grades), key=_WORST_FIRST.index)
    words = [word for word, _ in grades]
    named = "; ".join(
        f"{output.name}: {word.lower()}" for output, word in zip(model.outputs, words, strict=True)
    )
    details = [_accuracy(output) for output in model.outputs if output.accuracy]
    details = details or ["It was converted, not trained here, so no rows were held out to measure it."]
    details += [describe_interval(output) for output in model.outputs if output.interval]
    return Answer("Is the model any good?", words[0] if len(set(words)) == 1 else named, tone, details)


def _grade(output: Output) -> tuple[str, Tone]:
    accuracy = output.accuracy
    if accuracy is None:
        return "Not measured", "plain"
    if not accuracy.has_skill:
        return "No skill", "bad"
    if accuracy.r2 < 0.5:
        return "Weak", "caution"
    return ("Moderate", "caution") if accuracy.r2 < 0.75 else ("Good", "good")


def rounded(value: float) -> str:
    """Three digits, and never an exponent for a large number."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def describe_interval(output: Output) -> str:
    interval = output.interval
    assert interval is not None
    lower, upper = (
        "the prediction"
        + (f" × {gain:.2f}" if gain != 1 else "")
        + (
            f" {'−' if offset < 0 else '+'}\N{NO-BREAK SPACE}{rounded(abs(offset))} {output.unit}".rstrip()
            if offset
            else ""
        )
        for _, gain, offset in interval.ends
    )
    return f"The {100 * interval.level:g} % interval of {output.name} runs from {lower} to {upper}."


def _accuracy(output: Output) -> str:
    accuracy, unit = output.accuracy, f" {output.unit}".rstrip()
    assert accuracy is not None
    return (
        f"On held-out rows, {output.name} has R² {accuracy.r2:.2f} and RMSE {rounded(accuracy.rmse)}{unit}. "
        f"Predicting the mean gives {rounded(accuracy.baseline_rmse)}{unit}."
    )


def _validity(model: Model) -> Answer:
    question = "Where may it be used?"
    unskilled = [output.name for output in model.outputs if output.accuracy and not output.accuracy.has_skill]
    if len(unskilled) == len(model.outputs):
        return Answer(
            question, "Not for design", "bad", ["It predicts no better than the mean, in any range."]
        )
    details = [
        "Each input must lie in its range in the table below, on material like that it was trained on."
    ]
    details += [f"Do not design with its {name}." for name in unskilled]
    if model.provenance.get("cautions"):
        return Answer(question, "Read the cautions first", "caution", details)
    return Answer(question, "Inside the training ranges", "caution" if unskilled else "plain", details)


def _agreement(verdict: Verdict) -> Answer:
    question, checks = "Did every artifact agree?", verdict.checks
    if verdict.passed:
        worst = max(check.worst_error for check in checks)
        detail = f"The worst relative error on any probe row was {worst:.1e}; the limit is {TOLERANCE:.0e}."
        return Answer(question, "Yes" if len(checks) == 1 else f"Yes, all {len(checks)}", "good", [detail])
    details = [f"{check.file}: {check.outcome}." for check in checks if check.outcome is not Outcome.PASSED]
    if verdict.failures():
        return Answer(question, "No", "bad", details)
    passed = len(checks) - len(details)
    return Answer(
        question, f"{passed} of {len(checks)} checked" if passed else "Not checked", "caution", details
    )


def board_title(verdict: Verdict) -> str:
    return boards.board(verdict.options.board).title


def _fit(verdict: Verdict) -> Answer:
    question, board = "Does it fit the chip?", board_title(verdict)
    check = next((check for check in verdict.checks if check.format == "c"), None)
    if check is None:
        return Answer(question, "No C was asked for", "plain", [])
    if check.outcome is Outcome.NOT_WRITTEN:
        return Answer(question, "No C was written", "bad", [check.detail])
    if "flash_budget" not in check.figures:
        return Answer(
            question, "Not measured", "caution", [check.detail or f"The {board} has no flash budget."]
        )
    flash, budget = check.figures["flash_bytes"], check.figures["flash_budget"]
    detail = f"On the {board} it takes {flash:,.0f} bytes of flash, of a budget of {budget:,.0f}."
    return Answer(question, "Yes" if check.fits else "No", "good" if check.fits else "bad", [detail])
