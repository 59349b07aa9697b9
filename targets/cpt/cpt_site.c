#include "cpt_site.h"

#include "cpt_model.h"
#include "cpt_text.h"

static int32_t mean_of(const int32_t values[], int32_t count)
{
    int32_t sum = 0;

    for (int32_t i = 0; i < count; ++i) {
        sum += values[i];
    }
    return (sum + (sum < 0 ? -count : count) / 2) / count;
}

/* Whether the sample standard deviation is over CPT_LARGEST_SPREAD percent of the mean. */
static bool is_spread(const int32_t values[], int32_t count, int32_t mean)
{
    const float largest = (float)mean * (CPT_LARGEST_SPREAD / 100.0f);
    float squares = 0.0f;

    for (int32_t i = 0; i < count; ++i) {
        const float deviation = (float)(values[i] - mean);
        squares += deviation * deviation;
    }
    return squares > (float)(count - 1) * largest * largest;
}

/* Lambert's continued fraction. Six terms reach a float's precision up to CPT_STEEPEST_ANGLE. */
static float tangent(float degrees)
{
    const float radians = degrees * 0.017453293f;
    float denominator = 11.0f;

    for (int32_t odd = 9; odd > 0; odd -= 2) {
        denominator = (float)odd - radians * radians / denominator;
    }
    return radians / denominator;
}

void cpt_print_setting(const char *name, const cpt_setting *setting)
{
    if (setting->is_given) {
        cpt_print(name);
        cpt_print_real(setting->value);
        cpt_print("\n");
    }
}

static void print_estimate(const char *name, const cpt_estimate *estimate)
{
    cpt_print(name);
    cpt_print_real(estimate->value);
    if (estimate->interval != 0) {
        cpt_print(estimate->interval);
        cpt_print_real(estimate->lower);
        cpt_print(" to ");
        cpt_print_real(estimate->upper);
    }
    cpt_print("\n");
}

static void print_strength(float cohesion, float angle, float normal_stress)
{
    cpt_print("shear_strength_kPa ");
    if (angle >= 0.0f && angle <= CPT_STEEPEST_ANGLE) {
        cpt_print_real(cohesion + normal_stress * tangent(angle));
        cpt_print(" at normal stress ");
        cpt_print_real(normal_stress);
    } else {
        cpt_print("none: that friction angle is no soil's");
    }
    cpt_print("\n");
}

static void print_prediction(const cpt_site *site, int32_t tip_mN, int32_t side_mN)
{
    const cpt_model_inputs inputs = {
        .tip_resistance_N = (float)tip_mN / 1000.0f,
        .side_pressure_N = (float)side_mN / 1000.0f,
        .water_content_pct = site->water_content_pct.value,
        .dry_density_g_cm3 = site->dry_density_g_cm3.value,
    };
    cpt_estimate cohesion, angle;
    const soil_status status = cpt_model_predict(&inputs, &cohesion, &angle);

    if (status == SOIL_REFUSED) {
        cpt_print("status REFUSED: an input is far outside the training range\n");
        return;
    }
    print_estimate("cohesion_kPa ", &cohesion);
    print_estimate("friction_angle_deg ", &angle);
    if (site->normal_stress_kPa.is_given) {
        print_strength(cohesion.value, angle.value, site->normal_stress_kPa.value);
    }
    cpt_print(CPT_MODEL_CAUTIONS);
    cpt_print(status == SOIL_OK ? "status in range\n" : "status OUTSIDE the training range\n");
}

void cpt_site_report(const cpt_site *site)
{
    const int32_t count = site->repeats;
    const int32_t tip = mean_of(site->tip_mN, count), side = mean_of(site->side_mN, count);

    cpt_print_line("penetrations ", count, 0);
    cpt_print_line("tip_resistance_N ", tip, 3);
    cpt_print_line("side_pressure_N ", side, 3);
    if (count > 1) {
        const bool is_wide = is_spread(site->tip_mN, count, tip) || is_spread(site->side_mN, count, side);
        cpt_print(is_wide ? "spread OVER " CPT_LARGEST_SPREAD_TEXT "\n" : "spread ok\n");
    }
    cpt_print_setting("water_content_pct ", &site->water_content_pct);
    cpt_print_setting("dry_density_g_cm3 ", &site->dry_density_g_cm3);
    if (CPT_MODEL_NEEDS_WATER_CONTENT && !site->water_content_pct.is_given) {
        cpt_print("status waiting: type water PERCENT, then predict\n");
    } else if (CPT_MODEL_NEEDS_DRY_DENSITY && !site->dry_density_g_cm3.is_given) {
        cpt_print("status waiting: type density G_PER_CM3, then predict\n");
    } else {
        print_prediction(site, tip, side);
    }
}
