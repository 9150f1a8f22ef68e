/* The same work takes the same time, whichever kind of workload describes it. */
#include "models/runtime/sources/schedule.h"
#include "sim/engine/simulation.h"
#include "sim/network/link_models.h"
#include "tests/fuzz/archive.h"
#include "tests/support.h"

typedef struct {
    const char *scenario; /* without `ranks` and `workload` */
    int ranks;
    bool overlaps; /* whether its library lets a call advance while the rank computes */
} machine;

#define HANDSHAKES "overhead: 1us, eager_limit: 8KiB"

/* An OTF2 archive of the tests has four ranks at most. */
static const machine machines[] = {
    {PLAIN(HANDSHAKES), 4, false},
    {PLAIN(HANDSHAKES ", async_progress: true"), 4, true},
    {"platform: edr-64", 6, false},
    {"platform: loggops, link_model: loggp", 4, false},
    {"platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}, "
     "ranks_per_node: 2",
     4, true},
    {"platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}", 32,
     true},
};

static const uint64_t sizes[] = {1024, 4 << 20, 256 << 20};

/* Each rank computes for BEFORE_US, starts an allreduce, computes for AFTER_US, and waits. */
enum { BEFORE_US = 4000, AFTER_US = 2000 };

static double time_us(const machine *on, const char *workload)
{
    return fc_test_time_us("%s, ranks: %d, tolerance: 0, workload: {%s}", on->scenario, on->ranks,
                           workload);
}

static double alone_us(const machine *on, uint64_t bytes)
{
    g_autofree char *workload = g_strdup_printf("collective: allreduce, size: %zu", (size_t)bytes);
    return time_us(on, workload);
}

static double as_calls_us(const machine *on, uint64_t bytes, bool blocks)
{
    g_autofree char *workload =
        g_strdup_printf("kind: calls, calls: [{compute: %dus}, {collective: allreduce, size: %zu, "
                        "blocking: %s}, {compute: %dus}]",
                        BEFORE_US, (size_t)bytes, blocks ? "true" : "false", AFTER_US);
    return time_us(on, workload);
}

static double as_script_us(const machine *on, uint64_t bytes, bool blocks)
{
    g_autofree char *text =
        g_strdup_printf("compute('%dus') %sallreduce(%zu) compute('%dus') wait()", BEFORE_US,
                        blocks ? "" : "i", (size_t)bytes, AFTER_US);
    fc_test_write("p.lua", text);
    return time_us(on, "kind: script, script: p.lua");
}

/* SimGrid's traces have only blocking collectives. Its datatype 6 is MPI_BYTE. */
static double as_text_trace_us(const machine *on, uint64_t bytes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int rank = 0; rank < on->ranks; rank++)
        g_string_append_printf(text, "%d compute %d\n%d allreduce %zu 0 6\n%d compute %d\n", rank,
                               BEFORE_US, rank, (size_t)bytes, rank, AFTER_US);
    fc_test_write("trace.txt", text->str);
    return time_us(on, "kind: replay, trace: trace.txt, host_speed: 1Mf");
}

static double as_otf2_us(const machine *on, uint64_t bytes, bool blocks)
{
    enum { OTF2_ALLREDUCE = 11 };
    g_autoptr(GString) text = g_string_new("ranks 0 1 2 3; group 0 1 2 3;");
    size_t total = bytes * on->ranks; /* Score-P counts the bytes to and from every member */
    for (int rank = 0; rank < on->ranks; rank++) {
        g_string_append_printf(text, "on %d; MPI_Init; leave; pass %d;", rank, BEFORE_US);
        if (blocks)
            g_string_append_printf(text, "MPI_Allreduce; call %d 0 0 %zu %zu; leave; pass %d;",
                                   OTF2_ALLREDUCE, total, total, AFTER_US);
        else
            g_string_append_printf(
                text,
                "MPI_Iallreduce; start 7; leave; pass %d; MPI_Wait; icall %d 0 0 %zu %zu 7; leave;",
                AFTER_US, OTF2_ALLREDUCE, total, total);
        g_string_append(text, "MPI_Finalize; leave;");
    }
    fc_fuzzed_write_archive(text->str);
    return time_us(on, "kind: replay, trace: " FC_FUZZED_ANCHOR);
}

/* A step's backward pass is two thirds of it. Of two equal layers, only the second has gradients,
 * and they are ready after two thirds of the step. The layers have so much work that the update of
 * the weights takes no share of it. */
static double as_training_us(const machine *on, uint64_t bytes, bool blocks)
{
    G_STATIC_ASSERT(BEFORE_US == 2 * AFTER_US);
    g_autofree char *workload =
        g_strdup_printf("kind: training, model: {layers: [{tensors: [], flops: 1e20}, {tensors: "
                        "[%zu], flops: 1e20}]}, "
                        "batch: 1, step_time: %dus, bucket: 0, overlap: %s",
                        (size_t)bytes / 4, BEFORE_US + AFTER_US, blocks ? "false" : "true");
    return time_us(on, workload);
}

FC_TEST(a_blocking_call_adds_its_own_time_in_every_kind_of_workload)
{
    for (const machine *on = machines; on < machines + G_N_ELEMENTS(machines); on++)
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            g_test_message("%s, %zu bytes", on->scenario, (size_t)sizes[i]);
            double expected_us = BEFORE_US + alone_us(on, sizes[i]) + AFTER_US;
            assert_exact(as_calls_us(on, sizes[i], true), expected_us);
            assert_exact(as_script_us(on, sizes[i], true), expected_us);
            assert_exact(as_text_trace_us(on, sizes[i]), expected_us);
            assert_exact(as_training_us(on, sizes[i], true), expected_us);
            if (on->ranks == 4)
                assert_exact(as_otf2_us(on, sizes[i], true), expected_us);
        }
}

/* Training frameworks make their calls from a thread of their own, so theirs always advance. */
FC_TEST(a_call_that_does_not_block_overlaps_alike_in_every_kind_of_workload)
{
    for (const machine *on = machines; on < machines + G_N_ELEMENTS(machines); on++)
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            g_test_message("%s, %zu bytes", on->scenario, (size_t)sizes[i]);
            double hidden_us = BEFORE_US + MAX(alone_us(on, sizes[i]), AFTER_US),
                   calls_us = as_calls_us(on, sizes[i], false);
            if (on->overlaps)
                assert_exact(calls_us, hidden_us);
            else
                g_assert_cmpfloat(calls_us, >=, hidden_us);
            assert_exact(as_script_us(on, sizes[i], false), calls_us);
            assert_exact(as_training_us(on, sizes[i], false), hidden_us);
            if (on->ranks == 4)
                assert_exact(as_otf2_us(on, sizes[i], false), calls_us);
        }
}

/* The first of the two rounds is under way when the computation starts, and the second has to wait.
 */
FC_TEST(a_call_of_mpi_stalls_while_its_rank_computes)
{
    static const machine plain = {PLAIN(""), 4, false};
    static const machine busy = {PLAIN("overhead: 1us"), 4, false};
    assert_exact(as_script_us(&plain, 1000, false), BEFORE_US + AFTER_US + 10 + 1);
    g_assert_cmpfloat(as_calls_us(&busy, 1000, false), >, BEFORE_US + AFTER_US + 10 + 1);
}

FC_TEST(one_rank_alone_pays_the_same_in_a_script)
{
    static const machine single = {
        "platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}", 1,
        true};
    assert_exact(as_script_us(&single, 1 << 20, true),
                 BEFORE_US + alone_us(&single, 1 << 20) + AFTER_US);
}

static double script_us(const machine *on, const char *text)
{
    fc_test_write("p.lua", text);
    return time_us(on, "kind: script, script: p.lua");
}

/* One node, in which every rank leaves a ring at the same time. */
FC_TEST(nccl_runs_the_calls_of_one_communicator_in_order)
{
    static const machine node = {
        "platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}", 8,
        true};
#define RING "{collective: allreduce, size: 64MiB, algorithm: ring, blocking: false}"
    double one_us = time_us(&node, "kind: calls, calls: [" RING "]");
    assert_exact(time_us(&node, "kind: calls, calls: [" RING ", " RING ", " RING "]"), 3 * one_us);
    assert_exact(script_us(&node, "for i = 1, 3 do iallreduce('64MiB', {algorithm = 'ring'}) end"),
                 3 * one_us);
}

/* Rank 0 starts one call first and rank 1 the other, so shared buffers would fill and deadlock. */
FC_TEST(nccl_communicators_have_connections_of_their_own)
{
    static const machine pair = {"platform: {extends: h100-ndr, nodes: {device: {preset: h100, "
                                 "multiprocessors: 0}}}, ranks_per_node: 1",
                                 2, true};
    double crossed_us = script_us(&pair, "local a, b = split(0), split(0)\n"
                                         "if rank == 0 then a:ibcast('256MiB') b:bcast('256MiB')\n"
                                         "else b:bcast('256MiB') a:bcast('256MiB') end");
    g_assert_cmpfloat(crossed_us, >, 1.9 * time_us(&pair, "collective: bcast, size: 256MiB"));
}

FC_TEST(a_script_takes_the_shortcuts_of_a_lone_collective)
{
    static const char *const cases[][2] = {
        {"platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}, "
         "ranks: 128",
         "1GiB"},                                 /* folding and skipping */
        {"platform: ideal, ranks: 512", "64MiB"}, /* skipping */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("allreduce('%s')", cases[i][1]);
        fc_test_write("p.lua", text);
        g_autoptr(json_t) alone =
            fc_test_simulate("%s, workload: {collective: allreduce, size: %s, algorithm: ring}",
                             cases[i][0], cases[i][1]);
        g_autoptr(json_t) script = fc_test_simulate(
            "%s, workload: {kind: script, script: p.lua, algorithm: ring}", cases[i][0]);
        double messages = fc_test_number(alone, "messages");
        assert_near(fc_test_number(script, "time_s"), fc_test_number(alone, "time_s"), 0.005);
        assert_exact(fc_test_number(script, "mpi_time_s"),
                     fc_test_number(script, "mean_rank_time_s"));
        assert_exact(fc_test_number(script, "messages"), messages);
        assert_exact(fc_test_number(script, "network_bytes"),
                     fc_test_number(alone, "network_bytes"));
        g_assert_cmpfloat(fc_test_number(script, "skipped_messages"), >, 0.8 * messages);
    }
}

/* Each message of this ring is on its NIC for less than the network's latency. */
FC_TEST(a_ring_whose_channels_drift_apart_keeps_the_tolerance)
{
    static const machine on = {"platform: a100-hdr", 64, true};
    double exact_us = script_us(&on, "reduce_scatter('512KiB')");
    assert_near(
        fc_test_time_us("%s, ranks: 64, workload: {kind: script, script: p.lua}", on.scenario),
        exact_us, 0.005);
    assert_near(
        fc_test_time_us("%s, ranks: 64, workload: {collective: reduce-scatter, size: 512KiB}",
                        on.scenario),
        exact_us, 0.005);
}

FC_TEST(a_script_folds_a_call_that_its_ranks_enter_slightly_apart)
{
    static const machine on = {
        "platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}", 64,
        true};
    /* The first has so few steps that its channels could drift too far, so it is not folded. */
    static const char *const scripts[] = {
        "compute(rank * 1e-8) allreduce('1GiB', {algorithm = 'ring'})",
        "compute(rank * 1e-8) allreduce('4GiB', {algorithm = 'ring'})"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        double exact_us = script_us(&on, scripts[i]);
        g_autoptr(json_t) folded =
            fc_test_simulate("%s, ranks: 64, workload: {kind: script, script: p.lua}", on.scenario);
        assert_near(1e6 * fc_test_number(folded, "time_s"), exact_us, 0.005);
        assert_exact(fc_test_number(folded, "skipped_messages"),
                     fc_test_number(folded, "messages"));
    }
}

FC_TEST(an_allgatherv_keeps_its_uneven_blocks_in_every_kind_of_workload)
{
    static const machine on = {"platform: edr-64", 3, false};
    double expected_us = time_us(&on, "collective: allgatherv, sizes: [100000, 200000, 3000000]");
    g_assert_cmpfloat(expected_us, >, 1.1 * time_us(&on, "collective: allgatherv, size: 1100000"));
    assert_exact(script_us(&on, "allgatherv({100000, 200000, 3000000})"), expected_us);
    fc_test_write("trace.txt", "0 allgatherv 100000 100000 200000 3000000 6 6\n"
                               "1 allgatherv 200000 100000 200000 3000000 6 6\n"
                               "2 allgatherv 3000000 100000 200000 3000000 6 6\n");
    assert_exact(time_us(&on, "kind: replay, trace: trace.txt"), expected_us);
}

/* Each rank starts by copying its own block, so that block's size matters too. */
FC_TEST(an_alltoallv_takes_as_long_in_a_script_whichever_rank_sends_most)
{
    static const machine on = {"platform: edr-64", 3, false};
    assert_exact(
        script_us(&on, "alltoallv(rank == 0 and '4MB' or 8)"),
        time_us(&on, "collective: alltoallv, sizes: [[4MB, 4MB, 4MB], [8, 8, 8], [8, 8, 8]]"));
    assert_exact(script_us(&on, "alltoallv(rank == 2 and {'4MB', 8, 8} or 8)"),
                 time_us(&on, "collective: alltoallv, sizes: [[8, 8, 8], [8, 8, 8], [4MB, 8, 8]]"));
}

FC_TEST(nccl_communicators_overlap_however_many_were_made_between_them)
{
    static const machine on = {
        "platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: 0}}}", 16,
        true};
    assert_exact(script_us(&on, "local a = split(0) split(0) split(0) split(0) local b = split(0) "
                                "wait(a:iallgather(1024), b:iallgather(1024))"),
                 script_us(&on, "split(0) split(0) split(0) local a = split(0) local b = split(0) "
                                "wait(a:iallgather(1024), b:iallgather(1024))"));
}

FC_TEST(loggp_refuses_a_script_only_if_it_reduces_in_a_switch)
{
    static const machine on = {"platform: {extends: h100-ndr, nodes: {device: {preset: h100, "
                               "multiprocessors: 0}}}, link_model: loggp",
                               16, true};
    assert_exact(script_us(&on, "allgather(1024)"),
                 time_us(&on, "collective: allgather, size: 1024"));
    fc_test_write("p.lua", "allreduce('1GiB', {algorithm = 'nvls-tree'})");
    fc_test_refused(2, "loggp has no switches",
                    "run --platform h100-ndr --ranks 16 --link-model loggp --script p.lua");
}

/* Rank r computes for (r + 1) * 100 us. Then come an allreduce and, after that, 50 us more. */
FC_TEST(a_stored_graph_may_have_collectives_among_its_dependencies)
{
    enum { RANKS = 4 };
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_platform) platform =
        fc_test_platform("{nodes: {count: 4}, network: {link: {bandwidth: 1GB/s, latency: 10us}}}");
    fc_location locations[RANKS] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}};
    fc_placement placement = {RANKS, RANKS, locations};
    fc_schedule *schedule = fc_schedule_new("graph");
    schedule->ranks = RANKS;
    for (int rank = 0; rank < RANKS; rank++) {
        const fc_task chain[] = {{.kind = FC_TASK_COMPUTE, .seconds = (rank + 1) * 100e-6},
                                 {.kind = FC_TASK_CALL, .collective = FC_ALLREDUCE, .bytes = 1000},
                                 {.kind = FC_TASK_COMPUTE, .seconds = 50e-6}};
        uint32_t last = FC_NO_TASK;
        for (size_t i = 0; i < G_N_ELEMENTS(chain); i++)
            last = fc_schedule_add(schedule, (fc_scheduled_task){chain[i], .rank = rank}, last);
    }
    g_autoptr(fc_program) program =
        fc_source_program(&diagnostics, &(fc_environment){platform, &placement, .seed = 1},
                          fc_schedule_source(schedule, &diagnostics.error));
    fc_simulation_setup setup = {&fc_plain_kernel, fc_link_model_named("loggp"), .tolerance = 0};
    g_autoptr(fc_simulation) done =
        fc_simulate(&diagnostics, setup, platform, &placement, 1, program);
    g_assert_no_error(diagnostics.error);
    g_autoptr(json_t) result = fc_simulation_result(done, false);
    /* Two rounds of recursive doubling follow the last rank's entry. */
    assert_near(1e6 * fc_test_number(result, "time_s"), 400 + 2 * (10 + 1) + 50, 1e-4);
}
