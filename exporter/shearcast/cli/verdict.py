"""The closing table of build, export and verify."""

from shearcast.boards import board
from shearcast.cli.console import remark, say, show_table
from shearcast.conformance.verdict import Check, Verdict
from shearcast.model import TOLERANCE


def show_verdict(verdict: Verdict, folder: str) -> None:
    show_table(["Artifact", "Result", "Rows", "Worst error", "Size"], map(_row, verdict.checks))
    say()
    for check in verdict.checks:
        if "flash_bytes" in check.figures:
            say(_chip_line(check, board(verdict.options.board).title))
        for note in check.notes:
            remark(f"{check.file}: {note}")
        if check.detail:
            remark(f"{check.file} {check.outcome}. {check.detail}")
        if not check.fits:
            remark(_does_not_fit(check, verdict))
    for note in verdict.notes:
        remark(note)
    if verdict.split_coverage is not None and verdict.split_coverage < 0.995:
        remark(f"The probes sit on {verdict.split_coverage:.0%} of the edges of this forest's splits.")
    if verdict.passed:
        say(
            f"Every artifact in {folder} agrees with the original to {TOLERANCE:g} on every probe.",
            "bold green",
        )


def _row(check: Check) -> list[str]:
    measured = [f"{check.rows:,}", f"{check.worst_error:.1e}"] if check.rows else ["", ""]
    return [check.file, check.outcome, *measured, _size(check.size_bytes) if check.size_bytes else ""]


def _size(count: float) -> str:
    return f"{count:,.0f} B" if count < 2048 else f"{count / 1024:,.1f} KiB"


def _chip_line(check: Check, title: str) -> str:
    figures = check.figures
    line = (
        f"C on an emulated {title}: {_size(figures['flash_bytes'])} of flash "
        f"(budget {_size(figures['flash_budget'])}), {_size(figures['stack_bytes'])} of stack, "
        f"{figures['instructions_mean']:,.0f} instructions a prediction "
        f"({figures['instructions_worst']:,.0f} at worst)"
    )
    time = figures.get("estimated_microseconds")
    return f"{line}, an estimated {time:,.1f} microseconds." if time else f"{line}."


def _does_not_fit(check: Check, verdict: Verdict) -> str:
    needs, budget = (_size(check.figures[name]) for name in ("flash_bytes", "flash_budget"))
    if verdict.options.optimize == "speed":
        return (
            f"The C DOES NOT FIT: it needs {needs}, over the budget of {budget}. Leave out --optimize speed."
        )
    return (
        f"The C DOES NOT FIT: its smallest form needs {needs}, over the budget of {budget}. "
        "The model was not shrunk. Train a smaller one (shearcast train --flash), "
        "or choose another --board or --flash."
    )
