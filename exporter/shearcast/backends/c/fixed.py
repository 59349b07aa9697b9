"""Lower a program to 32-bit integers with 64-bit sums.

Each value is an integer times a unit. Units come from interval arithmetic over the accepted domain, so
nothing can overflow. Whether the result is also close enough is then measured, on trial rows that go
through the same integer steps here as they will on the chip.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from shearcast.backends.c import bitstream, floatbits
from shearcast.backends.c.body import Body, Lowered, Weights
from shearcast.backends.c.curves import ONE, Curve, curve, tanh_limit
from shearcast.backends.c.layers import Layer, Neurons, Outcome, Radial, Read, Result, Source, Sums, Trees
from shearcast.backends.c.leaves import Leaves
from shearcast.model import Array, Model
from shearcast.model.sampling import domain

_LIMIT = 2**31
_HEADROOM = 1.001  # for the rounding of weights, and a curve's overshoot
_LN2 = math.log(2)
_MASK = 0xFFFFFFFF


class OutOfReach(Exception):
    """Some value spans more than 32 bits can hold."""


@dataclass(frozen=True, eq=False)
class _Integers:
    """Values of one unit: their integers on the trial rows, and bounds on those for any accepted input."""

    unit: float
    trial: Array
    low: Array
    high: Array


@dataclass
class FixedPoint:
    model: Model
    body: Body
    leaves: dict[Trees, Leaves]
    rows: Array
    error: float
    """How far a tabulated function may be from the true one."""
    weight_bits: int | None
    """To which the weights of large layers are cut."""
    values: dict[Read | Layer, _Integers] = field(default_factory=dict)

    def lower(self) -> Lowered:
        program = self.body.program
        if program.reads:
            self._reads()
        for layer in program.layers:
            match layer:
                case Neurons():
                    self.values[layer] = self._neurons(layer)
                case Radial():
                    self.values[layer] = self._radial(layer)
                case Trees():
                    self.values[layer] = self._trees(layer)
        outputs = [self._output(index, outcome) for index, outcome in enumerate(program.outcomes)]
        return Lowered(self.body, np.column_stack(outputs))

    def _curve(self, shape: str) -> Curve:
        return self.body.curves.setdefault(shape, curve(shape, self.error, self.body.fast))

    def _reads(self) -> None:
        reads = self.body.program.reads
        spans = {read: self._span(read) for read in reads}
        logged = [value + read.shift for read in reads if read.log for value in spans[read]]
        log_bits = self._log_bits(np.array(logged)) if logged else 0
        arguments, fills = [], []
        for read, span in spans.items():
            column = self.rows[:, read.input]
            keys = floatbits.key_of(np.append(span, np.where(np.isnan(column), span[-1], column)))
            if read.shift:
                keys = floatbits.key_of(floatbits.affine(keys, 1.0, read.shift))
            if read.log:
                argument, unit, integers = log_bits, _LN2 / 2**log_bits, self._log2(keys, log_bits)
            else:
                argument = floatbits.top_exponent(np.abs(keys[: len(span)]).max())
                _require(32 < argument < 255)
                unit, integers = 2.0 ** (argument - 158), floatbits.to_fixed(keys, argument)
            ends, margin = integers[: len(span)], read.log * self._wobble(log_bits)
            low, high = ends.min(keepdims=True) - margin, ends.max(keepdims=True) + margin
            self.values[read] = _Integers(unit, integers[len(span) :, None], low, high)
            arguments.append(argument)
            fills.append(str(ends[-1]))
        self.body.add_reads(_read, arguments, fills)

    def _span(self, read: Read) -> list[float]:
        return [*domain(self.model.inputs[read.input]), *([] if read.fill is None else [read.fill])]

    def _log_bits(self, limits: Array) -> int:
        """Fraction bits for the log2 of anything between `limits`."""
        _require(limits.min() > 2**-120 and limits.max() < 2**120)
        return min(30, 30 - int(np.log2(np.abs(np.log2(limits)).max() + 1.01)))

    def _log2(self, keys: Array, bits: int) -> Array:
        return (((keys >> 23) - 127) << bits) + (self._curve("log2")((keys << 9) & _MASK) >> (30 - bits))

    def _wobble(self, bits: int) -> int:
        """A curve is not quite monotone: by this much a value between two others may lie outside theirs."""
        return int(4 * self.error * 2**bits) + 2

    def _gather(self, sources: tuple[Source, ...]) -> tuple[Array, Array, Array, Array]:
        """Units, trial integers, and low and high bounds, a column for each source."""
        places = [
            (self.values[s.layer], s.position) if isinstance(s, Result) else (self.values[s], 0)
            for s in sources
        ]
        units, low, high = np.array([(value.unit, value.low[at], value.high[at]) for value, at in places]).T
        return units, np.column_stack([value.trial[:, at] for value, at in places]), low, high

    def _reach(self, sums: Sums) -> Array:
        """For each sum, a bound on the size of every partial sum."""
        units, _, low, high = self._gather(sums.sources)
        return np.abs(sums.bias) + (np.maximum(-low, high) * units) @ np.abs(sums.weights)

    def _sums(self, sums: Sums, base: float, finest: float = 0.0) -> tuple[_Integers, Weights]:
        """The top words of 64-bit sums, in a unit of `base` times a power of two."""
        units, trial, low, high = self._gather(sums.sources)
        per_integer = sums.weights * units[:, None]
        unit = max(self._reach(sums).max() / _LIMIT, 2 * np.abs(per_integer).max(), 2.0**-120) * _HEADROOM
        _require(unit < 2**90)
        unit = base * 2.0 ** math.ceil(math.log2(max(unit, finest) / base))
        weights = np.rint(per_integer / unit * 2**32).astype(np.int64)
        short = bitstream.shorten(weights, self.weight_bits) if self.weight_bits else None
        weights = short.weights if short else weights
        # The bias makes up for the weights' rounding at the middle of the domain, and for rounding down.
        lost = (low + high) / 2 @ (per_integer / unit - weights / 2**32)
        bias = np.rint(sums.bias / unit + lost + 0.5).astype(np.int64)
        middle, radius = (low + high) / 2 @ weights / 2**32 + bias, (high - low) / 2 @ np.abs(weights) / 2**32
        _require((np.abs(bias) + np.maximum(-low, high) @ np.abs(weights) / 2**32 < _LIMIT - 4).all())
        ends = np.floor(middle - radius - 1).astype(np.int64), np.ceil(middle + radius + 1).astype(np.int64)
        return _Integers(unit, (trial @ weights >> 32) + bias, *ends), Weights(weights, bias, short)

    def _fraction_sums(self, sums: Sums, base: float) -> tuple[_Integers, Weights, int]:
        """Sums as multiples of `base`, and the number of their fraction bits."""
        z, table = self._sums(sums, base, base / 2**30)
        bits = round(math.log2(base / z.unit))
        _require(bits >= 1)
        return z, table, bits

    def _neurons(self, layer: Neurons) -> _Integers:
        if layer.function in ("tanh", "exp"):
            base = tanh_limit(self.error) if layer.function == "tanh" else _LN2
            z, table, bits = self._fraction_sums(layer.sums, base)
            result, expression = (self._tanh if layer.function == "tanh" else self._exp)(z, bits)
        else:
            z, table = self._sums(layer.sums, 1.0)
            result, expression = self._log(z) if layer.function == "log" else _exact_function(z, layer)
        name = self.body.name(layer)
        self.body.add_sums(name, layer.sums, table, layer.title, target=None, expression=expression)
        return result

    def _tanh(self, z: _Integers, bits: int) -> tuple[_Integers, str]:
        size = np.where(z.trial < 0, ~z.trial, z.trial)
        y = np.where(size >> bits, ONE, self._curve("tanh")((size << (32 - bits)) & _MASK))
        one = np.full(len(z.low), int(ONE * _HEADROOM))
        return _Integers(1 / ONE, np.where(z.trial < 0, ~y, y), -one, one), f"tanh_fixed(z, {bits})"

    def _exp(self, z: _Integers, bits: int) -> tuple[_Integers, str]:
        top = int(z.high.max() >> bits)
        _require(abs(top) < 80)
        y = self._curve("exp2")((z.trial << (32 - bits)) & _MASK) >> np.minimum(top - (z.trial >> bits), 31)
        high = np.full(len(z.low), int(ONE * _HEADROOM))
        return _Integers(2.0 ** (top - 29), y, 0 * high, high), f"exp2_fixed(z, {bits}, {top})"

    def _log(self, z: _Integers) -> tuple[_Integers, str]:
        bits, exponent = self._log_bits(np.array([z.low, z.high]) * z.unit), round(math.log2(z.unit))
        trial, low, high = (
            self._log2(floatbits.key_of(floatbits.to_float(part, exponent)), bits)
            for part in (z.trial, z.low, z.high)
        )
        result = _Integers(_LN2 / 2**bits, trial, low - self._wobble(bits), high + self._wobble(bits))
        return result, f"log2_fixed(to_float(z, {exponent}), {bits})"

    def _radial(self, layer: Radial) -> _Integers:
        # In units of sqrt(ln 2), a squared distance is the power of two by which the kernel has fallen.
        base = math.sqrt(_LN2)
        farthest = np.linalg.norm(self._reach(layer.sums) + np.abs(layer.vectors).max(axis=0))
        z, table = self._sums(layer.sums, base, max(base, farthest * _HEADROOM) / _LIMIT)
        bits = 2 * round(math.log2(base / z.unit))
        _require(bits >= 32)
        name = self.body.name(layer)
        self.body.add_sums(f"{name}_point", layer.sums, table, "Scaled inputs", target=None, expression="z")

        slack = 2 * self.error + 4 * z.unit * len(table.bias)
        bound = (layer.largest_partial_sum + slack * np.abs(layer.weights).sum(axis=0)).max()
        unit = max(bound / _LIMIT, 2 * np.abs(layer.weights).max() / ONE, 2.0**-120) * _HEADROOM
        vectors = np.rint(layer.vectors / z.unit).astype(np.int64)
        weights = np.rint(layer.weights / unit * 4).astype(np.int64)
        self.body.add_radial(name, vectors, weights, bits=bits)
        total = np.zeros((len(self.rows), weights.shape[1]), dtype=np.int64)
        for vector, weight in zip(vectors, weights, strict=True):
            difference = z.trial - vector
            power = np.einsum("ij,ij->i", difference, difference) >> (bits - 32)
            total += np.outer(self._curve("exp2")(~power & _MASK) >> np.minimum(power >> 32, 31), weight)
        high = np.full(weights.shape[1], min(int(bound / unit * _HEADROOM) + len(vectors), _LIMIT - 1))
        return _Integers(unit, total >> 32, -high, high)

    def _trees(self, layer: Trees) -> _Integers:
        # A branch on a computed value needs that value as the estimator had it.
        _require(not layer.computed)
        leaves = self.leaves[layer]
        gain = 2 ** max(
            0, 31 - max(-leaves.low, leaves.high, 1).bit_length()
        )  # weights are then as exact as can be
        gain = min(gain, 2**30)
        self.body.add("trees", name=self.body.name(layer), layer=layer, cast="", gain=gain, unit=leaves.unit)
        trial = leaves.total(self.rows[:, list(layer.inputs.values())])
        return _Integers(
            leaves.unit / gain, trial * gain, np.array([leaves.low * gain]), np.array([leaves.high * gain])
        )

    def _output(self, index: int, outcome: Outcome) -> Array:
        may_overflow = False
        if outcome.exp:
            z, table, bits = self._fraction_sums(outcome.sums, _LN2)
            sign = int(outcome.gain)
            mantissa, exponent = (
                sign * self._curve("exp2")((z.trial << (32 - bits)) & _MASK),
                (z.trial >> bits) - 29,
            )
            expression = f"{'-' * (sign < 0)}exp2_curve((uint32_t)z << {32 - bits}), (z >> {bits}) - 29"
            if outcome.offset:
                offset = floatbits.split(outcome.offset)
                expression = f"sum_to_float({expression}, {offset[0]}, {offset[1]})"
                value = floatbits.sum_to_float(mantissa, exponent, *offset)
            else:
                expression, value = f"to_float({expression})", floatbits.to_float(mantissa, exponent)
            may_overflow = z.high.max() >> bits > 125
        else:
            z, table = self._sums(outcome.sums, 1.0)
            power = round(math.log2(z.unit))
            expression, value = f"to_float(z, {power})", floatbits.to_float(z.trial, power)
        target = f"outputs[{self.body.names.outputs[index]}]"
        about = f"Output {index + 1}"
        context = {"target": target, "expression": expression, "may_overflow": may_overflow}
        self.body.add_sums(f"output{index + 1}", outcome.sums, table, about, **context)
        return value[:, 0]


def _read(read: Read, given: str, argument: object) -> str:
    if read.shift:
        given = f"affine({given}, {floatbits.affine_arguments(1.0, read.shift)})"
    return f"{'log2_fixed' if read.log else 'to_fixed'}({given}, {argument})"


def _exact_function(z: _Integers, layer: Neurons) -> tuple[_Integers, str]:
    """relu and powers, which need no table."""
    if layer.function == "relu":
        return _Integers(z.unit, *(np.maximum(part, 0) for part in (z.trial, z.low, z.high))), "z > 0 ? z : 0"
    degree = layer.degree if layer.function == "power" else 2
    size = np.maximum(-z.low, z.high)
    y, high = z.trial, size
    for _ in range(degree - 1):
        y, high = (
            y * (z.trial if layer.function == "power" else np.abs(z.trial)) >> 31,
            (high * size >> 31) + 1,
        )
    expression = f"power_fixed(z, {degree})" if layer.function == "power" else "multiply(z, z < 0 ? -z : z)"
    _require(abs(math.log2(z.unit * _LIMIT)) * degree < 100)
    return _Integers(z.unit * (z.unit * _LIMIT) ** (degree - 1), y, -high, high), expression


def _require(condition: object) -> None:
    if not condition:
        raise OutOfReach
