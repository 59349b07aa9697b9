/* Calls a model once for each row. The build defines HEADER, PREDICT, INPUTS and OUTPUTS, and INTERVAL if the
 * model has one. A result is the outputs, the lower bounds, the upper bounds and the status. */
#include <stdint.h>

#include HEADER

typedef struct {
    float outputs[OUTPUTS], lower[OUTPUTS], upper[OUTPUTS];
    int32_t status;
} result;

#ifndef HOSTED
__attribute__((section(".driver")))
#endif
void run_rows(const float *inputs, result *results, uint32_t count)
{
    for (; count > 0; --count, inputs += INPUTS, ++results) {
        results->status = (int32_t)PREDICT(inputs, results->outputs);
#ifdef INTERVAL
        INTERVAL(results->outputs, results->lower, results->upper);
#endif
    }
}

#ifdef HOSTED
#include <stdio.h>
#include <string.h>

/* Rows from the file named first, results to the file named second. */
int main(int count, char **arguments)
{
    FILE *rows = count == 3 ? fopen(arguments[1], "rb") : NULL;
    FILE *results = count == 3 ? fopen(arguments[2], "wb") : NULL;
    float inputs[INPUTS];
    result answer;
    if (rows == NULL || results == NULL) {
        return 1;
    }
    while (fread(inputs, sizeof inputs, 1, rows) == 1) {
        memset(&answer, 0, sizeof answer);
        run_rows(inputs, &answer, 1);
        fwrite(&answer, sizeof answer, 1, results);
    }
    return fclose(results) != 0;
}
#endif
