/* The ranges of predictions: what widens them, and what `validate` and `plan` make of them. */
#include "sim/study/spread.h"
#include "tests/support.h"

#define ALLREDUCE "run --collective allreduce --platform "

static double factor_in(const json_t *result)
{
    return fc_json_get_number(result, "range_high_s") / fc_json_get_number(result, "range_low_s");
}

static double factor_of(const char *arguments)
{
    g_autoptr(json_t) document = fc_test_json("%s", arguments);
    const json_t *result = fc_test_at(document, "results.0");
    g_assert_cmpfloat(fc_json_get_number(result, "range_low_s"), <=,
                      fc_json_get_number(result, "time_s"));
    g_assert_cmpfloat(fc_json_get_number(result, "range_high_s"), >=,
                      fc_json_get_number(result, "time_s"));
    return factor_in(result);
}

static void assert_basis(const char *arguments, const char *basis)
{
    g_autoptr(json_t) document = fc_test_json("%s", arguments);
    g_assert_cmpstr(json_string_value(fc_test_at(document, "results.0.circumstances.basis")), ==,
                    basis);
}

FC_TEST(each_end_of_a_range_is_the_exponential_of_its_weighted_terms)
{
    fc_spread spread = {.faster = {0.1, 0, 0.05}, .slower = {0.2, 0, 0.1, 0, 0.3}};
    fc_range range =
        fc_spread_range(&spread, &(fc_circumstances){.doublings = 3, .is_latency_bound = true});
    /* Three doublings make a distance of 2. */
    assert_exact(range.low, exp(-0.1 - 2 * 0.05));
    assert_exact(range.high, exp(0.2 + 2 * 0.1 + 2 * 0.3));
}

FC_TEST(a_plain_link_has_no_range_and_its_table_no_such_column)
{
    assert_exact(factor_of(ALLREDUCE "ideal --ranks 8 --size 1MB"), 1);
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast " ALLREDUCE "ideal --ranks 8 --size 1MB");
    g_assert_null(strstr(outcome.out, "range"));
}

FC_TEST(calibration_narrows_a_range_and_distance_and_latency_widen_it)
{
    double near = factor_of(ALLREDUCE "abci-calibrated --ranks 16 --size 1MiB"),
           far = factor_of(ALLREDUCE "abci-calibrated --ranks 128 --size 1MiB");
    g_assert_cmpfloat(near, >, 1.05);
    g_assert_cmpfloat(near, <, far);
    g_assert_cmpfloat(far, <, factor_of(ALLREDUCE "abci-calibrated --ranks 128 --size 8"));
    g_assert_cmpfloat(far, <, factor_of(ALLREDUCE "abci --ranks 128 --size 1MiB"));
}

FC_TEST(only_a_call_like_a_measured_one_on_the_same_hardware_counts_as_measured)
{
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB", "measured");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --set nodes.count=64", "measured");
    assert_basis(ALLREDUCE "abci-calibrated --size 1GiB --ranks 16", "calibrated");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --algorithm linear", "calibrated");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --set network.link=ndr", "calibrated");
    assert_basis("run --platform abci-calibrated --collective bcast --size 1MiB", "calibrated");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --library nccl", "presets");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --set nodes.reduction_rate=1GB/s",
                 "calibrated");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --link-model loggp", "calibrated");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --buffers device", "presets");
    assert_basis(ALLREDUCE "abci-calibrated --size 1MiB --set network.transport=ipoib", "presets");
    assert_basis(ALLREDUCE "abci --size 1MiB", "presets");
}

/* Four mebibytes take 337.7 us on EDR's wire, headers included. */
FC_TEST(no_range_reaches_below_the_time_on_the_wire)
{
    g_autoptr(json_t) document =
        fc_test_json("run --platform edr-64 --collective pingpong --size 4MiB");
    g_assert_cmpfloat(fc_test_number(document, "results.0.range_low_s"), >, 337e-6);
}

FC_TEST(the_computation_that_a_program_states_is_certain)
{
    g_autoptr(json_t) document = fc_test_json("run jacobi");
    const json_t *result = fc_test_at(document, "results.0");
    g_assert_cmpfloat(fc_json_get_number(result, "range_low_s"), >,
                      fc_json_get_number(result, "compute_s"));
    g_assert_cmpfloat(factor_in(result), >, 1);
    g_assert_cmpfloat(factor_in(result), <, 1.1);
}

FC_TEST(training_and_each_of_several_jobs_have_ranges)
{
    g_assert_cmpfloat(factor_of("run --platform a100-hdr --model resnet50 --batch 64 --ranks 16"),
                      >, 1.1);
    g_autoptr(json_t) document = fc_test_json("run --platform a100-hdr --ranks 32 --model resnet50 "
                                              "--batch 64 --set 'jobs=[{ranks: 16}, {ranks: 16}]'");
    g_assert_cmpfloat(factor_in(fc_test_at(document, "results.0.jobs.1")), >, 1);
}

FC_TEST(the_advice_asks_for_the_collective_first_and_then_for_a_larger_job)
{
    g_autoptr(json_t) first = fc_test_json(ALLREDUCE "abci --size 8"),
                      then =
                          fc_test_json(ALLREDUCE "abci-calibrated --size 8 --set nodes.count=1024");
    g_assert_cmpstr(json_string_value(fc_test_at(first, "results.0.measure_next")), ==,
                    "allreduce on 2 nodes");
    g_assert_cmpstr(json_string_value(fc_test_at(then, "results.0.measure_next")), ==,
                    "allreduce on 256 nodes");
    g_assert_cmpfloat(fc_test_number(then, "results.0.narrowed_range"), <,
                      factor_in(fc_test_at(then, "results.0")));
}

FC_TEST(validate_counts_the_measured_times_inside_their_ranges)
{
    g_autoptr(json_t) run = fc_test_json(ALLREDUCE "edr-64 --ranks 16 --size 8B,1MiB");
    g_autofree char *log =
        g_strdup_printf("collective,nodes,ranks,bytes,time_us,method\nallreduce,4,16,8,%f,"
                        "completion\nallreduce,4,16,1048576,%f,completion\n",
                        0.99e6 * fc_test_number(run, "results.0.range_high_s"),
                        1.01e6 * fc_test_number(run, "results.1.range_high_s"));
    fc_test_write("edges.csv", log);
    g_autoptr(json_t) document =
        fc_test_json("validate --platform edr-64 edges.csv --verdicts false");
    assert_exact(fc_test_number(document, "summary.within_range"), 0.5);
    assert_exact(fc_test_number(document, "points.0.range_low_s"),
                 fc_test_number(run, "results.0.range_low_s"));
}

static bool is_within_ranges(const char *scenario, const char *flags)
{
    g_autofree char *text =
        g_strconcat("platform: {extends: edr-64, prices: {node: 1}}\nranks: 16\n", scenario, NULL);
    fc_test_write("plan.yaml", text);
    g_autoptr(json_t) document = fc_test_json("plan plan.yaml %s", flags);
    return json_is_true(fc_test_at(document, "plan.within_ranges"));
}

#define LARGE "workload: {collective: allreduce, size: 16MiB, algorithm: ring}\n"
#define DEARER(keys) "variants: {cheap: {prices.node: 1}, dear: {prices.node: 2, " keys "}}\n"

FC_TEST(a_plan_doubts_a_target_inside_a_range_but_not_one_beyond_it)
{
    g_autoptr(json_t) run =
        fc_test_json(ALLREDUCE "edr-64 --ranks 16 --size 16MiB --algorithm ring");
    double high_s = fc_test_number(run, "results.0.range_high_s");
    g_autofree char *inside = g_strdup_printf("--target-time %fs", 0.95 * high_s),
                    *beyond = g_strdup_printf("--target-time %fs", 1.05 * high_s);
    g_assert_true(is_within_ranges(LARGE DEARER("network.link: hdr"), inside));
    g_assert_false(is_within_ranges(LARGE DEARER("network.link: hdr"), beyond));
}

FC_TEST(candidates_share_their_error_unless_they_run_different_algorithms)
{
    g_assert_false(is_within_ranges(LARGE DEARER("nodes.reduction_rate: 5GB/s"), ""));
    g_assert_true(is_within_ranges(LARGE DEARER("workload.algorithm: rabenseifner"), ""));
}
