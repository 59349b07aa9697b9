"""What a back end is asked for, and what it hands back."""

import re
from dataclasses import dataclass

from shearcast import boards
from shearcast.errors import ShearcastError


@dataclass(frozen=True)
class Options:
    name: str = "model"
    """The stem of each file and the prefix of each C name: a valid identifier in C and Python."""
    board: str = boards.DEFAULT_BOARD
    optimize: str | None = None
    """"speed" or "size" for the C; None takes the fastest form that fits `flash`."""
    flash: int | None = None
    """Bytes the C may take; None is the board's budget."""
    rows: int = 200
    """Rows in the workbook's table."""
    onnx_input: str = "float32"
    """Or "float64"."""

    def __post_init__(self) -> None:
        boards.board(self.board)
        for valid, problem in [
            (re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII), f"The name {self.name!r} is no identifier"),
            (self.optimize in (None, "speed", "size"), f"optimize is {self.optimize!r}, not speed or size"),
            (
                self.flash is None or (type(self.flash) is int and self.flash > 0),
                "flash must be bytes, above 0",
            ),
            (self.onnx_input in ("float32", "float64"), "onnx_input must be float32 or float64"),
        ]:
            if not valid:
                raise ShearcastError(f"{problem}.")

    @property
    def flash_budget(self) -> int:
        return self.flash or boards.board(self.board).flash_budget


@dataclass(frozen=True)
class Artifact:
    files: dict[str, bytes]
    """Path inside the format's folder, with forward slashes -> content. The same bytes every time."""
    notes: tuple[str, ...] = ()
    """Whole sentences the user should read, such as a fall back to double precision."""
    estimated_flash: int | None = None
    """Given only if a smaller Options.flash would lead to a smaller form."""
    held_back: bool = False
    """Whether a larger Options.flash would lead to a faster form."""
