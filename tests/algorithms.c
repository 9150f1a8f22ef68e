/* Every registered algorithm: its proof, its cost formula, and its export as GOAL. */
#include "base/yaml.h"
#include "models/collective/check/checker.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"
#include "models/library/plan.h"
#include "models/workload/collective/groups.h"
#include "tests/support.h"

FC_TEST(the_checker_passes_every_algorithm_at_1_to_33_and_64_and_100_ranks)
{
    g_autoptr(json_t) document = fc_test_json(
        "check all%s", FC_SWEEP_STRIDE > 1 ? " --ranks 1,2,3,4,6,7,8,12,16,27,33" : "");
    size_t count = 0;
    for (; fc_algorithms[count]; count++) {
        const json_t *row = json_array_get(json_object_get(document, "checks"), count);
        g_assert_cmpstr(fc_json_get_text(row, "fault"), ==, NULL);
        g_assert_cmpfloat(fc_json_get_number(row, "cases"), >=,
                          fc_algorithms[count]->needs ? 2
                          : FC_SWEEP_STRIDE > 1       ? 11
                                                      : 35);
    }
    g_assert_cmpuint(count, >=, 90);
}

static fc_plan *plan_of(const fc_platform *platform, const fc_location *locations, int ranks,
                        const char *request)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, request, "test");
    return fc_plan_read(&diagnostics, tree, platform, locations, NULL, ranks, 1);
}

static bool requests_are_equal(const char *keys, fc_call_request other)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, keys, "test");
    fc_call_request request;
    g_assert_true(fc_call_request_read(&diagnostics, tree, &request));
    bool equal = fc_call_request_equal(&request, &other);
    g_assert_true(!equal || fc_call_request_hash(&request) == fc_call_request_hash(&other));
    return equal;
}

FC_TEST(requests_differ_by_every_key_but_not_by_where_they_stand)
{
    static const char *const others[] = {"algorithm: ring", "datatype: half", "segment: 0",
                                         "radix: 2",        "window: all",    "within: ring",
                                         "between: ring",   "protocol: ll",   "channels: 2",
                                         "pxn: false",      "skew: 0",        "sizes: [8, 8]"};
    fc_call_request plain = {.collective = FC_ALLGATHERV, .bytes = 1024};
    g_assert_true(requests_are_equal("{collective: allgatherv, size: 1KiB}", plain));
    g_assert_false(requests_are_equal("{collective: allgatherv, total_size: 1KiB}", plain));
    g_assert_false(requests_are_equal("{collective: allgatherv, size: 2KiB}", plain));
    g_assert_false(requests_are_equal("{collective: allgather, size: 1KiB}", plain));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *keys =
            g_strdup_printf("{collective: allgatherv, size: 1KiB, %s}", others[i]);
        g_assert_false(requests_are_equal(keys, plain));
    }
    g_autoptr(fc_value) name = fc_value_scalar("linear", FC_NOWHERE);
    fc_call_request rooted = {.collective = FC_BCAST, .bytes = 8, .root = 1, .algorithm = name};
    g_assert_true(
        requests_are_equal("{collective: bcast, size: 8, root: 1, algorithm: linear}", rooted));
    g_assert_false(requests_are_equal("{collective: bcast, size: 8, algorithm: linear}", rooted));
}

/* The fault that the checker finds in a ring allreduce on 4 ranks, run by a faulty step. */
static char *fault_of(fc_step_function *step)
{
    static const fc_location locations[] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}};
    g_autoptr(fc_platform) platform = fc_test_platform("ideal");
    g_autoptr(fc_plan) plan =
        plan_of(platform, locations, 4, "{collective: allreduce, algorithm: ring, size: 64}");
    fc_algorithm faulty = *plan->method.algorithm;
    faulty.step = step;
    plan->method.algorithm = &faulty;
    g_auto(fc_diagnostics) diagnostics = {0};
    fc_fault fault = {0};
    fc_check_call(&diagnostics, &plan->call, NULL, &fault);
    return g_string_free(fault.text, FALSE);
}

static bool ring(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    return fc_algorithm_find(FC_ALLREDUCE, "ring", false)->step(call, rank, step, out);
}

static bool ring_that_stops_early(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    return step < 5 && ring(call, rank, step, out);
}

static bool ring_that_adds_the_sum_again(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    bool more = ring(call, rank, step, out);
    if (rank == 2 && step == 3)
        out->messages[1].action = FC_RECV_AND_REDUCE;
    return more;
}

static bool ring_that_sends_before_it_receives(const fc_call *call, int rank, int64_t step,
                                               fc_step *out)
{
    fc_step_add(out, step ? FC_RECV : FC_SEND, fc_wrap(step ? rank - 1 : rank + 1, 4),
                fc_block(call, rank - step));
    return step < 2;
}

static bool ring_that_expects_another_block(const fc_call *call, int rank, int64_t step,
                                            fc_step *out)
{
    fc_step_send(out, fc_wrap(rank + 1, 4), fc_block(call, rank));
    fc_step_recv(out, fc_wrap(rank - 1, 4), fc_block(call, rank));
    return step == 0;
}

/* Rank 0 would get block 2 last; it has only the sum of ranks 2, 3 and 0, from its second step. */
FC_TEST(the_checker_catches_a_dropped_block)
{
    g_autofree char *fault = fault_of(ring_that_stops_early);
    g_assert_cmpstr(
        fault, ==,
        "rank 0 ends without rank 1's contribution to block 2, which it last received in step 2");
}

FC_TEST(the_checker_catches_a_doubled_contribution)
{
    g_autofree char *fault = fault_of(ring_that_adds_the_sum_again);
    g_assert_cmpstr(fault, ==,
                    "rank 2, step 4: adds rank 2's contribution to block 2 a second time");
}

FC_TEST(the_checker_catches_a_deadlock_that_eager_sends_would_hide)
{
    g_autofree char *fault = fault_of(ring_that_sends_before_it_receives);
    assert_contains(fault, "rank 0, step 1: deadlock in the send of block 0 (16 B) to rank 1");
}

FC_TEST(the_checker_catches_ends_that_disagree_on_the_block)
{
    g_autofree char *fault = fault_of(ring_that_expects_another_block);
    assert_contains(
        fault,
        "rank 1, step 1: expects block 1 (16 B) from rank 0, but rank 0, step 1 sends block 0");
}

#define TEXTBOOK                                                                                   \
    "{nodes: {count: 64, reduction_rate: 4GB/s}, network: {sharp: true, link: {bandwidth: 1GB/s, " \
    "latency: 10us, eager_limit: 0}}}"

/* Returns whether the formula claims to be exact for this call. */
static bool check_formula(const fc_platform *platform, const fc_algorithm *algorithm, int ranks,
                          const char *parameters)
{
    fc_location locations[64];
    for (int rank = 0; rank < ranks; rank++)
        locations[rank] = (fc_location){rank, 0};
    const fc_collective *collective = &fc_collectives[algorithm->collective];
    g_autofree char *request =
        g_strdup_printf("{collective: %s, algorithm: %s, size: %d, %s}", collective->name,
                        algorithm->name, 4096 * ranks, parameters);
    g_autoptr(fc_plan) plan = plan_of(platform, locations, ranks, request);
    if (!plan)
        return false;
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_terms) terms = {.diagnostics = &diagnostics};
    fc_plan_define(plan, &terms);
    fc_terms_set(&terms, "alpha", 10);
    fc_terms_set(&terms, "beta", 1e-3);
    fc_terms_set(&terms, "gamma", 0.25e-3);
    double expected_us = fc_formula(&terms, algorithm->cost, FC_NOWHERE);
    bool exact = algorithm->exact && fc_formula(&terms, algorithm->exact, FC_NOWHERE) != 0;
    g_assert_no_error(diagnostics.error);
    int legs = algorithm->collective == FC_STREAM ? plan->method.window
               : collective->paired               ? 2
                                                  : 1;
    g_autofree char *what = g_strdup_printf("%s on %d ranks", request, ranks);
    if (exact)
        fc_test_near(
            what,
            fc_test_time_us("platform: " TEXTBOOK ", ranks: %d, workload: %s", ranks, request) /
                legs,
            expected_us, 1e-6);
    return exact;
}

FC_TEST(simulated_times_equal_the_formulas_wherever_those_are_exact)
{
    static const int counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 13, 16};
    g_autoptr(fc_platform) platform = fc_test_platform(TEXTBOOK);
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        int exact = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
            exact += check_formula(platform, *row, counts[i], "");
            if ((*row)->uses)
                exact +=
                    check_formula(platform, *row, counts[i], "segment: 1KiB, radix: 3, window: 2");
            if (fc_collectives[(*row)->collective].rooted && counts[i] > 2)
                exact += check_formula(platform, *row, counts[i], "root: 2, segment: 0");
        }
        if ((*row)->exact && exact == 0)
            fc_test_near((*row)->name, exact, 1, 0);
    }
}

FC_TEST(an_exported_algorithm_replays_in_the_same_time)
{
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        const fc_collective *collective = &fc_collectives[(*row)->collective];
        if ((row - fc_algorithms) / 6 % FC_SWEEP_STRIDE || (*row)->nccl || (*row)->in_network ||
            collective->paired || (*row)->openmpi_number == 0)
            continue;
        int ranks = g_str_has_prefix((*row)->name, "two") ? 2 : 12;
        const char *model = (row - fc_algorithms) % 3 ? "flow" : "loggp";
        /* GOAL has whole nanoseconds, which a copy takes at this rate. */
        g_autoptr(json_t) run = fc_test_json(
            "run --platform edr-64 --set nodes.copy_rate=1GB/s --set nodes.cache.speedup=1 "
            "--library none --link-model %s --collective %s --algorithm %s "
            "--ranks %d --size %d --export-goal out.goal",
            model, collective->name, (*row)->name, ranks, (row - fc_algorithms) % 2 ? 200 : 200000);
        fc_test_near(
            (*row)->name,
            fc_test_time_us(
                "platform: edr-64, link_model: %s, workload: {kind: replay, trace: out.goal}",
                model),
            fc_test_number(run, "results.0.time_s") * 1e6, 1e-3);
    }
}

FC_TEST(what_goal_cannot_express_is_refused)
{
    fc_test_refused(
        2, "GOAL cannot express NCCL",
        "run --platform h100-ndr --collective allreduce --size 1M --export-goal no.goal");
    fc_test_refused(2, "reduction in a switch",
                    "run --platform ideal --set network.sharp=true --collective allreduce "
                    "--algorithm sharp --size 1M --export-goal no.goal");
    fc_test_refused(2, "holds one run",
                    "run --platform ideal --collective allreduce --size 1,2 --export-goal no.goal");
    g_assert_false(g_file_test("no.goal", G_FILE_TEST_EXISTS));
}

FC_TEST(the_reference_page_is_what_the_registry_gives)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast list algorithms --format markdown | diff - '%s'",
                      fc_test_source("docs/algorithms.md"));
    g_assert_cmpstr(outcome.out, ==, "");
    g_assert_cmpint(outcome.status, ==, 0);
}
