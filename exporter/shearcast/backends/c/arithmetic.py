"""Choose the cheapest arithmetic that keeps well within the tolerance."""

from dataclasses import dataclass

import numpy as np

from shearcast.backends.c.body import Body, Lowered
from shearcast.backends.c.fixed import FixedPoint, OutOfReach
from shearcast.backends.c.floating import FloatingPoint
from shearcast.backends.c.layers import Program, Trees
from shearcast.backends.c.leaves import Leaves, allowance, quantise
from shearcast.backends.c.names import Names
from shearcast.model import Array, Model
from shearcast.model.sampling import spread_rows

_TRIAL_ROWS = 3000
# Rows that no trial found may be worse than the worst that one did.
_SHARE_OF_TOLERANCE = {"int32_t": 0.6, "float": 0.4}
# Pairs of a tabulated function's error, and the share of the tolerance that a forest's leaves could take.
_PRECISIONS = [(4e-6, 0.8), (1e-6, 0.5), (3e-7, 0.3), (6e-8, 0.1), (5e-9, 0.1)]


@dataclass(frozen=True, eq=False)
class Arithmetic:
    lowered: Lowered
    leaves: dict[Trees, Leaves]
    note: str | None


class Trials:
    """Tries arithmetics on rows from all over the domain, with float32 inputs, against the model."""

    def __init__(self, model: Model, program: Program, names: Names) -> None:
        self.model, self.program, self.names = model, program, names
        self.rows = spread_rows(model, _TRIAL_ROWS)
        self.reference = model.evaluate(self.rows).values
        self.allowances = {
            layer: allowance(model, layer, self.rows, self.reference) for layer in program.trees
        }
        self.inputs: Array = model.trace(self.rows, stop=len(model.inputs))  # sentinels are NaN here

    def choose(self, fast: bool, has_fpu: bool) -> Arithmetic:
        has_sums = any(not isinstance(layer, Trees) for layer in self.program.layers) or self.program.reads
        order = ["float", "int32_t"] if has_fpu and has_sums else ["int32_t", "float"]
        if any(layer.computed for layer in self.program.trees):
            why = "its trees split on values computed from several inputs"
        else:
            why = "the model is too steep, or its weights cancel too much, for 32 bits"
            for number in order:
                for precision in _PRECISIONS if number == "int32_t" else _PRECISIONS[-1:]:
                    try:
                        lowered, leaves = self._lower(number, fast, *precision)
                    except OutOfReach:
                        break
                    if (
                        self.model.error_share(lowered.outputs, self.reference).max()
                        <= _SHARE_OF_TOLERANCE[number]
                    ):
                        slow = number == "float" and not has_fpu
                        note = (
                            _slower("float", "its values span too many decades for integers")
                            if slow
                            else None
                        )
                        return Arithmetic(lowered, leaves, note)
        return Arithmetic(*self._lower("double", fast, *_PRECISIONS[-1]), _slower("double", why))

    def _lower(
        self, number: str, fast: bool, error: float, share: float
    ) -> tuple[Lowered, dict[Trees, Leaves]]:
        # Forests that feed the same output must share its tolerance.
        sharing = max(1, len(self.allowances) - len(self.model.outputs) + 1)
        leaves = {
            layer: quantise(layer.forest, share * room / sharing) for layer, room in self.allowances.items()
        }
        body = Body(self.program, self.names, fast, number)
        with np.errstate(over="ignore"):
            if number == "int32_t":
                return FixedPoint(self.model, body, leaves, self.inputs, error).lower(), leaves
            return FloatingPoint(body, leaves, self.inputs).lower(), leaves


def _slower(number: str, why: str) -> str:
    return f"It computes in {number}, which is slower and larger without an FPU for it, because {why}."
