/* The STM32F103C8: 64 KiB of flash and 20 KiB of RAM. */
ENTRY(reset_handler)

MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 20K
}

STACK_SIZE = 1024;

SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) . = ALIGN(4); } > FLASH

    /* The stack comes first, so that an overflow faults instead of overwriting data. All that is used then
     * lies low in RAM, and the same image runs in the 8 KiB of QEMU's stm32vldiscovery. */
    .stack (NOLOAD) : { . += STACK_SIZE; stack_top = .; } > RAM

    .data : ALIGN(4) { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    data_in_flash = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss .bss.*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM

    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
