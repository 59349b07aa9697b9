"""A linked image running on an emulated Cortex-M."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

from shearcast.conformance.chip.costs import PIPELINE_REFILL, Cost, cost_of
from shearcast.conformance.runners import BrokenArtifact

VERSION = f"Unicorn {unicorn.__version__}"

_CORES = {
    "cortex-m0plus": arm.UC_CPU_ARM_CORTEX_M0,  # the same instruction set
    "cortex-m3": arm.UC_CPU_ARM_CORTEX_M3,
    "cortex-m4": arm.UC_CPU_ARM_CORTEX_M4,
}
_FLASH, _RAM, _RAM_SIZE, _BUFFERS, _PAGE = 0x08000000, 0x20000000, 1 << 20, 0x30000000, 1 << 12
_STACK_TOP = _RAM + _RAM_SIZE
_STACK_SIZE = 1 << 18
_RETURN = 0x1000  # called code comes back here, and the run stops
_ARGUMENTS = (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3)
_PAINT = b"\xa5"


@dataclass(frozen=True)
class Profile:
    instructions: int
    cycles: float
    """An estimate for a Cortex-M3 with no flash wait states."""


class Chip:
    def __init__(self, image: Path, core: str) -> None:
        self._cpu: Any = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self._cpu.ctl_set_cpu_model(_CORES[core])
        with image.open("rb") as stream:
            elf = ELFFile(stream)
            table: Any = elf.get_section_by_name(".symtab")
            self.symbols = {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}
            sections = {s.name: (s["sh_addr"], s.data()) for s in elf.iter_sections() if s["sh_flags"] & 2}
        counted = [(address, data) for name, (address, data) in sections.items() if name != ".driver"]
        self.static_ram_bytes = sum(len(data) for address, data in counted if address >= _RAM)
        self.flash_bytes = sum(len(data) for _, data in counted) - len(sections.get(".bss", (0, b""))[1])

        flash_end = max(address + len(data) for address, data in sections.values() if address < _RAM)
        self._cpu.mem_map(_FLASH, _pages(flash_end - _FLASH), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self._cpu.mem_map(_RETURN, _PAGE, unicorn.UC_PROT_EXEC)
        self._cpu.mem_map(_RAM, _RAM_SIZE, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        for address, data in sections.values():
            self._cpu.mem_write(address, data)
        self._next_buffer = _BUFFERS
        self._costs: dict[tuple[int, int], Cost] = {}
        self._lowest_stack_pointer = _STACK_TOP
        self._painted = False

    def buffer(self, content: bytes) -> int:
        """The address of new memory holding `content`. The page after it is unmapped."""
        address = self._next_buffer
        self._cpu.mem_map(address, _pages(len(content)), unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        self._cpu.mem_write(address, content)
        self._next_buffer += _pages(len(content)) + _PAGE
        return address

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def call(self, function: str, *arguments: int, seconds: float = 0) -> int:
        """Run a function of up to four word arguments, for at most `seconds` if that is given."""
        for register, argument in zip(_ARGUMENTS, arguments, strict=False):
            self._cpu.reg_write(register, argument & 0xFFFFFFFF)
        self._cpu.reg_write(arm.UC_ARM_REG_SP, _STACK_TOP)
        self._cpu.reg_write(arm.UC_ARM_REG_LR, _RETURN | 1)
        try:
            self._cpu.emu_start(self.symbols[function] | 1, _RETURN, timeout=int(seconds * 1e6))
        except unicorn.UcError as error:
            raise BrokenArtifact(f"It crashed on the emulated chip: {error}.") from error
        if self._cpu.reg_read(arm.UC_ARM_REG_PC) != _RETURN:
            raise BrokenArtifact(f"It did not finish within {seconds:g} s on the emulated chip.")
        return self._cpu.reg_read(arm.UC_ARM_REG_R0)

    def profile(self, function: str, calls: list[tuple[int, ...]]) -> list[Profile]:
        """Count each call's instructions. Far slower than `call`, and with no time limit."""
        blocks: list[tuple[int, int]] = []

        def enter(cpu: unicorn.Uc, address: int, size: int, _: None) -> None:
            blocks.append((address, size))
            if (address, size) not in self._costs:
                self._costs[address, size] = cost_of(self.read(address, size))
                self._lowest_stack_pointer = min(self._lowest_stack_pointer, cpu.reg_read(arm.UC_ARM_REG_SP))

        if not self._painted:
            self._cpu.mem_write(_STACK_TOP - _STACK_SIZE, _PAINT * _STACK_SIZE)
            self._painted = True
        hook = self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, enter, begin=_FLASH, end=_RAM)
        self._cpu.ctl_flush_tb()  # code translated earlier would not call the hook
        profiles = []
        for arguments in calls:
            blocks.clear()
            self.call(function, *arguments)
            costs = [self._costs[block] for block in blocks]
            jumps = 1 + sum(sum(one) != next_[0] for one, next_ in pairwise(blocks))
            cycles = sum(cost.cycles for cost in costs) + PIPELINE_REFILL * jumps
            profiles.append(Profile(sum(cost.instructions for cost in costs), cycles))
        self._cpu.hook_del(hook)
        self._cpu.ctl_flush_tb()
        return profiles

    @property
    def stack_bytes(self) -> int:
        """The most that any profiled call used: the deepest byte written, or the lowest pointer seen."""
        written = len(self.read(_STACK_TOP - _STACK_SIZE, _STACK_SIZE).lstrip(_PAINT))
        return max(written, _STACK_TOP - self._lowest_stack_pointer)


def _pages(size: int) -> int:
    return (size // _PAGE + 1) * _PAGE
