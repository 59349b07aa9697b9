# The replay firmware for the STM32F103C8, with arm-none-eabi-gcc on PATH:
#   cmake -S . -B build && cmake --build build
# For a real probe, pass -DCPT_BOARD=your_board.c: it supplies main() and the functions of cpt_board.h.
cmake_minimum_required(VERSION 3.13)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc CACHE FILEPATH "The cross compiler")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(penetrometer C)

set(CPT_BOARD boards/replay.c CACHE STRING "The board's sources")
set(core -mcpu=cortex-m3 -mthumb -mfloat-abi=soft)

add_executable(penetrometer.elf
    cpt_chain.c cpt_console.c cpt_cycle.c cpt_site.c cpt_text.c c/soil.c startup.c ${CPT_BOARD})
target_include_directories(penetrometer.elf PRIVATE . c)
target_compile_options(penetrometer.elf PRIVATE
    ${core} -std=c99 -Os -g -ffreestanding -ffunction-sections -fdata-sections -Wall -Wextra -Wconversion -pedantic)
target_link_options(penetrometer.elf PRIVATE
    ${core} -nostdlib -T${CMAKE_CURRENT_SOURCE_DIR}/stm32f103c8.ld -Wl,--gc-sections -Wl,--print-memory-usage)
target_link_libraries(penetrometer.elf PRIVATE gcc)
