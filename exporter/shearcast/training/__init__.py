"""The five papers' methods: optimisers, estimators, recipes, and `train`, which measures them honestly."""

from shearcast.training.elm import ELMRegressor
from shearcast.training.network import TansigNetwork
from shearcast.training.optimisers import (
    FrogLeaping,
    Optimiser,
    ParticleSwarm,
    RandomSearch,
    SalpSwarm,
    WindDriven,
)
from shearcast.training.result import Training
from shearcast.training.run import train
from shearcast.training.search import SwarmSearchCV
from shearcast.training.settings import Settings
from shearcast.training.splits import KennardStone

__all__ = [
    "ELMRegressor",
    "FrogLeaping",
    "KennardStone",
    "Optimiser",
    "ParticleSwarm",
    "RandomSearch",
    "SalpSwarm",
    "Settings",
    "SwarmSearchCV",
    "TansigNetwork",
    "Training",
    "WindDriven",
    "train",
]
