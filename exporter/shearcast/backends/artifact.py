"""What a back end is asked for, and what it hands back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    name: str = "model"
    """The stem of each file and the prefix of each C name: a valid identifier in C and Python."""
    board: str = "stm32f103c8"
    optimize: str | None = None
    """"speed" or "size" for the C; None takes the fastest form that fits `flash`."""
    flash: int | None = None
    """Bytes the C may take; None is the board's budget."""
    rows: int = 200
    """Rows in the workbook's table."""
    onnx_input: str = "float32"
    """Or "float64"."""


@dataclass(frozen=True)
class Artifact:
    files: dict[str, bytes]
    """Path inside the format's folder, with forward slashes -> content. The same bytes every time."""
    notes: tuple[str, ...] = ()
    """Whole sentences the user should read, such as a fall back to double precision."""
