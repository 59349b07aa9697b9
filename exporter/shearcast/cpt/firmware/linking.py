"""The project compiled into an image for the STM32F103C8."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile

from shearcast.conformance.chip.compiler import Compiler
from shearcast.cpt.firmware.sources import BOARD, MODEL_NAME

FLAGS = ("-std=c99", "-Os")
_RAM = 0x20000000
_ALLOCATED = 2


@dataclass(frozen=True)
class Image:
    flash: bytes
    """What is written to the chip, from the first address of its flash."""
    ram_bytes: int
    """Variables, and the room kept for the stack."""
    stack_bytes: int


def link(folder: Path, compiler: Compiler, elf_file: Path, flags: Sequence[str] = ()) -> Image:
    """With the replay board."""
    sources = [*sorted(folder.glob("cpt_*.c")), *(folder / name for name in ("startup.c", "boards/replay.c"))]
    compiler.run(
        *FLAGS,
        *flags,
        *("-ffreestanding", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"),
        *("-T", folder / f"{BOARD}.ld", "-Wl,-e,reset_handler", "-iquote", folder, "-iquote", folder / "c"),
        *sources,
        folder / "c" / f"{MODEL_NAME}.c",
        *compiler.libraries,
        *("-o", elf_file),
    )
    with elf_file.open("rb") as stream:
        elf = ELFFile(stream)
        sections = {s.name: s for s in elf.iter_sections() if s["sh_flags"] & _ALLOCATED}
        # The linker script puts the values of .data straight after .text.
        flash = b"".join(sections[name].data() for name in (".text", ".data") if name in sections)
    ram = sum(section["sh_size"] for section in sections.values() if section["sh_addr"] >= _RAM)
    return Image(flash, ram, sections[".stack"]["sh_size"])
