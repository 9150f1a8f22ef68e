/* Says what to measure next: first what would narrow the ranges most, and then what would determine
 * each parameter. */
#include "sim/study/ranges.h"
#include "validate/calibrate/record.h"

/* The most nodes on which an MPI collective was measured, and that collective. */
static int find_largest_job(const fc_trials *trials, const char **collective)
{
    int most = 0;
    for (guint i = 0; i < trials->trials->len; i++) {
        const json_t *result = fc_trials_point(trials, i)->result;
        const fc_collective *own = fc_curve_collective(fc_trials_at(trials, i)->curve);
        int nodes = (int)fc_json_get_number(result, "nodes");
        if (own && own->before != FC_NOBODY && nodes > most) {
            most = nodes;
            *collective = own->name;
        }
    }
    return most;
}

static double factor_of(const fc_value *spreads, fc_circumstances circumstances)
{
    fc_range range = fc_spreads_range(spreads, &circumstances);
    return range.high / range.low;
}

/* Judges by a short collective on the whole machine, which has the widest range. NULL if no
 * measurement of a quarter of the machine or less would help. */
static json_t *advice_on_ranges(const fc_calibration *self, const fc_trials *trials)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, self->platform);
    g_autoptr(fc_value) spreads = fc_spreads_load(&quiet);
    const char *part = fc_result_part(fc_trials_point(trials, 0)->result), *collective = NULL;
    int measured = find_largest_job(trials, &collective), nodes = platform ? platform->nodes : 0,
        wanted = measured < 2 ? 2 : fc_nodes_worth_measuring(measured, nodes);
    if (wanted == 0 || wanted > nodes || !strchr(part, ' '))
        return NULL;
    fc_circumstances now = {.kind = g_str_has_prefix(part, "mpi") ? "mpi" : "nccl",
                            .basis = measured < 2 ? FC_CALIBRATED : FC_MEASURED,
                            .nodes = nodes,
                            .doublings = log2((double)nodes / MAX(measured, 2)),
                            .is_collective = true,
                            .is_latency_bound = true},
                     then = now;
    then.basis = FC_MEASURED;
    then.doublings = log2((double)nodes / wanted);
    if (factor_of(spreads, then) > factor_of(spreads, now) - 0.1)
        return NULL;
    return json_sprintf(
        "%s on %d full nodes, which would narrow the range of its short calls on all %d from a "
        "factor of %.1f to %.1f",
        measured < 2 ? "each collective that you want to predict, such as allreduce," : collective,
        wanted, nodes, factor_of(spreads, now), factor_of(spreads, then));
}

json_t *fc_calibration_advise(fc_calibration *self, const fc_trials *trials)
{
    json_t *advice = json_array();
    g_autoptr(json_t) asked = json_object();
    json_array_append_new(advice, trials->trials->len ? advice_on_ranges(self, trials) : NULL);
    for (size_t i = 0; i < json_array_size(self->parameters); i++) {
        const char *ask = fc_json_get_text(json_array_get(self->parameters, i), "advice");
        if (ask && !json_object_get(asked, ask)) {
            json_object_set_new(asked, ask, json_true());
            json_array_append_new(advice, json_string(ask));
        }
    }
    g_autoptr(fc_value) next = fc_value_new(FC_LIST, FC_NOWHERE);
    for (size_t i = 0; i < json_array_size(advice); i++)
        fc_value_append(next, NULL,
                        fc_value_scalar(json_string_value(json_array_get(advice, i)), FC_NOWHERE));
    fc_value_set(&self->platform, "calibration.measure_next", fc_value_count(next) ? next : NULL);
    return advice;
}
