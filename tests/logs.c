/* What the tests of logs share. */
#include "tests/logs.h"

#include <gsl/gsl_randist.h>

#include "validate/readers/logs.h"

static const char *metadata(const fc_curve *curve, const char *key)
{
    return fc_curve_metadata(curve, key) ? fc_curve_metadata(curve, key) : "?";
}

char *fc_test_read_log(const char *path)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_logs) logs = {0};
    g_autoptr(fc_value) name = fc_value_scalar(path, FC_NOWHERE);
    fc_logs_add(&diagnostics, &logs, name, NULL);
    fc_logs_finish(&diagnostics, &logs, NULL);
    fc_logs_warn_of_failures(&diagnostics, &logs);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < logs.curves->len; i++) {
        const fc_curve *curve = logs.curves->pdata[i];
        fc_sample last = fc_curve_sample(curve, curve->samples->len - 1);
        g_string_append_printf(text, "%s %s/%s %s %s %u %.0f:%.4g\n", metadata(curve, "collective"),
                               metadata(curve, "ranks"), metadata(curve, "nodes"),
                               metadata(curve, "method"), metadata(curve, "library"),
                               curve->samples->len, (double)last.bytes, last.time_s * 1e6);
    }
    for (guint i = 0; diagnostics.warnings && i < diagnostics.warnings->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)diagnostics.warnings->pdata[i]);
    return g_string_free(g_string_append(text, diagnostics.error ? diagnostics.error->message : ""),
                         FALSE);
}

void fc_test_measure(const char *path, double noise, guint32 seed, const char *arguments)
{
    g_autoptr(json_t) document = fc_test_json("run %s", arguments);
    const json_t *results = json_object_get(document, "results");
    g_autoptr(GString) table = g_string_new("collective,nodes,ranks,bytes,time_us,method\n");
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, seed);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *one = json_array_get(results, i);
        double factor =
            noise > 0 ? gsl_ran_lognormal(random, 0, noise) * ((i + seed) % 29 == 7 ? 3 : 1) : 1;
        g_string_append_printf(
            table, "%s,%.0f,%.0f,%.0f,%.6f,%s\n", fc_json_get_text(one, "collective"),
            fc_json_get_number(one, "nodes"), fc_json_get_number(one, "ranks"),
            fc_json_get_number(one, "bytes"), fc_json_get_number(one, "time_s") * 1e6 * factor,
            fc_json_get_text(one, "method"));
    }
    gsl_rng_free(random);
    fc_test_write(path, table->str);
}
