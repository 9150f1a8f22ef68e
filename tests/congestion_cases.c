/* Both models of a lossless fabric against the packet simulator htsim, with PFC and no congestion
 * control. cases/congestion/README.md, in the shared data, describes the cases. */
#include <gsl/gsl_statistics_double.h>

#include "base/text.h"
#include "tests/support.h"

/* The columns of expected.csv. */
enum { CASE, CLASS, RANKS, STATISTIC, PFC_US };

#define LOSSLESS "--set network.flow_control=lossless"
#define PACKET "--link-model packet"

static json_t *simulate_case(const char *folder, const char *name, const char *flags)
{
    return fc_test_json("run --platform '%s/%s.yaml' --replay '%s/%s.goal' %s", folder, name,
                        folder, name, flags);
}

/* The mean or the last of the times of a row's ranks. */
static double predicted_us(const json_t *document, char **row)
{
    const json_t *times = fc_test_at(document, "results.0.rank_time_s");
    g_auto(GStrv) ranks = fc_text_words(row[RANKS], " ");
    bool takes_even = g_str_equal(row[RANKS], "even");
    size_t count = takes_even ? json_array_size(times) / 2 : g_strv_length(ranks);
    double sum_s = 0, last_s = 0;
    for (size_t i = 0; i < count; i++) {
        size_t rank = takes_even ? 2 * i : g_ascii_strtoull(ranks[i], NULL, 10);
        double time_s = json_number_value(json_array_get(times, rank));
        sum_s += time_s;
        last_s = MAX(last_s, time_s);
    }
    return 1e6 * (g_str_equal(row[STATISTIC], "mean") ? sum_s / (double)count : last_s);
}

/* In the other cases htsim's own senders move by a fifth with its buffers or its seed. */
static bool has_steady_classes(const char *name)
{
    return g_regex_match_simple("^(incast|parking-lot|victim-(near|far|long))", name, 0, 0);
}

static void check_cases(const char *flags)
{
    const char *folder = fc_test_shared("cases/congestion");
    if (!folder)
        return;
    g_autofree char *table = g_build_filename(folder, "expected.csv", NULL);
    g_autoptr(GPtrArray) rows = fc_test_rows(table);
    g_autofree double *errors = g_new(double, rows->len);
    size_t classes = 0, others = 0;
    for (guint first = 0, end = 0; first < rows->len; first = end) {
        const char *name = ((char **)rows->pdata[first])[CASE];
        g_autoptr(json_t) document = simulate_case(folder, name, flags);
        double last_us = 0, expected_last_us = 0;
        for (char **row; end < rows->len && g_str_equal((row = rows->pdata[end])[CASE], name);
             end++) {
            double own_us = predicted_us(document, row),
                   expected_us = g_ascii_strtod(row[PFC_US], NULL);
            g_autofree char *what = g_strjoin(" ", name, row[CLASS], row[STATISTIC], NULL);
            if (has_steady_classes(name)) {
                fc_test_near(what, own_us, expected_us, 0.05);
                classes++;
            }
            last_us = MAX(last_us, own_us);
            expected_last_us = MAX(expected_last_us, expected_us);
        }
        if (!has_steady_classes(name) && !g_str_equal(name, "alltoall-unrotated"))
            errors[others++] = fabs(last_us / expected_last_us - 1);
    }
    g_assert_cmpuint(classes, >=, 20);
    g_assert_cmpuint(others, >=, 15);
    g_assert_cmpfloat(gsl_stats_median(errors, 1, others), <=, 0.03);
    g_assert_cmpfloat(gsl_stats_max(errors, 1, others), <=, 0.10);
}

FC_TEST(the_back_pressure_solver_agrees_with_htsim)
{
    check_cases(LOSSLESS);
}

FC_TEST(the_packet_model_agrees_with_htsim)
{
    check_cases(PACKET);
}
