"""Fields of any width laid end to end, for bits_at() and word_at() of the generated C."""

from dataclasses import dataclass

import numpy as np

from shearcast.backends.c import literals
from shearcast.model import Array

ONE_LOAD_BITS = 25
"""What one 32-bit load holds at any bit offset."""
_BYTES_OF_UNPACKING = 64


def definition(name: str, fields: Array, places: Array, total_bits: int) -> str:
    """A C array with each non-negative field at its place, lowest bit first."""
    bits = np.zeros(total_bits + 40, dtype=bool)  # the last load may begin at the very end
    for bit in range(int(fields.max()).bit_length()):
        bits[places[fields >> bit & 1 == 1] + bit] = True
    stream = np.packbits(bits, bitorder="little").tolist()
    return literals.array(name, [f"0x{byte:02X}" for byte in stream], "uint8_t")


@dataclass(frozen=True, eq=False)
class ShortWeights:
    """A layer's [sources, sums] integer weights in fewer bits, each source with its own power of two."""

    bits: int
    exponents: Array
    mantissas: Array

    @property
    def weights(self) -> Array:
        return self.mantissas << self.exponents[:, None]

    @property
    def bytes(self) -> int:
        return self.mantissas.size * self.bits // 8 + len(self.exponents) + _BYTES_OF_UNPACKING

    def definitions(self, name: str) -> list[str]:
        fields = self.mantissas.T.ravel() % 2**self.bits
        stream = definition(
            f"{name}_weights", fields, self.bits * np.arange(len(fields)), self.bits * len(fields)
        )
        return [stream, literals.table(f"{name}_shifts", 32 - self.bits - self.exponents, "uint8_t")]


def shorten(weights: Array, bits: int) -> ShortWeights | None:
    """None where unpacking would take more flash than it saves."""
    exponents = np.maximum(np.frexp(np.abs(weights).max(axis=1))[1] + 1 - bits, 0)
    largest = 2 ** (bits - 1) - 1
    mantissas = np.rint(weights / 2.0 ** exponents[:, None]).clip(-largest, largest).astype(np.int64)
    short = ShortWeights(bits, exponents, mantissas)
    return short if short.bytes < 4 * np.count_nonzero(weights) else None
