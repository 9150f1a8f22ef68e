/* Reads what an OTF2 archive's run took, as a curve of two samples. */
#include "models/workload/replay/trace.h"
#include "validate/readers/curve.h"

void fc_curve_add_trace(fc_diagnostics *diagnostics, const char *anchor, GPtrArray *curves)
{
    int nodes = 0, ranks = fc_otf2_ranks(diagnostics, anchor, &nodes);
    GArray *times = fc_is_ok(diagnostics) ? fc_otf2_times(diagnostics, anchor) : NULL;
    if (!times)
        return;
    fc_position at = {g_intern_string(anchor), 0, 0};
    fc_curve *curve = fc_curve_add(curves, at);
    curve->recorded = times;
    fc_sample total = {0}, inside = {0};
    for (int rank = 0; rank < ranks; rank++) {
        total.time_s = MAX(total.time_s, g_array_index(times, fc_recorded, rank).time_s);
        inside.time_s += g_array_index(times, fc_recorded, rank).mpi_time_s / ranks;
    }
    if (fc_curve_add_sample(curve, total))
        fc_curve_add_sample(curve, inside);
    g_autofree char *whole = g_canonicalize_filename(anchor, NULL);
    fc_value_set_text(&curve->workload, "kind", "replay", at);
    fc_value_set_text(&curve->workload, "trace", whole, at);
    fc_value_set_text(&curve->metadata, "collective", "trace", at);
    fc_value_set_text(&curve->metadata, "ranks", fc_format_exact(ranks).text, at);
    curve->usual_nodes = nodes;
}
