/* Stores the measured collectives as curves, for the link model `primitives`. */
#include <math.h>

#include "base/names.h"
#include "validate/calibrate/segments.h"
#include "validate/calibrate/stage.h"

/* A primitive stands for the library's own choice of algorithm, on all the ranks. */
static bool is_primitive(const fc_curve *curve)
{
    const fc_collective *collective = fc_curve_collective(curve);
    bool is_pingpong = collective == &fc_collectives[FC_PINGPONG] && fc_curve_ranks(curve) == 2;
    return collective && (collective->before != FC_NOBODY || is_pingpong) &&
           !fc_curve_is_overhead(curve) && !fc_curve_forces_algorithm(curve) &&
           !fc_curve_metadata(curve, "group") && !fc_curve_metadata(curve, "protocol");
}

/* What identifies a primitive: its collective, nodes, ranks and library. The caller frees it. */
static char *name_of(const fc_value *entry)
{
    g_auto(fc_diagnostics) quiet = {0};
    return g_strjoin(" ", fc_read_text(&quiet, entry, "collective", ""),
                     fc_read_text(&quiet, entry, "nodes", ""),
                     fc_read_text(&quiet, entry, "ranks", ""),
                     fc_read_text(&quiet, entry, "library", "mpi"), NULL);
}

static fc_value *entry_of(const json_t *result)
{
    fc_value *entry = NULL;
    fc_value_set_text(&entry, "collective", fc_json_get_text(result, "collective"), FC_NOWHERE);
    fc_value_set_text(&entry, "nodes", fc_format_exact(fc_json_get_number(result, "nodes")).text,
                      FC_NOWHERE);
    fc_value_set_text(&entry, "ranks", fc_format_exact(fc_json_get_number(result, "ranks")).text,
                      FC_NOWHERE);
    fc_value_set_text(&entry, "library", json_object_get(result, "protocol") ? "nccl" : "mpi",
                      FC_NOWHERE);
    return entry;
}

static void append_line(fc_value *lines, double from_bytes, const fc_segment *segment, double scale)
{
    g_autofree char *time = g_strdup_printf("%.5gus", scale * MAX(segment->fixed_s, 0) * 1e6),
                    *per_byte =
                        g_strdup_printf("%.5gns", scale * MAX(segment->s_per_byte, 0) * 1e9);
    fc_value *line = NULL;
    fc_value_set_text(&line, "from", fc_format_exact(from_bytes).text, FC_NOWHERE);
    fc_value_set_text(&line, "time", time, FC_NOWHERE);
    fc_value_set_text(&line, "per_byte", per_byte, FC_NOWHERE);
    fc_value_append(lines, NULL, line);
}

/* The fitted lines ignore outliers, but a primitive should reproduce what was measured. So where a
 * size is far off its line, the line is scaled to the measured time, as far as half-way to the
 * neighbouring sizes. */
static void fit_lines(const GArray *samples, fc_value **entry)
{
    static const double MISS = 1.1;
    g_autoptr(GArray) segments = fc_segments_find(samples);
    g_autoptr(GArray) medians = fc_segments_medians(samples);
    g_autoptr(fc_value) lines = fc_value_new(FC_LIST, FC_NOWHERE);
    const fc_segment *segment = &g_array_index(segments, fc_segment, 0), *last = NULL;
    double last_scale = 1, last_bytes = 0;
    for (guint i = 0; i < medians->len; i++) {
        fc_sample sample = g_array_index(medians, fc_sample, i);
        segment += sample.bytes > segment->last_bytes;
        double bytes = (double)sample.bytes,
               scale =
                   sample.time_s / (MAX(segment->fixed_s, 0) + MAX(segment->s_per_byte, 0) * bytes);
        scale = isfinite(scale) && fabs(log(scale)) > log(MISS) ? scale : 1;
        if (segment != last || scale != last_scale)
            append_line(lines,
                        i && scale * last_scale != 1 ? floor(sqrt(bytes * last_bytes)) + 1 : bytes,
                        segment, scale);
        last = segment;
        last_scale = scale;
        last_bytes = bytes;
    }
    fc_value_set_text(entry, "up_to", fc_format_exact(last_bytes).text, FC_NOWHERE);
    fc_value_set(entry, "lines", lines);
}

void fc_calibrate_primitives(fc_calibration *self, const GPtrArray *curves)
{
    g_auto(fc_trials) trials = fc_trials_new();
    for (guint i = 0; i < curves->len; i++)
        if (is_primitive(curves->pdata[i]))
            fc_trials_add(self->diagnostics, &trials, curves->pdata[i], self->platform,
                          self->settings, 0);
    g_autoptr(GHashTable) samples =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(fc_value_unref);
    for (guint i = 0; i < trials.trials->len; i++) {
        const json_t *result = fc_trials_point(&trials, i)->result;
        if (fc_json_get_number(result, "ranks") < 2)
            continue;
        g_autoptr(fc_value) entry = entry_of(result);
        g_autofree char *name = name_of(entry);
        if (!g_hash_table_contains(samples, name)) {
            g_hash_table_insert(samples, g_strdup(name),
                                g_array_new(FALSE, FALSE, sizeof(fc_sample)));
            g_ptr_array_add(entries, fc_value_ref(entry));
        }
        fc_sample sample = {(uint64_t)fc_trials_bytes(&trials, i),
                            fc_trials_at(&trials, i)->sample.time_s};
        g_array_append_val(g_hash_table_lookup(samples, name), sample);
    }
    const fc_value *earlier = fc_value_get(self->platform, "primitives");
    g_autoptr(fc_value) all = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(earlier); i++) {
        g_autofree char *name = name_of(fc_value_item(earlier, i));
        if (!g_hash_table_contains(samples, name))
            fc_value_append(all, NULL, fc_value_ref(fc_value_item(earlier, i)));
    }
    for (guint i = 0; i < entries->len; i++) {
        fc_value *entry = fc_value_ref(entries->pdata[i]);
        g_autofree char *name = name_of(entry);
        fit_lines(g_hash_table_lookup(samples, name), &entry);
        fc_value_append(all, NULL, entry);
    }
    fc_value_set(&self->platform, "primitives", fc_value_count(all) ? all : NULL);
}
