/*
 * All that the firmware needs from the hardware. boards/ has two implementations.
 *
 * The firmware can stop the motor only while it runs, so no function here may wait for long.
 */
#ifndef CPT_BOARD_H
#define CPT_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { BOARD_UP = -1, BOARD_STOP = 0, BOARD_DOWN = 1 } board_direction;

typedef struct {
    int32_t steps;            /* what board_steps() gave when the sample was taken */
    uint16_t load_cell, film; /* ADC counts */
} board_sample;

/* Turns the motor at CPT_STEPS_PER_MINUTE until told otherwise. BOARD_DOWN also discards earlier samples. */
void board_motor(board_direction direction);

/* A count that each step down raises and each step up lowers. Its zero may be anywhere. */
int32_t board_steps(void);

/* Whether the slide is at that limit switch. At the upper one, the cone's tip is on the ground. */
bool board_at_top(void);
bool board_at_bottom(void);

/* Takes the oldest sample not yet taken, if there is one. Sample at the rate of the training logs. */
bool board_next_sample(board_sample *sample);

/* A clock that may wrap. It is read on every pass while the motor turns. */
uint32_t board_milliseconds(void);

/* One penetration's log, as lines of CSV. Each returns false if it fails. */
bool board_log_open(void);
bool board_log_write(const char *line);
bool board_log_close(void);

/* The serial port. Reading gives -1 if no character waits. */
int board_read(void);
void board_write(char character);

#ifdef __cplusplus
}
#endif

#endif
