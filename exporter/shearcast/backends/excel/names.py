"""The defined names and status wording that scripts, and the conformance runner, rely on."""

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
