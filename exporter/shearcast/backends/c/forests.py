"""Choose each forest's form: branches, a packed table, or as many trees as branches as the flash allows."""

from dataclasses import dataclass

from shearcast.backends.c.branches import Branches
from shearcast.backends.c.conditions import Conditions
from shearcast.backends.c.lanes import find_lanes
from shearcast.backends.c.layers import Trees
from shearcast.backends.c.leaves import Leaves, some_trees
from shearcast.backends.c.limits import Limits
from shearcast.backends.c.names import Names
from shearcast.backends.c.packed import Packed
from shearcast.backends.text import render
from shearcast.model import Model


@dataclass(frozen=True, eq=False)
class ForestCode:
    name: str
    layer: Trees
    branches: Branches | None
    packed: Packed | None

    @property
    def estimated_bytes(self) -> float:
        return sum(part.estimated_bytes for part in (self.branches, self.packed) if part)

    def source(self, names: Names) -> str:
        parameters, arguments = "const float inputs[]", "inputs"
        if self.layer.computed:
            parameters, arguments = f"{parameters}, const double values[]", f"{arguments}, values"
        parts = [self.branches.source(parameters, arguments)] if self.branches else []
        parts += [self.packed.source(parameters, names.inputs)] if self.packed else []
        if len(parts) == 2:
            parts.append(render("c/both.c.j2", name=self.name, parameters=parameters, arguments=arguments))
        return "\n".join(parts).rstrip()


def forest_code(
    model: Model, names: Names, limits: list[Limits], name: str, layer: Trees, leaves: Leaves, share: float
) -> ForestCode:
    """`share` of the trees become branches, and the rest are packed."""
    count = len(leaves.forest.roots)
    fast = int(count * share)
    if not (leaves.forest.tree_of[leaves.forest.splits] >= fast).any():
        fast = count  # trees that are one leaf each are a constant
    mixed = 0 < fast < count
    branches = packed = None
    if fast:
        forest = some_trees(leaves.forest, 0, fast)
        part = f"{name}_branches" if mixed else f"{name}_trees"
        branches = Branches(
            part, forest, Conditions(name, forest, find_lanes(model, names, layer, forest), limits)
        )
    if fast < count:
        forest = some_trees(leaves.forest, fast, count)
        packed = Packed(
            f"{name}_packed" if mixed else f"{name}_trees", forest, find_lanes(model, names, layer, forest)
        )
    return ForestCode(name, layer, branches, packed)
