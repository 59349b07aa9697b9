"""The one description of a fitted model that importers write and back ends read. Needs only numpy."""

from shearcast.model.columns import Accuracy, Bound, Input, Interval, Output, Status, split_unit
from shearcast.model.file import load
from shearcast.model.forest import Forest
from shearcast.model.model import TOLERANCE, Model, Prediction, Probes, Step
from shearcast.model.stages import Array, Dense, Kernel, Map, Scale, Stage

__all__ = [
    "TOLERANCE",
    "Accuracy",
    "Array",
    "Bound",
    "Dense",
    "Forest",
    "Input",
    "Interval",
    "Kernel",
    "Map",
    "Model",
    "Output",
    "Prediction",
    "Probes",
    "Scale",
    "Stage",
    "Status",
    "Step",
    "load",
    "split_unit",
]
