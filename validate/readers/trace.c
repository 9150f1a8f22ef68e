/* Reads what the run of a trace took, as a curve of two samples: in all, and for communication. */
#include "models/workload/replay/trace.h"
#include "models/workload/replay/gpu/recording.h"
#include "validate/readers/curve.h"

/* Takes `recorded`. */
static fc_curve *add_curve(GPtrArray *curves, const char *path, int ranks, GArray *recorded)
{
    fc_position at = {g_intern_string(path), 0, 0};
    fc_curve *curve = fc_curve_add(curves, at);
    curve->recorded = recorded;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    fc_value_set_text(&curve->workload, "kind", "replay", at);
    fc_value_set_text(&curve->workload, "trace", whole, at);
    fc_value_set_text(&curve->metadata, "collective", "trace", at);
    if (ranks > 0)
        fc_value_set_text(&curve->metadata, "ranks", fc_format_exact(ranks).text, at);
    return curve;
}

void fc_curve_add_trace(fc_diagnostics *diagnostics, const char *anchor, GPtrArray *curves)
{
    static const char *const keys[] = {"time_s", "mpi_time_s"};
    int nodes = 0, ranks = fc_otf2_ranks(diagnostics, anchor, &nodes);
    GArray *times = fc_is_ok(diagnostics) ? fc_otf2_times(diagnostics, anchor) : NULL;
    if (!times)
        return;
    fc_curve *curve = add_curve(curves, anchor, ranks, times);
    fc_sample total = {0}, inside = {0};
    for (int rank = 0; rank < ranks; rank++) {
        total.time_s = MAX(total.time_s, g_array_index(times, fc_recorded, rank).time_s);
        inside.time_s += g_array_index(times, fc_recorded, rank).mpi_time_s / ranks;
    }
    if (fc_curve_add_sample(curve, total))
        fc_curve_add_sample(curve, inside);
    curve->result_keys = keys;
    curve->usual_nodes = nodes;
}

/* The replay gives the same warnings as this reading, so those are dropped here. */
void fc_curve_add_gpu_trace(fc_diagnostics *diagnostics, const char *path, GPtrArray *curves)
{
    static const char *const keys[] = {"time_s", "collective_s"};
    g_auto(fc_diagnostics) own = {0};
    int ranks = fc_gpu_recording_world(&own, path, fc_gpu_format_of(path));
    g_autoptr(fc_gpu_recording) recording =
        fc_is_ok(&own) ? fc_gpu_recording_read(&own, path, (fc_trace_options){1, 1, NULL, ranks})
                       : NULL;
    fc_diagnostics_take_error(diagnostics, &own);
    if (!recording)
        return;
    GArray *times = g_array_new(FALSE, FALSE, sizeof(fc_recorded));
    for (int file = 0; file < (int)recording->trace->graphs->len; file++) {
        fc_recorded rank = {fc_gpu_trace_graph(recording->trace, file)->rank,
                            recording->rank_step_s[file], recording->rank_least_s[file]};
        g_array_append_val(times, rank);
    }
    fc_curve *curve = add_curve(curves, path, ranks, times);
    curve->ranks_are_sure = ranks > 0;
    curve->result_keys = keys + !fc_curve_add_sample(curve, (fc_sample){0, recording->step_s});
    fc_curve_add_sample(curve, (fc_sample){0, recording->least_s});
}
