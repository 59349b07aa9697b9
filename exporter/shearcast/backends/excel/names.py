"""The defined names, status wording and entries that scripts, and the conformance runner, rely on."""

import numpy as np

from shearcast.model import Input

INPUTS, OUTPUTS, BOUNDS, STATUS = "inputs", "outputs", "bounds", "status"
"""The Table sheet: a row per sample. `bounds` has a lower and an upper column per output with an interval."""
SAMPLE = "sample_"
"""Before each of those names, the same cells of the Sample sheet: a row per input or output."""
ENTRIES, WORKING = "working_entries", "working_steps"
"""The Working sheet: the cells that fetch each sample, and all that is calculated from them."""
RULES_INTACT = "rules_intact"

IN_RANGE = "OK"
OUTSIDE = "Outside the training range: "
REFUSED = "No prediction: "
PASS, FAIL = "PASS", "FAIL"


def as_typed(column: Input, value: float) -> str | float | None:
    """What stands in a cell for a value of a row of numbers: itself, its label, or nothing."""
    if np.isnan(value) or (
        column.categories and column.allow_missing and column.is_sentinel(np.array(value))
    ):
        return None
    if not column.categories:
        return value
    return next((label for label, code in column.categories.items() if code == value), f"(code {value:g})")
