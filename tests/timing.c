/* The ways in which benchmarks take a time, and the costs that real logs show. */
#include "tests/support.h"

/* A message takes 1 us to leave and 10 us more to arrive. */
#define CHAIN                                                                                      \
    PLAIN("")                                                                                      \
    ", ranks: 4, workload: {collective: bcast, algorithm: pipeline, segment: 0, size: 1000}, "

FC_TEST(osu_gives_the_mean_of_the_ranks_and_barrier_the_slowest)
{
    /* A dissemination barrier that all enter together releases them together. */
    assert_exact(fc_test_time_us(CHAIN "library: mpich-4.1, method: barrier, iterations: 1"), 33);
    assert_exact(fc_test_time_us(CHAIN "library: mpich-4.1, method: osu, iterations: 1"),
                 (1 + 12 + 23 + 33) / 4.0);
    assert_exact(fc_test_time_us(CHAIN "method: window"), 33);
}

FC_TEST(a_barrier_releases_the_rank_that_came_last_first)
{
    /* The receiver comes 10 us after the sender, finds its signal there and leaves at once. The
     * sender leaves 10 us later, and its message takes 11 us more. */
    assert_exact(fc_test_time_us(PLAIN(
                     "") ", ranks: 2, method: barrier, workload: {collective: bcast, size: 1000}"),
                 21);
}

FC_TEST(calls_in_a_loop_overlap)
{
    /* Each rank ends 49 us after it would end one call. */
    assert_exact(fc_test_time_us(CHAIN "method: loop, iterations: 50"),
                 (49 + (1 + 12 + 23 + 33) / 4.0) / 50);
    assert_exact(fc_test_time_us(CHAIN "method: root-loop, iterations: 50"), 1);
}

FC_TEST(a_loop_of_calls_that_keep_in_step_gains_nothing)
{
    for (long size = 1000; size <= 10000000; size *= 10000)
        assert_exact(
            fc_test_time_us(PLAIN("") ", ranks: 8, method: nccl-tests, workload: {collective: "
                                      "allreduce, algorithm: recursive-doubling, size: %ld}",
                            size),
            3 * (10 + (double)size / 1e3));
}

FC_TEST(a_root_that_receives_pays_for_every_call_of_a_loop)
{
    double time_us = fc_test_time_us(PLAIN(
        "receive_overhead: 5us") ", ranks: 5, method: root-loop, iterations: 100000, workload: "
                                 "{collective: gather, algorithm: linear, size: 0}");
    assert_near(time_us, 4 * 5, 0.01);
}

/* The root of a linear gather takes in three blocks a call, and the last arrives 10 us later. */
FC_TEST(a_loop_of_long_calls_has_all_its_iterations)
{
    static const char *const tolerances[] = {"0", "0.5%"};
    for (size_t i = 0; i < G_N_ELEMENTS(tolerances); i++) {
        static const char scenario[] = PLAIN(
            "protocol: eager") ", ranks: 4, method: root-loop, iterations: 100, tolerance: %s, "
                               "workload: {collective: gather, algorithm: linear, size: 1MB}";
        assert_exact(fc_test_time_us(scenario, tolerances[i]), 3000 + 10 / 100.0);
    }
}

/* An allreduce needs every rank's data, so the next call can gain nothing on this one. */
FC_TEST(a_rank_ends_its_paced_sends_before_it_starts_the_next_call)
{
    static const char scenario[] =
        "platform: h100-ndr, ranks: 16, tolerance: 0, method: %s, workload: {collective: "
        "allreduce, algorithm: tree, protocol: ll, size: 4MiB}";
    assert_near(fc_test_time_us(scenario, "nccl-tests, iterations: 3"),
                fc_test_time_us(scenario, "completion"), 0.005);
}

FC_TEST(a_loop_takes_no_leap_where_its_calls_pass_a_mebibyte)
{
    static const char scenario[] =
        "platform: edr-64, ranks: 64, node_count: 64, method: loop, iterations: 100, workload: "
        "{collective: gather, algorithm: binomial, size: %d}";
    assert_near(fc_test_time_us(scenario, 16388), fc_test_time_us(scenario, 16384), 0.005);
}

FC_TEST(a_loop_that_cannot_be_cut_short_is_refused_above_its_limit)
{
    fc_test_refused(2, "give fewer iterations",
                    "run --platform edr-64 --collective allreduce --size 8 --method loop "
                    "--iterations 1000000 --tolerance 0");
}

FC_TEST(the_counts_are_those_of_one_call)
{
    static const char *const methods[] = {"osu", "loop"};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        g_autoptr(json_t) result = fc_test_simulate(CHAIN "method: %s", methods[i]);
        assert_exact(fc_test_number(result, "messages"), 3);
        assert_exact(fc_test_number(result, "network_bytes"), 3000);
    }
}

FC_TEST(every_method_runs_under_both_link_models_and_with_switches)
{
    g_autoptr(json_t) document = fc_test_json(
        "run --platform ideal --set network.sharp=true --ranks 8 --collective allreduce "
        "--algorithm sharp --size 1000 --method completion,osu,barrier,loop");
    for (size_t i = 0; i < 4; i++)
        g_assert_cmpfloat(
            fabs(fc_json_get_number(json_array_get(fc_test_at(document, "results"), i), "bias")), <,
            1e-6);
    assert_exact(fc_test_time_us(
                     PLAIN("") ", link_model: loggp, ranks: 8, method: osu, workload: {collective: "
                               "allreduce, algorithm: recursive-doubling, size: 1}"),
                 30);
}

FC_TEST(the_bias_scenario_sets_each_scheme_against_the_true_time)
{
    g_autoptr(json_t) document = fc_test_json("run measurement-bias --collective bcast --size 8");
    const json_t *results = json_object_get(document, "results");
    g_assert_cmpuint(json_array_size(results), ==, 6);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        assert_exact(1 + fc_json_get_number(result, "bias"),
                     fc_json_get_number(result, "time_s") /
                         fc_test_number(document, "results.0.time_s"));
    }
    g_assert_cmpfloat(fc_test_number(document, "results.1.bias"), ==, 0);
    g_assert_cmpfloat(fc_test_number(document, "results.4.bias"), <, -0.5);
}

FC_TEST(latency_per_byte_delays_a_message_and_not_a_stream)
{
    assert_exact(
        fc_test_time_us(
            PLAIN("latency_per_byte: 2ns") ", ranks: 2, workload: {collective: bcast, size: 1000}"),
        1 + 10 + 2);
    assert_exact(
        fc_test_time_us(PLAIN(
            "latency_per_byte: 2ns") ", ranks: 2, workload: {collective: stream, size: 1000}"),
        64 + 12 + 10);
}

FC_TEST(a_nic_can_be_limited_in_both_directions_together)
{
    assert_exact(
        fc_test_time_us(PLAIN(
            "duplex_bandwidth: 1.6GB/s") ", ranks: 2, workload: {collective: sendrecv, size: 1MB}"),
        1250 + 10);
    assert_exact(
        fc_test_time_us(PLAIN(
            "duplex_bandwidth: 1.6GB/s") ", ranks: 2, workload: {collective: bcast, size: 1MB}"),
        1000 + 10);
}

FC_TEST(a_call_copies_its_own_data_and_works_faster_in_the_cache)
{
    static const char scenario[] =
        PLAIN_WITH("reduction_rate: 1GB/s, copy_rate: 2GB/s, cache: {size: 1MB, speedup: 4}", "",
                   "") ", ranks: 2, workload: {collective: allreduce, algorithm: "
                       "recursive-doubling, size: %s}";
    assert_exact(fc_test_time_us(scenario, "1MB"), 1010 + (1000 + 500) / 4.0);
    assert_exact(fc_test_time_us(scenario, "2MB"), 2010 + 2000 + 1000);
}

FC_TEST(traffic_between_two_switches_of_a_group_goes_round_their_one_cable)
{
    /* Four NICs send from one switch to the next. Its one cable and six others carry them. */
    assert_near(fc_test_time_us(PLAIN_WITH(
                    "", "",
                    "routing: adaptive, topology: {kind: dragonfly, leaf_size: 4, "
                    "switches_per_group: 8, global_links: 1}") ", ranks: 8, workload: {collective: "
                                                               "stream, window: 1, size: 100MB}"),
                100000, 0.01);
}
