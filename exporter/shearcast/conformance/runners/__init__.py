"""One module per format, each with `run(folder, options, model, rows) -> Run`.

A runner executes the delivered file in `folder`, the format's folder of the bundle. It uses the model
only to learn the columns, never for an answer. `rows` is a float64 matrix whose values the artifact's input
type holds; it includes NaN, infinities and unknown category codes.
"""

from dataclasses import dataclass, field

from shearcast.model import Array


class CannotRunHere(Exception):
    """This machine lacks something the check needs. The artifact is "not checked"."""


class BrokenArtifact(Exception):
    """The artifact does not compile, load or finish. It fails."""


@dataclass(frozen=True, eq=False)
class Run:
    engine: str
    """What executed the artifact, with its version."""
    values: Array
    """[rows, outputs]; NaN where the artifact gave no number."""
    status: Array | None = None
    """A Status per row, for formats that report one."""
    bounds: tuple[Array, Array] | None = None
    """Lower and upper [rows, outputs], for formats that give intervals; NaN for an output with none."""
    figures: dict[str, float] = field(default_factory=dict)
    """Measurements worth reporting, such as flash_bytes."""
