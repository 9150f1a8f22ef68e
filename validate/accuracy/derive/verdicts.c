/* Counts the false alarms and the misses of validate's verdicts. */
#include "validate/accuracy/derive/derive.h"
#include "validate/diagnose/aspects.h"

/* The times of large sizes are multiplied by these: half of the bandwidth, and a loss of 15%. */
static const double PRESETS_SLOWDOWN = 2, CALIBRATED_SLOWDOWN = 1 / 0.85;

typedef struct {
    int logs, false_alarms;
    int large, large_caught; /* logs with sizes that bandwidth limits */
    int wire, wire_caught;   /* those of them in which a link is that limit */
} counts;

static bool is_called_slower(const GArray *readings, double slowdown)
{
    g_autofree fc_reading *copy = g_memdup2(readings->data, readings->len * sizeof *copy);
    for (guint i = 0; i < readings->len; i++)
        copy[i].factor *= copy[i].regime == FC_BANDWIDTH ? slowdown : 1;
    fc_finding findings[FC_ASPECT_COUNT];
    fc_aspects_judge(copy, readings->len, findings);
    return fc_findings_have(findings, FC_SLOWER);
}

static void count_log(counts *self, const GArray *readings, double slowdown)
{
    const fc_reading *last = &g_array_index(readings, fc_reading, readings->len - 1);
    bool is_large = last->regime == FC_BANDWIDTH,
         is_caught = is_large && is_called_slower(readings, slowdown);
    self->logs++;
    self->false_alarms += is_called_slower(readings, 1);
    self->large += is_large;
    self->large_caught += is_caught;
    self->wire += is_large && last->is_wire_bound;
    self->wire_caught += is_caught && last->is_wire_bound;
}

/* `spreads` keeps the weights that have been fitted so far. */
static fc_reading read_row(const GArray *points, GHashTable *spreads, const char *path,
                           const json_t *row)
{
    fc_circumstances circumstances = fc_reading_circumstances(row);
    g_autofree char *key =
        g_strdup_printf("%s %s %d", fc_machine_of(path), circumstances.kind, circumstances.basis);
    if (!g_hash_table_contains(spreads, key)) {
        fc_spread spread = fc_spread_without(points, &circumstances, fc_machine_of(path));
        g_hash_table_insert(spreads, g_strdup(key), g_memdup2(&spread, sizeof spread));
    }
    return fc_reading_of(row, g_hash_table_lookup(spreads, key));
}

static void print_file(fc_diagnostics *diagnostics, const GArray *points, GHashTable *spreads,
                       const char *path)
{
    static const char *const sets[] = {"presets", "predicted", "fitted"};
    counts found[G_N_ELEMENTS(sets)] = {0};
    bool is_of_presets = g_str_has_suffix(path, "-presets.csv");
    g_autoptr(json_t) rows = fc_read_csv_rows(diagnostics, path);
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(fc_reading));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        fc_reading reading = read_row(points, spreads, path, row);
        g_array_append_val(readings, reading);
        if (json_equal(json_object_get(row, "curve"),
                       json_object_get(json_array_get(rows, i + 1), "curve")))
            continue;
        count_log(&found[is_of_presets ? 0 : 1 + json_is_true(json_object_get(row, "fitted"))],
                  readings, is_of_presets ? PRESETS_SLOWDOWN : CALIBRATED_SLOWDOWN);
        g_array_set_size(readings, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        if (found[i].logs)
            g_print("%s %s %d %d %d %d %d %d\n", path, sets[i], found[i].logs,
                    found[i].false_alarms, found[i].large, found[i].large_caught, found[i].wire,
                    found[i].wire_caught);
}

void fc_derive_verdicts(fc_diagnostics *diagnostics, char **paths)
{
    g_autoptr(GArray) points = fc_read_range_points(diagnostics, paths);
    g_autoptr(GHashTable) spreads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; *paths && fc_is_ok(diagnostics); paths++)
        print_file(diagnostics, points, spreads, *paths);
}
