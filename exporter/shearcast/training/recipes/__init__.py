"""A recipe is a learner and the way a paper chooses its settings."""

from shearcast.training.optimisers import FrogLeaping, RandomSearch, SalpSwarm, WindDriven
from shearcast.training.recipes.base import Recipe
from shearcast.training.recipes.boosting import Boosting
from shearcast.training.recipes.forest import Forest
from shearcast.training.recipes.networks import ExtremeLearning, SwarmTansig, Tansig
from shearcast.training.recipes.plsr import PartialLeastSquares
from shearcast.training.recipes.svr import SupportVectors

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in (
        Boosting("ssa-xgboost", "XGBoost tuned by salp swarm", SalpSwarm),
        Boosting("rs-xgboost", "XGBoost tuned by random search", RandomSearch),
        Forest(),
        ExtremeLearning(),
        Tansig(),
        PartialLeastSquares(),
        SupportVectors(),
        SwarmTansig(
            "wdo-ann",
            "tansig network trained by wind-driven optimisation",
            WindDriven,
            quick={"population": 30, "iterations": 40},
        ),
        SwarmTansig(
            "sfla-ann",
            "tansig network trained by shuffled frog leaping",
            FrogLeaping,
            quick={"iterations": 20},
            paper={"reach": 1.0},
        ),
    )
}
