/*
 * The penetrometer's signal chain: median filter, largest value in the depth window, calibration.
 * One call for each sample, in integers, with no heap and no statics. Its constants are in cpt_device.h.
 *
 * The filtered value of sample k is the median of samples k - ORDER/2 to k + (ORDER-1)/2, and belongs to the
 * depth of sample k. It exists only if all of those samples do: nothing is padded.
 */
#ifndef CPT_CHAIN_H
#define CPT_CHAIN_H

#include <stdint.h>

#include "cpt_device.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of several faults, the lowest is reported. */
typedef enum {
    CPT_CHAIN_OK = 0,
    CPT_CHAIN_BACKWARDS = 1, /* the step count fell */
    CPT_CHAIN_SATURATED = 2, /* a median took in the ADC's full scale; a lone spike does no harm */
    CPT_CHAIN_SHORT = 3,     /* the filtered values end before the window does */
    CPT_CHAIN_LATE = 4,      /* they begin after it does */
    CPT_CHAIN_GAP = 5,       /* two samples in the window are more than CPT_LARGEST_GAP steps apart */
    CPT_CHAIN_NO_SIGNAL = 6  /* a channel read zero throughout the window */
} cpt_chain_status;

typedef struct {
    int32_t tip_mN, side_mN;
} cpt_forces;

typedef struct {
    uint16_t recent[CPT_FILTER_ORDER]; /* a ring, in order of arrival */
    uint16_t sorted[CPT_FILTER_ORDER]; /* the same values, rising */
    uint32_t peak;                     /* the sum of the two middle values, so twice the median */
} cpt_channel;

/* Private to cpt_chain.c. */
typedef struct {
    cpt_channel load_cell, film;
    int32_t steps;
    uint32_t in_window; /* a bit for each recent sample, the newest lowest */
    uint8_t oldest, seen, past_window, faults;
} cpt_chain;

void cpt_chain_start(cpt_chain *chain);

/* `steps` counts down from the ground. The other two are ADC counts. */
void cpt_chain_add(cpt_chain *chain, int32_t steps, uint16_t load_cell, uint16_t film);

/* Writes `forces` only if it returns CPT_CHAIN_OK. */
cpt_chain_status cpt_chain_finish(const cpt_chain *chain, cpt_forces *forces);

#ifdef __cplusplus
}
#endif

#endif
