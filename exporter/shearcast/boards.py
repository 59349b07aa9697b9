"""What the generated C runs on. Each board is a folder under targets/ with a board.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from shearcast.errors import ShearcastError
from shearcast.files import data_folder

DEFAULT_BOARD = "stm32f103c8"


@dataclass(frozen=True)
class Board:
    folder: Path
    title: str
    core: str
    """As gcc's -mcpu names it; empty for the host."""
    has_fpu: bool
    flash_budget: int
    """Bytes the model may take, leaving room for the rest of the firmware."""
    clock_hz: int
    gcc_flags: list[str]
    zig_flags: list[str]


def board_names() -> list[str]:
    return sorted(path.parent.name for path in data_folder("targets").glob("*/board.toml"))


def board(name: str) -> Board:
    if name not in board_names():
        raise ShearcastError(f"There is no board {name!r}. Choose from {', '.join(board_names())}.")
    folder = data_folder("targets") / name
    return Board(folder, **tomllib.loads((folder / "board.toml").read_text(encoding="utf-8")))
