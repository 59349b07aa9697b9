#include "cpt_chain.h"

enum {
    BEFORE = CPT_FILTER_ORDER / 2,      /* samples in a median ahead of its own; also the upper middle place */
    AFTER = (CPT_FILTER_ORDER - 1) / 2  /* and behind it; also the lower middle place */
};

static void note(cpt_chain *chain, cpt_chain_status fault)
{
    chain->faults = (uint8_t)(chain->faults | 1u << fault);
}

/* Puts `value` in the place of the oldest. Finding that and making room run the same way, so one pass does. */
static void replace_oldest(cpt_channel *channel, uint32_t oldest, uint16_t value)
{
    const uint16_t leaving = channel->recent[oldest];
    uint16_t *const first = channel->sorted, *const last = first + CPT_FILTER_ORDER - 1;
    uint16_t *place;

    channel->recent[oldest] = value;
    if (value > leaving) {
        for (place = first; *place != leaving; ++place) {
        }
        for (; place != last && place[1] < value; ++place) {
            place[0] = place[1];
        }
    } else {
        for (place = last; *place != leaving; --place) {
        }
        for (; place != first && place[-1] > value; --place) {
            place[0] = place[-1];
        }
    }
    *place = value;
}

static void take_median(cpt_chain *chain, cpt_channel *channel)
{
    const uint32_t lower = channel->sorted[AFTER], upper = channel->sorted[BEFORE];

    if (upper >= CPT_FULL_SCALE) {
        note(chain, CPT_CHAIN_SATURATED);
    }
    if ((chain->in_window >> AFTER & 1u) && lower + upper > channel->peak) {
        channel->peak = lower + upper;
    }
}

static void follow_depth(cpt_chain *chain, int32_t steps)
{
    if (chain->seen > 0) {
        if (steps < chain->steps) {
            note(chain, CPT_CHAIN_BACKWARDS);
        } else if (steps > CPT_WINDOW_FIRST && chain->steps < CPT_WINDOW_LAST &&
                   steps - CPT_LARGEST_GAP > chain->steps) {
            note(chain, CPT_CHAIN_GAP);
        }
    }
    if (chain->seen == BEFORE && steps > CPT_WINDOW_FIRST) {
        note(chain, CPT_CHAIN_LATE);
    }
    if (steps >= CPT_WINDOW_LAST && chain->past_window <= AFTER) {
        ++chain->past_window;
    }
    chain->in_window = chain->in_window << 1 | (steps >= CPT_WINDOW_FIRST && steps <= CPT_WINDOW_LAST ? 1u : 0u);
    chain->steps = steps;
}

static int32_t millinewtons(uint32_t peak, uint64_t gain, uint64_t fraction, int32_t whole)
{
    return (int32_t)((peak * gain + fraction) >> CPT_GAIN_BITS) + whole;
}

void cpt_chain_start(cpt_chain *chain)
{
    /* Volatile, or the compiler would make this a call to the C library. */
    volatile unsigned char *const bytes = (unsigned char *)chain;

    for (uint32_t i = 0; i < sizeof *chain; ++i) {
        bytes[i] = 0;
    }
}

void cpt_chain_add(cpt_chain *chain, int32_t steps, uint16_t load_cell, uint16_t film)
{
    const uint32_t oldest = chain->oldest;

    follow_depth(chain, steps);
    replace_oldest(&chain->load_cell, oldest, load_cell);
    replace_oldest(&chain->film, oldest, film);
    chain->oldest = (uint8_t)(oldest + 1 < CPT_FILTER_ORDER ? oldest + 1 : 0);
    if (chain->seen < CPT_FILTER_ORDER) {
        ++chain->seen;
    }
    if (chain->seen == CPT_FILTER_ORDER) {
        take_median(chain, &chain->load_cell);
        take_median(chain, &chain->film);
    }
}

cpt_chain_status cpt_chain_finish(const cpt_chain *chain, cpt_forces *forces)
{
    uint32_t faults = chain->faults;

    if (chain->seen < CPT_FILTER_ORDER || chain->past_window <= AFTER) {
        faults |= 1u << CPT_CHAIN_SHORT;
    }
    if (chain->load_cell.peak == 0 || chain->film.peak == 0) {
        faults |= 1u << CPT_CHAIN_NO_SIGNAL;
    }
    for (uint32_t fault = CPT_CHAIN_BACKWARDS; fault <= CPT_CHAIN_NO_SIGNAL; ++fault) {
        if (faults >> fault & 1u) {
            return (cpt_chain_status)fault;
        }
    }
    forces->tip_mN =
        millinewtons(chain->load_cell.peak, CPT_LOAD_CELL_GAIN, CPT_LOAD_CELL_FRACTION, CPT_LOAD_CELL_WHOLE);
    forces->side_mN = millinewtons(chain->film.peak, CPT_FILM_GAIN, CPT_FILM_FRACTION, CPT_FILM_WHOLE);
    return CPT_CHAIN_OK;
}
