"""What a run says about itself: the card that stays in the model, and the notes that do not."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shearcast.model import Accuracy, Array
from shearcast.training.evidence import LEAST_R2
from shearcast.training.metrics import r2
from shearcast.training.plan import Plan
from shearcast.training.recipes.forest import MOST_ROWS_A_TREE, Forest
from shearcast.training.result import OutputTraining
from shearcast.training.scaling import far_out
from shearcast.training.selection import MOST_SEARCH_ROWS, Selected
from shearcast.training.settings import Settings

_NOTABLE_R2 = 0.1


def provenance(
    outputs: list[OutputTraining], selected: list[Selected], settings: Settings, rows: int
) -> dict[str, Any]:
    """It says nothing of the rows, the sites, the file or the machine."""
    cards, phrases = {}, []
    for output, choice in zip(outputs, selected, strict=True):
        fitted = f"all {rows:,} rows" if choice.rows == rows else f"a random {choice.rows:,} of {rows:,} rows"
        form = "" if output.form == "plain" else f" ({output.form})"
        subject = f"{output.heading} from " if len(outputs) > 1 else ""
        phrases.append(f"{subject}{choice.candidate.recipe.title}{form}, refitted on {fitted} after testing")
        cards[output.heading] = {
            "recipe": output.recipe,
            "form": output.form,
            "settings": output.chosen,
            "refitted_on": fitted,
            "held_out": output.metrics | {"interval_coverage": output.coverage},
        }
    run = {"effort": settings.effort, "seed": settings.seed, "rows": rows, "flash": settings.flash}
    optional = {"name": settings.name, "cautions": list(settings.cautions)}
    given = {key: value for key, value in optional.items() if value}
    return {"description": "; ".join(phrases), "training": run | {"outputs": cards}} | given


def selection_notes(plan: Plan, choice: Selected, rows: int) -> Iterator[str]:
    recipe, heading = choice.candidate.recipe, plan.heading
    if rows > MOST_SEARCH_ROWS:
        yield f"Settings were chosen on a random {MOST_SEARCH_ROWS:,} of the {rows:,} rows, to save time."
    if choice.rows < rows:
        yield f"{recipe.name} would be slow on all rows, so {heading} was fitted to a random {choice.rows:,}."
    if isinstance(recipe, Forest) and rows > MOST_ROWS_A_TREE:
        yield f"Each tree for {heading} was grown on its own random {MOST_ROWS_A_TREE:,} rows."
    if choice.too_large:
        names = ", ".join(choice.too_large)
        yield f"Left out {names} for {heading}: too large for {plan.flash:,} bytes of flash."
    if recipe.name == "plsr" and any(entry.rmse < choice.leaderboard[0].rmse for entry in choice.leaderboard):
        yield f"For {heading}, the log-log line was taken: the leader's margin over it is within the noise."


def accuracy_notes(heading: str, accuracy: Accuracy, X: Array, y: Array, predicted: Array) -> Iterator[str]:
    if not accuracy.has_skill and accuracy.r2 >= LEAST_R2:
        yield f"The R2 of {accuracy.r2:.2f} for {heading} rests on too few sites or rows to count as skill."
    usual = ~far_out(np.column_stack([X, y])).any(axis=1)
    if usual.any() and (without := float(r2(y[usual], predicted[usual]))) > accuracy.r2 + _NOTABLE_R2:
        yield (
            f"Rows with far-out values ({np.count_nonzero(~usual)} of {len(y)}) pull R2 for {heading} down: "
            f"on the others it is {without:.2f}. If they are mistakes, mend them and train again."
        )
