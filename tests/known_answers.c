/* The cases in cases/: closed forms, and GOAL schedules with the times that LogGOPSim gave. */
#include "tests/support.h"

static void check_closed_forms(const char *area)
{
    g_autoptr(GPtrArray) rows = fc_test_rows(fc_test_source("tests/cases/closed-form.csv"));
    int checked = 0;
    for (guint i = 0; i < rows->len; i++) {
        char **cells = rows->pdata[i];
        if (strcmp(cells[0], area) != 0)
            continue;
        g_autoptr(json_t) document = fc_test_json(
            "run --platform '%s/%s' %s", fc_test_source("tests/cases"), cells[1], cells[2]);
        fc_test_near(cells[2], fc_test_number(document, "results.0.time_s") * 1e6,
                     g_ascii_strtod(cells[3], NULL), 1e-3);
        checked++;
    }
    g_assert_cmpint(checked, >=, 5);
}

FC_TEST(core_closed_forms_hold)
{
    check_closed_forms("core");
}

FC_TEST(fabric_closed_forms_hold)
{
    check_closed_forms("fabric");
}

FC_TEST(library_closed_forms_hold)
{
    check_closed_forms("library");
}

FC_TEST(loggp_gives_each_rank_the_time_that_loggopsim_gives)
{
    g_autoptr(GPtrArray) rows = fc_test_rows(fc_test_source("tests/cases/goal/expected.csv"));
    for (guint i = 0; i < rows->len; i++) {
        char **cells = rows->pdata[i];
        g_autoptr(json_t) result =
            fc_test_simulate("platform: {nodes: {count: 64}, network: {link: {loggp: {L: %sns, o: "
                             "%sns, g: %sns, G: %sns, O: %sns, S: %s}}}},"
                             "link_model: loggp, workload: {kind: replay, trace: '%s/%s'}",
                             cells[1], cells[2], cells[3], cells[4], cells[5], cells[6],
                             fc_test_source("tests/cases/goal"), cells[0]);
        g_auto(GStrv) expected = g_strsplit(cells[8], " ", -1);
        const json_t *times = json_object_get(result, "rank_time_s");
        g_assert_cmpuint(json_array_size(times), ==, g_strv_length(expected));
        for (size_t rank = 0; expected[rank]; rank++)
            fc_test_near(cells[0], json_number_value(json_array_get(times, rank)) * 1e9,
                         g_ascii_strtod(expected[rank], NULL), 1e-6);
    }
}
