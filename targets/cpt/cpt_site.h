/* What is known of one site, and the report on it. */
#ifndef CPT_SITE_H
#define CPT_SITE_H

#include <stdbool.h>

#include "cpt_chain.h"

enum { CPT_MOST_REPEATS = 9 };

typedef struct {
    bool is_given;
    float value;
} cpt_setting;

/* All zeros is a new site. */
typedef struct {
    int32_t repeats;
    int32_t tip_mN[CPT_MOST_REPEATS], side_mN[CPT_MOST_REPEATS];
    cpt_setting water_content_pct, dry_density_g_cm3, normal_stress_kPa;
} cpt_site;

/* Prints a line, if the setting is given. */
void cpt_print_setting(const char *name, const cpt_setting *setting);

/* Prints the model's inputs, the prediction and its status. The site must have a penetration. */
void cpt_site_report(const cpt_site *site);

#endif
