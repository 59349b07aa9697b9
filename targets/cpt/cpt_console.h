/*
 * The firmware's top level: commands on the serial port, one a line. It answers "ready" when each is done.
 * Any key but Enter stops a moving motor.
 */
#ifndef CPT_CONSOLE_H
#define CPT_CONSOLE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Call it once, when the board is set up. */
void cpt_console_start(void);

/* Call it from the main loop, without pause. */
void cpt_console_poll(void);

#ifdef __cplusplus
}
#endif

#endif
