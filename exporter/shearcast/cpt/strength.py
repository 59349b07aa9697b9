"""Shear strength at a normal stress, from a model of cohesion and friction angle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shearcast.cpt.quantities import COHESION, FRICTION, MODEL_OUTPUTS, STRENGTH, Quantity, identify
from shearcast.errors import ShearcastError
from shearcast.model import Array, Model
from shearcast.tables import Table, predict_table

STEEPEST_ANGLE = 60
"""Degrees. A friction angle above this, or below zero, is no soil's and gives no strength."""


def shear_strength(cohesion: Any, angle: Any, normal_stress: Any) -> Array:
    """Mohr-Coulomb: c + sigma tan(phi), in kPa with phi in degrees."""
    is_soil = (angle >= 0) & (angle <= STEEPEST_ANGLE)
    return np.where(is_soil, cohesion + normal_stress * np.tan(np.radians(angle)), np.nan)


def output_places(model: Model) -> dict[Quantity, int]:
    places = identify(model.outputs, MODEL_OUTPUTS, "output")
    if len(places) < len(MODEL_OUTPUTS):
        have = ", ".join(output.heading for output in model.outputs)
        raise ShearcastError(
            f"The model must predict both {COHESION.heading} and {FRICTION.heading}, but predicts {have}."
        )
    return places


def strength_columns(
    model: Model, table: Table, normal_stresses: Sequence[float]
) -> tuple[list[tuple[str, Any]], list[str]]:
    """What `shearcast predict` gives, with the strength at each stress before the status; and its notes."""
    places = output_places(model)
    predicted = predict_table(model, table)
    *columns, status = predicted.columns
    cohesion, angle = (
        dict(columns)[f"{model.outputs[places[quantity]].name}_predicted"].to_numpy()
        for quantity in MODEL_OUTPUTS
    )
    strengths = [
        (f"{STRENGTH.name}_at_{stress:g}_kPa [{STRENGTH.unit}]", shear_strength(cohesion, angle, stress))
        for stress in dict.fromkeys(normal_stresses)
    ]
    notes = [*table.notes, *predicted.summary]
    if no_soil := int((np.isnan(shear_strength(cohesion, angle, 0)) & ~np.isnan(angle)).sum()):
        notes.append(
            f"No strength on {no_soil:,} rows, whose friction angle is not 0 to {STEEPEST_ANGLE} deg."
        )
    return [*columns, *strengths, status], notes
