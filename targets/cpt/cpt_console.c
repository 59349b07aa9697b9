#include "cpt_console.h"

#include "cpt_cycle.h"
#include "cpt_model.h"
#include "cpt_site.h"
#include "cpt_text.h"
#include "soil_self_test.h"

static const char *const fault_texts[] = {
    [CPT_NOT_AT_TOP] = "the cone is not at the top: type home",
    [CPT_STOPPED] = "stopped by a key",
    [CPT_BOTH_SWITCHES] = "both limit switches are closed",
    [CPT_SWITCH_STAYS] = "a limit switch did not open",
    [CPT_TOP_NOT_FOUND] = "the upper limit switch did not close",
    [CPT_STALLED] = "the motor is not stepping",
    [CPT_WRONG_WAY] = "the steps run the wrong way",
    [CPT_LOST_STEPS] = "the motor lost steps on the way down",
    [CPT_OVERLOAD] = "overload",
    [CPT_NO_SAMPLES] = "no samples from the ADC",
    [CPT_LOAD_CELL_DEAD] = "no signal from the load cell",
    [CPT_LOG_FAILED] = "cannot write the log",
};

static const char *const signal_texts[] = {
    [CPT_CHAIN_BACKWARDS] = "the samples run backwards",
    [CPT_CHAIN_SATURATED] = "a sensor saturated",
    [CPT_CHAIN_SHORT] = "stopped short of the window",
    [CPT_CHAIN_LATE] = "too few samples ahead of the window",
    [CPT_CHAIN_GAP] = "samples are missing in the window",
    [CPT_CHAIN_NO_SIGNAL] = "no signal from a sensor",
};

static cpt_cycle cycle;
static cpt_site site;
static bool passed_self_test, is_busy;
static char line[32];
static uint32_t line_length; /* sizeof line once too much was typed */

/* What follows `word` and any spaces, or a null pointer if the line starts otherwise. */
static const char *after(const char *word)
{
    const char *rest = line;

    while (*word != '\0') {
        if (*rest++ != *word++) {
            return 0;
        }
    }
    while (*rest == ' ') {
        ++rest;
    }
    return rest;
}

static bool line_is(const char *word)
{
    const char *const rest = after(word);

    return rest != 0 && *rest == '\0';
}

/* False if the line is another command. A mistyped number leaves no value, rather than the earlier one. */
static bool try_setting(const char *word, const char *name, cpt_setting *setting)
{
    const char *const number = after(word);

    if (number == 0) {
        return false;
    }
    setting->is_given = line_length < sizeof line && cpt_parse(number, &setting->value);
    cpt_print_setting(name, setting);
    if (!setting->is_given) {
        cpt_print("error: type a number of up to 7 digits, such as 17.5\n");
    }
    return true;
}

static void measure(void)
{
    if (!passed_self_test) {
        cpt_print("error: the model failed its self-test\n");
    } else if (site.repeats == CPT_MOST_REPEATS) {
        cpt_print("error: this site is full: type new\n");
    } else {
        cpt_cycle_measure(&cycle);
        is_busy = true;
    }
}

static void obey(void)
{
    if (line_is("measure")) {
        measure();
    } else if (line_is("home")) {
        cpt_cycle_home(&cycle);
        is_busy = true;
    } else if (line_is("new")) {
        site = (cpt_site){.normal_stress_kPa = site.normal_stress_kPa};
    } else if (line_is("predict")) {
        if (site.repeats > 0) {
            cpt_site_report(&site);
        } else {
            cpt_print("error: no penetration yet: type measure\n");
        }
    } else if (!line_is("stop") && !try_setting("water", "water_content_pct ", &site.water_content_pct) &&
               !try_setting("density", "dry_density_g_cm3 ", &site.dry_density_g_cm3) &&
               !try_setting("stress", "normal_stress_kPa ", &site.normal_stress_kPa)) {
        cpt_print("error: the commands are new, water, density, stress, measure, predict, home and stop\n");
    }
    cpt_print(!is_busy ? "ready\n" : cycle.direction != BOARD_STOP ? "moving: any key stops\n" : "");
}

static void take_key(int key)
{
    if (key != '\r' && key != '\n') {
        if (line_length < sizeof line) {
            line[line_length++] = (char)key;
        }
    } else if (line_length > 0) {
        line[line_length < sizeof line ? line_length : sizeof line - 1] = '\0';
        obey();
        line_length = 0;
    }
}

static void print_fault(const char *label, cpt_fault fault)
{
    if (fault != CPT_NO_FAULT) {
        cpt_print(label);
        cpt_print(fault == CPT_BAD_SIGNAL ? signal_texts[cycle.signal] : fault_texts[fault]);
        cpt_print("\n");
    }
}

static void report_cycle(void)
{
    print_fault("FAULT, no result: ", cycle.descent_fault);
    print_fault("FAULT in retracting: ", cycle.retraction_fault);
    if (cycle.has_forces) {
        site.tip_mN[site.repeats] = cycle.forces.tip_mN;
        site.side_mN[site.repeats++] = cycle.forces.side_mN;
        cpt_site_report(&site);
    }
    cpt_print("ready\n");
}

void cpt_console_start(void)
{
    board_motor(BOARD_STOP);
    passed_self_test = soil_self_test() == 0;
    cpt_print("penetrometer, model " CPT_MODEL_FINGERPRINT "\n");
    cpt_print(passed_self_test ? "self-test passed\nready\n" : "self-test FAILED\nready\n");
}

void cpt_console_poll(void)
{
    const int key = board_read();

    if (is_busy) {
        /* Enter is spared because a terminal may send its second half after the motor has started. */
        if (key >= 0 && key != '\r' && key != '\n') {
            cpt_cycle_stop(&cycle);
        }
        cpt_cycle_poll(&cycle);
        if (cycle.direction == BOARD_STOP) {
            is_busy = false;
            report_cycle();
        }
    }
    if (key >= 0) {
        take_key(key);
    }
}
