"""What a forest's splits compare: each column's thresholds as sorted integer keys."""

from dataclasses import dataclass

import numpy as np

from shearcast.backends.c import floatbits, literals
from shearcast.backends.c.layers import Trees
from shearcast.backends.c.names import Names
from shearcast.model import Array, Forest, Model


@dataclass(frozen=True, eq=False)
class Lane:
    """The splits on one column that treat a missing value alike.

    A column that may be missing has two lanes. In one a missing value is below every number, in the other
    above, so that no split has to test for it.
    """

    nodes: Array
    ranks: Array
    """For each of those nodes, its entry in `cuts`."""
    cuts: Array
    """Numbers: sorted keys, going left when key <= cut. Computed values: sorted thresholds.
    Categories: [sets, positions], whether each goes left; the last position is missing."""
    input: int | None
    """None for a computed value."""
    stem: str
    """Part of a variable's name."""
    value: str
    """The C expression for what it reads."""
    missing_left: bool | None = None
    """None if never missing."""

    @property
    def is_category(self) -> bool:
        return self.cuts.ndim == 2

    @property
    def position(self) -> str:
        return f"position_of_{self.stem}({self.value})"

    def ranked_value(self, name: str) -> tuple[str, str]:
        """For a computed value: a table's definition, and the expression for its rank there."""
        table = f"{name}_cuts_{self.stem}"
        return literals.table(
            table, self.cuts, "double"
        ), f"rank_real({table}, {len(self.cuts)}, {self.value})"


def find_lanes(model: Model, names: Names, layer: Trees, forest: Forest) -> list[Lane]:
    """The lanes of `forest`, which holds some or all of the layer's trees."""
    lanes = []
    for feature in np.unique(forest.feature[forest.splits]).tolist():
        nodes = np.flatnonzero(forest.feature == feature)
        if feature not in layer.inputs:
            place = layer.computed.index(feature)
            cuts, ranks = np.unique(forest.threshold[nodes], return_inverse=True)
            lanes.append(Lane(nodes, ranks, cuts, None, f"computed{place}", f"values[{place}]"))
            continue
        index = layer.inputs[feature]
        column, stem = model.inputs[index], names.locals[index]
        about = (index, stem, f"inputs[{names.inputs[index]}]")
        if column.categories:
            codes = np.array([*column.categories.values(), np.nan])
            cuts, ranks = np.unique(
                forest.goes_left(nodes[:, None], codes[None, :]), axis=0, return_inverse=True
            )
            lanes.append(Lane(nodes, ranks.ravel(), cuts, *about))
            continue
        for side in (True, False) if column.allow_missing or column.missing_band else (None,):
            here = nodes if side is None else nodes[forest.missing_left[nodes] == side]
            if here.size:
                cuts, ranks = np.unique(
                    floatbits.last_key_at_most(forest.threshold[here]), return_inverse=True
                )
                lanes.append(Lane(here, ranks, cuts, *about, side))
    return lanes
