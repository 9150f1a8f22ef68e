/* The shortcuts keep to the tolerance that a result reports: random runs against the same ones at
 * tolerance 0. FABRICAST_CASES sets the cases of each kind, and FABRICAST_FIRST_CASE their first
 * seed. */
#include "tests/random_runs.h"
#include "tests/support.h"

/* Fewer cases under the sanitizers. */
#define THINNED(cases) (((cases) + FC_SWEEP_STRIDE - 1) / FC_SWEEP_STRIDE)

static int from_environment(const char *name, int usual)
{
    return g_getenv(name) ? (int)g_ascii_strtoll(g_getenv(name), NULL, 10) : usual;
}

static void assert_within_tolerance(const char *scenario, const json_t *quick, const json_t *exact,
                                    double tolerance)
{
    fc_test_near(scenario, fc_test_number(quick, "time_s"), fc_test_number(exact, "time_s"),
                 tolerance);
    fc_test_near(scenario, fc_test_number(quick, "network_bytes"),
                 fc_test_number(exact, "network_bytes"), tolerance);
    fc_test_near(scenario, fc_test_number(exact, "skipped_messages"), 0, 0);
}

/* Returns how many of the runs left messages out. */
static int compare_with_exact(fc_random_run *make, guint32 kind, int usual_cases)
{
    int shortened = 0;
    int first = from_environment("FABRICAST_FIRST_CASE", 0),
        cases = from_environment("FABRICAST_CASES", usual_cases);
    for (int seed = first; seed < first + cases; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){kind, seed}, 2);
        g_autofree char *scenario = make(random);
        g_autoptr(json_t) exact = fc_test_simulate("tolerance: 0, %s", scenario);
        /* The second is there because a wide tolerance lets more shortcuts through. */
        static const char *const tolerances[] = {"", "tolerance: 5%, "};
        for (size_t i = 0; i < G_N_ELEMENTS(tolerances); i++) {
            g_autoptr(json_t) quick = fc_test_simulate("%s%s", tolerances[i], scenario);
            double tolerance = fc_test_number(quick, "tolerance");
            assert_within_tolerance(scenario, quick, exact, tolerance);
            shortened += fc_test_number(quick, "skipped_messages") > 0;
            const json_t *jobs = json_object_get(exact, "job_results");
            for (size_t job = 0; job < json_array_size(jobs); job++)
                assert_within_tolerance(scenario,
                                        json_array_get(json_object_get(quick, "job_results"), job),
                                        json_array_get(jobs, job), tolerance);
            g_test_message(
                "case %u.%d, tolerance %g%%: off by %+.4f%%, %.0f of %.0f messages skipped: %s",
                kind, seed, 100 * tolerance,
                100 * (fc_test_number(quick, "time_s") / fc_test_number(exact, "time_s") - 1),
                fc_test_number(quick, "skipped_messages"), fc_test_number(quick, "messages"),
                scenario);
        }
    }
    return shortened;
}

FC_TEST(transformers_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_transformer, 1, THINNED(4));
}

FC_TEST(replicas_of_a_pipeline_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_replicas, 11, 1);
}

FC_TEST(busy_pipelines_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_busy_pipeline, 14, THINNED(3));
}

FC_TEST(folded_channels_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_channels, 12, THINNED(12));
}

FC_TEST(data_parallel_jobs_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_data_parallel, 2, THINNED(4));
}

FC_TEST(long_rings_and_pipelines_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_long_call, 3, THINNED(4));
}

FC_TEST(deep_trees_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_deep_tree, 15, 1);
}

FC_TEST(crowded_links_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_crowded_call, 4, THINNED(2));
}

FC_TEST(stepped_crowds_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_crowd, 13, THINNED(2));
}

FC_TEST(symmetric_calls_keep_to_the_tolerance)
{
    g_assert_cmpint(compare_with_exact(fc_random_symmetric_call, 7, 6), >, 0);
}

FC_TEST(thinned_all_to_alls_keep_to_the_tolerance)
{
    g_assert_cmpint(compare_with_exact(fc_random_call_at_once, 8, 3), >, 0);
}

FC_TEST(the_loops_of_benchmarks_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_loop, 5, THINNED(20));
}

FC_TEST(long_runs_of_molecular_dynamics_keep_to_the_tolerance)
{
    compare_with_exact(fc_random_md, 6, THINNED(4));
}
