"""Choose the cheapest arithmetic that keeps well within the tolerance."""

from dataclasses import dataclass, replace

from shearcast.backends.c.bitstream import ONE_LOAD_BITS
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
_PRECISIONS = [(4e-6, 0.95), (1e-6, 0.5), (3e-7, 0.3), (6e-8, 0.1), (5e-9, 0.1)]


@dataclass(frozen=True, eq=False)
class Arithmetic:
    lowered: Lowered
    leaves: dict[Trees, Leaves]
    note: str | None = None


class Trials:
    """Tries arithmetics on rows from all over the domain, with float32 inputs, against the model."""

    def __init__(self, model: Model, program: Program, names: Names) -> None:
        self.model, self.program, self.names = model, program, names
        self.rows = spread_rows(model, _TRIAL_ROWS)
        self.reference = model.evaluate(self.rows).values
        self.allowances = {
            layer: allowance(model, layer, self.rows, self.reference) for layer in program.trees
        }
        self.room = 1.0
        """The share of the tolerance that the original's own rounding, such as XGBoost's, leaves."""
        if model.probes is not None:
            own = model.evaluate(model.probes.rows).values
            self.room = max(0.05, 1 - float(model.error_share(own, model.probes.answers).max(initial=0)))
        self.inputs: Array = model.trace(self.rows, stop=len(model.inputs))  # sentinels are NaN here

    def choose(self, fast: bool, has_fpu: bool) -> Arithmetic:
        if any(layer.computed for layer in self.program.trees):
            return self._in_double(fast, "its trees split on values computed from several inputs")
        ways = [self._in_integers, self._in_float]
        if has_fpu and (self.program.reads or len(self.program.layers) > len(self.program.trees)):
            ways.reverse()
        for way in ways:
            if found := way(fast):
                is_slow = found.lowered.body.number == "float" and not has_fpu
                note = _slower("float", "its values span too many decades for integers")
                return replace(found, note=note) if is_slow else found
        return self._in_double(fast, "the model is too steep, or its weights cancel too much, for 32 bits")

    def _in_integers(self, fast: bool) -> Arithmetic | None:
        """With the coarsest tables that will do; in the small form, then with the shortest weights."""
        for precision in _PRECISIONS:
            if best := self._try_integers(fast, *precision):
                break
        else:
            return None
        for bits in range(ONE_LOAD_BITS, ONE_LOAD_BITS if fast else 8, -1):
            # A finer curve costs a few bytes, and leaves the weights more of the tolerance.
            shorter = self._try_integers(fast, precision[0] / 2, precision[1], bits)
            if shorter is None or shorter.lowered.body.total_bytes >= best.lowered.body.total_bytes:
                break
            best = shorter
        return best

    def _try_integers(
        self, fast: bool, error: float, share: float, bits: int | None = None
    ) -> Arithmetic | None:
        body, leaves = Body(self.program, self.names, fast, "int32_t"), self._leaves(share)
        try:
            lowered = FixedPoint(self.model, body, leaves, self.inputs, error, bits).lower()
        except OutOfReach:
            return None
        return self._if_close(Arithmetic(lowered, leaves))

    def _in_float(self, fast: bool) -> Arithmetic | None:
        return self._if_close(self._in_reals("float", fast))

    def _in_double(self, fast: bool, why: str) -> Arithmetic:
        return replace(self._in_reals("double", fast), note=_slower("double", why))

    def _in_reals(self, number: str, fast: bool) -> Arithmetic:
        body, leaves = Body(self.program, self.names, fast, number), self._leaves(_PRECISIONS[-1][1])
        return Arithmetic(FloatingPoint(body, leaves, self.inputs).lower(), leaves)

    def _if_close(self, tried: Arithmetic) -> Arithmetic | None:
        worst = self.model.error_share(tried.lowered.outputs, self.reference).max()
        return tried if worst <= self.room * _SHARE_OF_TOLERANCE[tried.lowered.body.number] else None

    def _leaves(self, share: float) -> dict[Trees, Leaves]:
        # Forests that feed the same output must share its tolerance.
        share *= self.room / max(1, len(self.allowances) - len(self.model.outputs) + 1)
        return {layer: quantise(layer.forest, share * error) for layer, error in self.allowances.items()}


def _slower(number: str, why: str) -> str:
    return f"It computes in {number}, which is slower and larger without an FPU for it, because {why}."
