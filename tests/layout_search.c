/* The search for a transformer's fastest layout. */
#include "tests/support.h"

#define JOB                                                                                        \
    "--platform h100-ndr --model llama3-8b --ranks 8 --set sequence=2048 --set global_batch=16"

static double least_time_s(const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    double least_s = INFINITY;
    for (size_t i = 0; i < json_array_size(results); i++) {
        g_assert_true(json_is_true(json_object_get(json_array_get(results, i), "fits_memory")));
        least_s = fmin(least_s, fc_test_number(json_array_get(results, i), "time_s"));
    }
    return least_s;
}

FC_TEST(the_shortlist_holds_the_fastest_of_all_layouts)
{
#define FEW_AXES " --set context_parallel=1 --set recompute=none --set interleave=1 --set zero=1"
    g_autoptr(json_t) all = fc_test_json("run " JOB FEW_AXES " --layouts 1000"),
                      few = fc_test_json("run " JOB FEW_AXES " --layouts 4");
    g_assert_cmpuint(json_array_size(json_object_get(all, "results")), >, 20);
    g_assert_cmpuint(json_array_size(json_object_get(few, "results")), ==, 4);
    assert_exact(least_time_s(few), least_time_s(all));
}

FC_TEST(plan_searches_an_open_layout_and_gives_keys_that_repeat_it)
{
    g_autoptr(json_t) plan = fc_test_json("plan " JOB);
    json_t *results = json_object_get(plan, "results"), *value = NULL;
    g_autoptr(GString) settings = g_string_new(NULL);
    const char *key = NULL;
    for (size_t i = 0; i < json_array_size(results); i++)
        if (json_is_true(json_object_get(json_array_get(results, i), "chosen")))
            json_object_foreach(json_object_get(json_array_get(results, i), "layout_keys"), key,
                                value)
                g_string_append_printf(settings, " --set %s=%s", key, json_string_value(value));
    g_autoptr(json_t) again = fc_test_json("run " JOB "%s", settings->str);
    assert_near(least_time_s(again), least_time_s(plan), 0.02);
}

FC_TEST(a_search_that_cannot_be_made_says_why)
{
    static const char *const cases[][2] = {
        {"--model llama3-405b --set global_batch=8", "no layout of llama3-405b fits on 8 ranks"},
        {"--model llama3-8b --batch 8", "give 'global_batch' and no 'batch'"},
        {"--model llama3-8b --set global_batch=8 --step-time 1s", "a step_time holds for one"},
        {"--model resnet50 --set global_batch=8", "a search needs a transformer"},
        {"--model llama3-8b --set global_batch=8 --set tensor_parallel=3", "no layout divides"},
        {"--model llama3-8b --set global_batch=8 --set zero=7", "unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        fc_test_refused(2, cases[i][1], "plan --platform h100-ndr --ranks 8 --layouts 2 %s",
                        cases[i][0]);
}
