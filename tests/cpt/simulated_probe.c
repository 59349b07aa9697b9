/*
 * A board for the host: a slide between two switches, a motor that takes one step a millisecond, and a soil.
 *
 *   simulated_probe FAULT DEPTH COMMAND...
 *
 * FAULT sets in when the cone first reaches DEPTH steps. Each change of the motor is printed among the
 * firmware's own output, with the cone's true depth. The log goes to standard error.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpt_board.h"
#include "cpt_console.h"

enum { BOTTOM = 6100, STEPS_PER_SAMPLE = 10, PATIENCE_MS = 20000 };

static const char *fault, *typing = "";
static int32_t fault_depth, depth, steps = -12345; /* the counter's zero may be anywhere */
static uint32_t now = UINT32_MAX - 3000;           /* the clock wraps during the descent */
static board_direction motor;
static board_sample newest;
static bool has_set_in, has_sample, log_is_open;

static bool has(const char *name) { return has_set_in && strcmp(fault, name) == 0; }

void board_motor(board_direction direction)
{
    if (direction != motor) {
        printf("[%s at %d]\n", direction == BOARD_DOWN ? "down" : direction == BOARD_UP ? "up" : "stop", depth);
    }
    motor = direction;
    has_sample = false;
}

int32_t board_steps(void) { return steps; }
bool board_at_top(void) { return has("top_closed") || has("shorted") || (depth <= 0 && !has("top_open")); }
uint32_t board_milliseconds(void) { return now; }
bool board_log_open(void) { return log_is_open = !has("no_card"); }
bool board_log_write(const char *line) { return !has("card_full") && fputs(line, stderr) >= 0; }
int board_read(void) { return *typing != '\0' ? *typing++ : -1; }
void board_write(char character) { putchar(character); }

bool board_at_bottom(void)
{
    return depth >= BOTTOM || (has("low_bottom") && depth >= fault_depth) || has("bottom_closed") || has("shorted");
}

bool board_log_close(void)
{
    log_is_open = false;
    return !has("card_pulled");
}

bool board_next_sample(board_sample *sample)
{
    const bool had_one = has_sample;

    *sample = newest;
    has_sample = false;
    return had_one;
}

static void take_sample(void)
{
    newest = (board_sample){steps, (uint16_t)(70 + depth / 8 + depth % 7), (uint16_t)(280 + depth / 16)};
    if (has("stone") || (has("spike") && depth <= fault_depth + 2 * STEPS_PER_SAMPLE) ||
        (has("rattle") && depth / STEPS_PER_SAMPLE % 3 != 0)) {
        newest.load_cell = 4095;
    }
    newest.load_cell = has("cut_load_cell") ? 0 : newest.load_cell;
    newest.film = has("cut_film") ? 0 : has("squeeze") ? 1600 : newest.film;
    has_sample = !has("dead_adc");
}

static void pass_a_millisecond(void)
{
    ++now;
    if (motor != BOARD_STOP && !has("stall") && !(has("stall_going_up") && motor == BOARD_UP)) {
        const bool slips = has("slip") && motor == BOARD_DOWN && steps % 2 == 0;

        steps += has("miscount") ? -motor : motor;
        depth += slips ? 0 : has("reversed") ? -motor : motor;
        if (steps % STEPS_PER_SAMPLE == 0) {
            take_sample();
        }
    }
    if (!has_set_in && depth >= fault_depth) {
        has_set_in = true;
        typing = has("key") ? "stop\r\n" : typing;
    }
}

int main(int count, char **arguments)
{
    fault = arguments[1];
    fault_depth = atoi(arguments[2]);
    cpt_console_start();
    for (int command = 3; command < count; ++command) {
        char line[100];

        snprintf(line, sizeof line, "%s\r\n", arguments[command]);
        typing = line;
        for (int waited = 0; waited < PATIENCE_MS; ++waited) {
            pass_a_millisecond();
            cpt_console_poll();
        }
        if (motor != BOARD_STOP || log_is_open) {
            return 1;
        }
    }
    return 0;
}
