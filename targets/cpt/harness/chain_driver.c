/* Runs the signal chain over a recorded penetration, on the emulated chip. */
#include "cpt_chain.h"

typedef struct {
    int32_t steps, load_cell, film;
} sample;

/* Returns the chain's status, and writes the forces and the size of the chain's state. */
__attribute__((section(".driver"))) int32_t run_chain(const sample *samples, uint32_t count, cpt_forces *forces,
                                                      uint32_t *state_bytes)
{
    cpt_chain chain;

    *state_bytes = sizeof chain;
    cpt_chain_start(&chain);
    for (; count > 0; --count, ++samples) {
        cpt_chain_add(&chain, samples->steps, (uint16_t)samples->load_cell, (uint16_t)samples->film);
    }
    return (int32_t)cpt_chain_finish(&chain, forces);
}
