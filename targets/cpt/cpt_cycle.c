#include "cpt_cycle.h"

#include "cpt_text.h"

enum {
    OVERLOAD_SAMPLES = 3, /* in a row, so that a spike does not end a penetration */
    DEAD_SAMPLES = 20
};

static void start_move(cpt_cycle *cycle, board_direction direction, int32_t longest)
{
    cycle->start = board_steps();
    cycle->travelled = 0;
    cycle->longest = longest;
    cycle->moved_at_ms = board_milliseconds();
    cycle->direction = direction;
    board_motor(direction);
}

static void start_retraction(cpt_cycle *cycle, int32_t depth)
{
    if (!board_at_top()) {
        start_move(cycle, BOARD_UP, depth + CPT_SWITCH_STEPS);
    } else if (board_at_bottom()) {
        cycle->retraction_fault = CPT_BOTH_SWITCHES;
    }
}

/* The one way out of a move. */
static void end_move(cpt_cycle *cycle, cpt_fault fault)
{
    const board_direction was = cycle->direction;

    board_motor(BOARD_STOP);
    cycle->direction = BOARD_STOP;
    if (fault == CPT_LOST_STEPS && cycle->has_forces) {
        cycle->has_forces = false;
        cycle->descent_fault = fault;
    } else if (was == BOARD_UP) {
        cycle->retraction_fault = fault;
    } else if (was == BOARD_DOWN) {
        if (!board_log_close() && fault == CPT_NO_FAULT) {
            fault = CPT_LOG_FAILED;
        }
        if (fault == CPT_NO_FAULT) {
            cycle->signal = cpt_chain_finish(&cycle->chain, &cycle->forces);
            cycle->has_forces = cycle->signal == CPT_CHAIN_OK;
            fault = cycle->has_forces ? CPT_NO_FAULT : CPT_BAD_SIGNAL;
        }
        cycle->descent_fault = fault;
        if (fault == CPT_NO_FAULT || fault >= CPT_OVERLOAD) {
            const int32_t depth = board_steps() - cycle->start;

            cycle->shortest = depth - CPT_SWITCH_STEPS;
            start_retraction(cycle, depth);
        }
    }
}

static cpt_fault watch_drive(cpt_cycle *cycle)
{
    const int32_t travelled = (board_steps() - cycle->start) * (int32_t)cycle->direction;
    const uint32_t now = board_milliseconds();
    const bool at_top = board_at_top(), at_bottom = board_at_bottom();

    if (at_top && at_bottom) {
        return CPT_BOTH_SWITCHES;
    }
    if (travelled < cycle->travelled) {
        return CPT_WRONG_WAY;
    }
    if (travelled > cycle->travelled) {
        cycle->travelled = travelled;
        cycle->moved_at_ms = now;
    }
    if (now - cycle->moved_at_ms > CPT_STALL_MS) {
        return CPT_STALLED;
    }
    if (travelled > CPT_SWITCH_STEPS && (cycle->direction == BOARD_DOWN ? at_top : at_bottom)) {
        return CPT_SWITCH_STAYS;
    }
    return CPT_NO_FAULT;
}

static bool log_sample(int32_t depth, const board_sample *sample)
{
    char line[3 * CPT_NUMBER_SIZE + 1];
    char *end = cpt_format(line, depth, 0);

    *end++ = ',';
    end = cpt_format(end, sample->load_cell, 0);
    *end++ = ',';
    end = cpt_format(end, sample->film, 0);
    *end++ = '\n';
    *end = '\0';
    return board_log_write(line);
}

static cpt_fault watch_sensors(cpt_cycle *cycle)
{
    board_sample sample;

    if (board_next_sample(&sample)) {
        const bool overloaded = sample.load_cell >= CPT_LOAD_CELL_OVERLOAD || sample.film >= CPT_FILM_OVERLOAD;
        const bool dead = CPT_LOAD_CELL_RESTS_ABOVE_ZERO && sample.load_cell == 0;

        cycle->sampled_at = sample.steps - cycle->start;
        cycle->overloaded_run = (uint8_t)(overloaded ? cycle->overloaded_run + 1 : 0);
        cycle->dead_run = (uint8_t)(dead ? cycle->dead_run + 1 : 0);
        if (cycle->overloaded_run >= OVERLOAD_SAMPLES) {
            return CPT_OVERLOAD;
        }
        if (cycle->dead_run >= DEAD_SAMPLES) {
            return CPT_LOAD_CELL_DEAD; /* it could not show an overload */
        }
        cpt_chain_add(&cycle->chain, cycle->sampled_at, sample.load_cell, sample.film);
        if (!log_sample(cycle->sampled_at, &sample)) {
            return CPT_LOG_FAILED;
        }
    }
    return cycle->travelled - cycle->sampled_at > CPT_BLIND_STEPS ? CPT_NO_SAMPLES : CPT_NO_FAULT;
}

void cpt_cycle_measure(cpt_cycle *cycle)
{
    *cycle = (cpt_cycle){.direction = BOARD_STOP};
    cpt_chain_start(&cycle->chain);
    if (!board_at_top()) {
        cycle->descent_fault = CPT_NOT_AT_TOP;
    } else if (board_at_bottom()) {
        cycle->descent_fault = CPT_BOTH_SWITCHES;
    } else if (!board_log_open()) {
        cycle->descent_fault = CPT_LOG_FAILED;
    } else if (!board_log_write("steps,load_cell_counts,film_counts\n")) {
        (void)board_log_close();
        cycle->descent_fault = CPT_LOG_FAILED;
    } else {
        start_move(cycle, BOARD_DOWN, CPT_STROKE_STEPS);
    }
}

void cpt_cycle_home(cpt_cycle *cycle)
{
    *cycle = (cpt_cycle){.direction = BOARD_STOP};
    start_retraction(cycle, CPT_STROKE_STEPS);
}

void cpt_cycle_stop(cpt_cycle *cycle)
{
    end_move(cycle, CPT_STOPPED);
}

void cpt_cycle_poll(cpt_cycle *cycle)
{
    if (cycle->direction == BOARD_STOP) {
        return;
    }
    cpt_fault fault = watch_drive(cycle);
    const bool went_far_enough = cycle->travelled >= cycle->longest;
    bool has_arrived;

    if (cycle->direction == BOARD_DOWN) {
        has_arrived = went_far_enough || board_at_bottom();
        if (fault == CPT_NO_FAULT) {
            fault = watch_sensors(cycle);
        }
    } else {
        has_arrived = board_at_top();
        if (fault == CPT_NO_FAULT && went_far_enough && !has_arrived) {
            fault = CPT_TOP_NOT_FOUND;
        } else if (fault == CPT_NO_FAULT && has_arrived && cycle->travelled < cycle->shortest) {
            fault = CPT_LOST_STEPS;
        }
    }
    if (has_arrived || fault != CPT_NO_FAULT) {
        end_move(cycle, fault);
    }
}
