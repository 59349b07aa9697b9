"""Instructions and estimated cycles of a run of Thumb code."""

import re
from dataclasses import dataclass

import capstone

# From the Cortex-M3 Technical Reference Manual's instruction timings, taking the middle of each range.
_CYCLES = {"smull": 4, "umull": 4, "smlal": 5.5, "umlal": 5.5, "sdiv": 7, "udiv": 7, "mla": 2, "mls": 2}
_CYCLES |= {"ldrd": 3, "strd": 3, "ldr": 2, "str": 2, "tb": 2}
PIPELINE_REFILL = 2
"""Added for each branch taken. The manual gives 1 to 3; flash wait states would add more."""

_FIRST_WIDE_PREFIX = 0xE8
_DECODER = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)


@dataclass(frozen=True)
class Cost:
    instructions: int
    """All that are issued, including those that an IT block skips."""
    cycles: float


def cost_of(code: bytes) -> Cost:
    # Counted from the encoding, so that an instruction the decoder does not know still counts.
    instructions = at = 0
    while at < len(code):
        at += 4 if code[at + 1] >= _FIRST_WIDE_PREFIX else 2
        instructions += 1
    decoded = _DECODER.disasm_lite(code, 0)
    return Cost(
        instructions, instructions + sum(_cycles(name, operands) - 1 for *_, name, operands in decoded)
    )


def _cycles(mnemonic: str, operands: str) -> float:
    if registers := re.search(r"\{(.*)\}", operands):
        return 2 + registers[1].count(",")
    return next((cycles for start, cycles in _CYCLES.items() if mnemonic.startswith(start)), 1)
