/* Which steps of a run of molecular dynamics are simulated. */
#include "models/workload/md/schedule.h"

/* A run of up to 200 steps is always simulated whole. Noise needs more stretches to show its
 * scatter. */
enum { SHORT_RUN = 200, FIRST_STRETCH = 40, MEASURED = 2, MEASURED_WITH_NOISE = 8 };

static double least_common_multiple(int a, int b)
{
    int divisor = a;
    for (int rest = b; rest;) {
        int next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (double)a * b / divisor;
}

fc_md_schedule fc_md_schedule_of(const fc_md *md, const fc_environment *environment)
{
    fc_md_schedule whole = {.steps = md->steps};
    if (environment->tolerance == 0 || md->steps <= SHORT_RUN)
        return whole;
    double wanted = FIRST_STRETCH * pow(4, environment->attempt->number),
           with_outputs = md->thermo ? least_common_multiple(md->rebuild, md->thermo) : md->rebuild;
    bool has_outputs = with_outputs <= MAX(4 * wanted, md->rebuild);
    double period = has_outputs ? with_outputs : md->rebuild,
           stretch = ceil(wanted / period) * period;
    int measured = fc_noise_is_on(&environment->platform->noise) ? MEASURED_WITH_NOISE : MEASURED;
    /* At least the last step comes after the stretches. */
    double left_out = floor((md->steps - 1) / stretch) - (1 + measured);
    if (left_out * stretch < md->steps / 4.0)
        return whole;
    return (fc_md_schedule){md->steps - (int)(left_out * stretch), (int)stretch, measured, left_out,
                            has_outputs ? 0 : floor((md->steps - 1.0) / md->thermo)};
}

bool fc_md_prints(const fc_md *md, const fc_md_schedule *schedule, int step)
{
    return step == 0 || step == schedule->steps ||
           (md->thermo && schedule->left_out_outputs == 0 && step % md->thermo == 0);
}
