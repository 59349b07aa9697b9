"""The papers' studies. Each gives a Study: tables, findings in words, and a plot."""

from shearcast.training.studies.base import Study
from shearcast.training.studies.description import describe
from shearcast.training.studies.elimination import backward_elimination
from shearcast.training.studies.influence import importance
from shearcast.training.studies.sweeps import neuron_count, population_size, training_share

__all__ = [
    "Study",
    "backward_elimination",
    "describe",
    "importance",
    "neuron_count",
    "population_size",
    "training_share",
]
