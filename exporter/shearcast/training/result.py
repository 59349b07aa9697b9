"""What a training run gives: the model, and the evidence that stays behind with the data."""

from dataclasses import dataclass
from typing import Any

from shearcast.model import Array, Model
from shearcast.tables import Dataset
from shearcast.training.settings import Settings


@dataclass(frozen=True)
class Entry:
    """A line of the leaderboard. These scores chose the winner, so they flatter it."""

    recipe: str
    form: str
    """Which logarithms are taken: "plain", "log target", "log inputs" or "log-log"."""
    rmse: float
    r2: float
    searched: bool
    """Whether the recipe's full search was run, or only its starting settings were tried."""


@dataclass(frozen=True)
class Curve:
    """The best score so far after each step of a search."""

    step: str
    """What one step is, such as "iteration"."""
    score: str
    """What is measured, such as "cross-validated RMSE"; of the logarithm for a log target."""
    values: tuple[float, ...]


@dataclass(frozen=True)
class FlashPoint:
    """The most accurate forest that the search saw within so many bytes."""

    flash: int
    """An upper bound on the smallest C form."""
    trees: int
    rmse: float
    """Cross-validated; of the logarithm for a log target."""
    r: float


@dataclass(frozen=True, eq=False)
class OutputTraining:
    heading: str
    recipe: str
    form: str
    chosen: dict[str, Any]
    """The settings of the delivered fit."""
    leaderboard: tuple[Entry, ...]
    """The winner, then the others by their error. Empty when there was only one candidate."""
    convergence: Curve | None
    flash_curve: tuple[FlashPoint, ...]
    """Accuracy against flash, smallest first, for pso-rf."""
    flash_budget: int
    """This output's share of the budget, in bytes."""
    metrics: dict[str, float]
    """Every metric of `metrics.METRICS`, on the held-out predictions."""
    coverage: float
    """The share of held-out rows inside their interval."""


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    """Refitted on all rows. Its outputs carry the held-out accuracy and the interval."""
    dataset: Dataset
    """The columns and rows that were used."""
    settings: Settings
    folds: Array
    """For each row, the number of the fold that held it out."""
    held_out: Array
    """[rows, outputs]: each row's prediction by a model that was chosen and fitted without its fold."""
    lower: Array
    upper: Array
    """[rows, outputs]: the interval around `held_out`, sized on the other folds' residuals."""
    outputs: tuple[OutputTraining, ...]
    notes: tuple[str, ...]
    """Sentences for the user, the dataset's own included. They may name rows, so are not in the model."""
