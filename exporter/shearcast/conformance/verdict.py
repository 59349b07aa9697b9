"""What was run, on what, with what result."""

from dataclasses import dataclass, field
from enum import StrEnum

from shearcast.backends.artifact import Options


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not checked"
    NOT_WRITTEN = "not written"  # the format cannot hold this model


@dataclass(frozen=True)
class Check:
    format: str
    file: str
    """The artifact's main file, relative to the bundle."""
    outcome: Outcome
    detail: str = ""
    """Why it did not pass. For a disagreement: the row and both values."""
    engine: str = ""
    rows: int = 0
    worst_error: float = 0.0
    """The largest |artifact - reference| / max(|reference|, the output's magnitude). The limit is 1e-5."""
    size_bytes: int = 0
    figures: dict[str, float] = field(default_factory=dict)
    """For the C on an emulated board: flash_bytes, flash_budget, stack_bytes, static_ram_bytes,
    instructions_mean, instructions_worst and, on a Cortex-M3, estimated_microseconds."""
    notes: tuple[str, ...] = ()

    @property
    def fits(self) -> bool:
        return self.figures.get("flash_bytes", 0) <= self.figures.get("flash_budget", 0)


@dataclass(frozen=True)
class Verdict:
    options: Options
    fingerprint: str
    reference: str
    """Whose answers the artifacts were compared with."""
    split_coverage: float | None
    """The share of the sides of tree splits that a probe sat on; None for a model without trees."""
    checks: tuple[Check, ...]
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return all(check.outcome is Outcome.PASSED for check in self.checks)

    @property
    def fits(self) -> bool:
        """Whether the C, if there is any and it was measured, is within its flash budget."""
        return all(check.fits for check in self.checks)

    @property
    def exit_code(self) -> int:
        outcomes = {check.outcome for check in self.checks}
        if Outcome.FAILED in outcomes:
            return 1
        if Outcome.NOT_WRITTEN in outcomes or (self.options.flash is not None and not self.fits):
            return 2
        return 3 if Outcome.NOT_CHECKED in outcomes else 0

    def failures(self) -> list[str]:
        return [f"{check.file}: {check.detail}" for check in self.checks if check.outcome is Outcome.FAILED]
