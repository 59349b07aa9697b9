/* Start-up for an STM32F103C8 with no C library. The chip stays on its 8 MHz internal clock.
 * A board that uses interrupts must add their vectors. A project from STM32CubeMX has its own start-up. */
#include <stddef.h>
#include <stdint.h>

extern uint32_t stack_top[], data_in_flash[], data_start[], data_end[], bss_start[], bss_end[];

int main(void);

/* Resets the chip, which returns every timer and pin to rest and so stops a motor. It uses no stack, since
 * the fault may be that there is none left. */
__attribute__((naked)) static void fault_handler(void)
{
    __asm__ volatile("movw r0, #0xED0C\n" /* AIRCR */
                     "movt r0, #0xE000\n"
                     "movw r1, #0x0004\n" /* SYSRESETREQ */
                     "movt r1, #0x05FA\n" /* the register's key */
                     "str r1, [r0]\n"
                     "dsb\n"
                     "1: b 1b\n");
}

void reset_handler(void)
{
    const uint32_t *source = data_in_flash;

    for (uint32_t *word = data_start; word != data_end; ++word) {
        *word = *source++;
    }
    for (uint32_t *word = bss_start; word != bss_end; ++word) {
        *word = 0;
    }
    (void)main();
    fault_handler();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15])(void);
} vectors = {
    stack_top,
    {reset_handler, fault_handler, fault_handler, fault_handler, fault_handler, fault_handler, NULL, NULL, NULL,
     NULL, fault_handler, fault_handler, NULL, fault_handler, fault_handler},
};

/* A compiler may call these two to clear or copy a structure. */
void *memset(void *target, int value, size_t size)
{
    for (volatile unsigned char *byte = target; size > 0; --size) {
        *byte++ = (unsigned char)value;
    }
    return target;
}

void *memcpy(void *target, const void *source, size_t size)
{
    const unsigned char *next = source;

    for (volatile unsigned char *byte = target; size > 0; --size) {
        *byte++ = *next++;
    }
    return target;
}
