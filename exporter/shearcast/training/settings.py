"""What the user asks of a training run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from shearcast.boards import DEFAULT_BOARD, board

AUTO = "auto"
EFFORTS = ("quick", "paper")


@dataclass(frozen=True, kw_only=True)
class Settings:
    recipe: str = AUTO
    recipes: Mapping[str, str] = field(default_factory=dict)
    """Target -> its recipe, for the targets that do not take `recipe`."""
    effort: str = "quick"
    seed: int = 0
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """"setting" or "recipe.setting" -> a value, a list of values to choose from, or the text of `--set`."""
    flash: int = field(default_factory=lambda: board(DEFAULT_BOARD).flash_budget)
    """Bytes that the smallest C form may take."""
    jobs: int | None = 1
    """Worker processes. None starts a few when the work is long enough to repay them."""
    scheduler: str | None = None
    """The address of a Dask scheduler to send the work to."""
    name: str | None = None
    """What the model's files are called unless the export says otherwise."""
    cautions: tuple[str, ...] = ()
    """Sentences for the head of every artifact."""
