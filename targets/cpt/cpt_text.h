/* Numbers to and from text, at a fraction of the flash that printf and strtof take. */
#ifndef CPT_TEXT_H
#define CPT_TEXT_H

#include <stdbool.h>
#include <stdint.h>

enum { CPT_NUMBER_SIZE = 13 }; /* a sign, ten digits, a point and the terminator */

/* Writes value / 10^decimals, and returns the address of the terminator. */
char *cpt_format(char text[CPT_NUMBER_SIZE], int32_t value, int decimals);

/* Reads up to seven digits with at most one point among them, and nothing else. */
bool cpt_parse(const char *text, float *value);

/* These write to the serial port. A real number gets three decimals. */
void cpt_print(const char *text);
void cpt_print_real(float value);
void cpt_print_line(const char *name, int32_t value, int decimals);

#endif
