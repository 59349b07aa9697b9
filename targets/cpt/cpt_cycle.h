/*
 * The measuring cycle.
 *
 *   idle --measure--> descending --stroke, lower switch or sensor fault--> retracting --upper switch--> idle
 *
 * Every fault stops the motor first. It then retracts only if the drive and its switches can still be trusted.
 */
#ifndef CPT_CYCLE_H
#define CPT_CYCLE_H

#include "cpt_board.h"
#include "cpt_chain.h"

typedef enum {
    CPT_NO_FAULT,
    /* The motor stays stopped. */
    CPT_NOT_AT_TOP,
    CPT_STOPPED, /* by the operator */
    CPT_BOTH_SWITCHES,
    CPT_SWITCH_STAYS, /* the switch behind the slide did not open: it is stuck, or the motor is reversed */
    CPT_TOP_NOT_FOUND,
    CPT_STALLED,
    CPT_WRONG_WAY,
    CPT_LOST_STEPS, /* the way up was shorter than the way down, so the depths were wrong */
    /* The cone is retracted. */
    CPT_OVERLOAD,
    CPT_NO_SAMPLES,
    CPT_LOAD_CELL_DEAD,
    CPT_LOG_FAILED,
    CPT_BAD_SIGNAL /* `signal` says how */
} cpt_fault;

/* All zeros is idle. */
typedef struct {
    board_direction direction; /* BOARD_STOP when idle */

    /* The outcome, once idle. */
    bool has_forces;
    cpt_forces forces;
    cpt_fault descent_fault, retraction_fault;
    cpt_chain_status signal;

    /* Private to cpt_cycle.c. Distances are steps from the start of the present move. */
    cpt_chain chain;
    int32_t start, travelled, sampled_at, shortest, longest;
    uint32_t moved_at_ms;
    uint8_t overloaded_run, dead_run;
} cpt_cycle;

/* These two start from idle. */
void cpt_cycle_measure(cpt_cycle *cycle);
void cpt_cycle_home(cpt_cycle *cycle);

void cpt_cycle_stop(cpt_cycle *cycle);

/* Call it without pause until the cycle is idle. */
void cpt_cycle_poll(cpt_cycle *cycle);

#endif
