/* For measuring and running a model on an emulated Cortex-M. The flash is far larger than any board's, so
 * that a model that does not fit can still be checked and sized. The driver has a section of its own, which
 * is left out of the model's size. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64M
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 1M
}

SECTIONS
{
    .driver : { KEEP(*(.driver)) . = ALIGN(8); } > FLASH
    .text : { *(.text .text.*) *(.rodata .rodata.*) } > FLASH
    .data : { *(.data .data.*) } > RAM
    .bss : { *(.bss .bss.*) *(COMMON) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
