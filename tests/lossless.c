/* Congestion on lossless fabrics: formulas, deadlock, the second answer, and congestion trees. */
#include "tests/random_fabric.h"
#include "tests/support.h"

static const char *const LOSSLESS_MODELS[] = {"--set network.flow_control=lossless",
                                              "--link-model packet"};

/* Each message of the two scenarios takes this long alone. */
static const double ALONE_S = 10e-3;

/* The near sender has one of two input ports, or one of five flows. */
FC_TEST(a_lossless_port_is_shared_by_input_and_a_fair_one_by_flow)
{
    g_autoptr(json_t) fair = fc_test_json("run parking-lot --set network.flow_control=fair");
    assert_near(fc_test_number(fair, "results.0.jobs.0.time_s"), 5 * ALONE_S, 0.005);
    for (size_t i = 0; i < G_N_ELEMENTS(LOSSLESS_MODELS); i++) {
        g_autoptr(json_t) run = fc_test_json("run parking-lot %s", LOSSLESS_MODELS[i]);
        assert_near(fc_test_number(run, "results.0.jobs.0.time_s"), 2 * ALONE_S, 0.005);
        assert_near(fc_test_number(run, "results.0.jobs.1.time_s"), 5 * ALONE_S, 0.005);
    }
}

/* It shares a paused link with a flow that gets a quarter of the hot port. */
FC_TEST(a_victim_is_as_slow_as_the_flow_that_it_queues_behind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LOSSLESS_MODELS); i++) {
        g_autoptr(json_t) run = fc_test_json("run head-of-line %s", LOSSLESS_MODELS[i]);
        assert_near(fc_test_number(run, "results.0.jobs.1.slowdown"), 4, 0.02);
        g_assert_null(fc_test_at(run, "results.0.lossless_time_s"));
    }
}

/* The victim keeps pace with the one message for a port that runs at a tenth of its rate. */
FC_TEST(one_message_to_a_slow_port_has_victims)
{
    fc_test_write("slow.yaml",
                  "platform:\n  extends: teaching\n"
                  "  network: {topology: {kind: fat-tree, leaf_size: 4, oversubscription: 4}}\n"
                  "  faults: [{link: [node0, leaf0], speed: 10%}]\n"
                  "placement: {hosts: 'node0,node4,node8,node5'}\n"
                  "workload:\n  kind: jobs\n  jobs:\n"
                  "  - {ranks: 2, workload: {collective: gather, size: 10MB}}\n"
                  "  - {ranks: 2, workload: {collective: gather, size: 10MB}}\n");
    for (size_t i = 0; i < G_N_ELEMENTS(LOSSLESS_MODELS); i++) {
        g_autoptr(json_t) run = fc_test_json("run slow.yaml %s", LOSSLESS_MODELS[i]);
        assert_near(fc_test_number(run, "results.0.jobs.1.time_s"), 10 * ALONE_S, 0.02);
    }
    g_autoptr(json_t) both = fc_test_json("run slow.yaml");
    assert_near(fc_test_number(both, "results.0.jobs.1.lossless_time_s"), 10 * ALONE_S, 0.02);
}

FC_TEST(a_long_job_elsewhere_does_not_hide_a_victim)
{
    g_autoptr(json_t) run =
        fc_test_json("run head-of-line --set 'placement={hosts: "
                     "\"node0,node1,node2,node3,node4,node8,node5,node12,node13\"}' "
                     "--set 'workload.jobs=[{ranks: 5, workload: {collective: gather, algorithm: "
                     "linear, size: 10MB}}, "
                     "{ranks: 2, workload: {collective: gather, size: 10MB}}, {ranks: 2, workload: "
                     "{collective: gather, size: 4GB}}]'");
    g_assert_cmpfloat(fc_test_number(run, "results.0.congestion"), <, 1.05);
    assert_near(fc_test_number(run, "results.0.jobs.1.lossless_time_s"), 4 * ALONE_S, 0.005);
}

/* Under fair shares the victim has the three quarters of the uplink that are left. */
FC_TEST(an_unstated_flow_control_gives_both_answers_and_a_range_that_covers_them)
{
    g_autoptr(json_t) run = fc_test_json("run head-of-line");
    const json_t *victim = fc_test_at(run, "results.0.jobs.1");
    assert_near(fc_test_number(victim, "time_s"), ALONE_S / 0.75, 0.005);
    assert_near(fc_test_number(victim, "lossless_time_s"), 4 * ALONE_S, 0.005);
    g_assert_cmpfloat(fc_test_number(victim, "range_low_s"), <=, fc_test_number(victim, "time_s"));
    g_assert_cmpfloat(fc_test_number(victim, "range_high_s"), >=,
                      fc_test_number(victim, "lossless_time_s"));
}

/* Each of NCCL's sends is slower than the NIC, but together they would fill it. A leaf's four GPUs
 * send 12 blocks each over one uplink, where one alone would send its 15 in 15/48 of the time. */
FC_TEST(messages_with_rate_limits_of_their_own_count_as_congested_too)
{
    g_autoptr(json_t) run =
        fc_test_json("run --platform h100-ndr --set nodes.count=16 --set nodes.ranks_per_node=1 "
                     "--set nodes.nics=1 "
                     "--set 'network.topology={kind: fat-tree, leaf_size: 4, oversubscription: 4}' "
                     "--collective alltoall --size 16MiB");
    assert_near(fc_test_number(run, "results.0.congestion"), 48.0 / 15, 0.1);
    g_assert_nonnull(fc_test_at(run, "results.0.lossless_time_s"));
}

FC_TEST(there_is_one_answer_without_congestion_or_with_a_stated_flow_control_or_over_tcp)
{
    static const char *const runs[] = {
        "--platform teaching --collective allreduce --algorithm ring --size 1MB",
        "head-of-line --set network.flow_control=fair",
        "head-of-line --set network.link=eth-10",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_autoptr(json_t) run = fc_test_json("run %s", runs[i]);
        g_assert_cmpfloat(fc_test_number(run, "results.0.time_s"), >, 0);
        g_assert_null(fc_test_at(run, "results.0.lossless_time_s"));
        g_assert_null(fc_test_at(run, "results.0.lossless_failure"));
    }
}

FC_TEST(explain_names_the_root_of_a_congestion_tree_and_its_victim)
{
    static const char *const models[] = {"", "--set network.flow_control=lossless",
                                         "--link-model packet"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(json_t) run = fc_test_json("explain head-of-line %s", models[i]);
        const json_t *tree = fc_test_at(run, "results.0.congestion_trees.0");
        g_assert_cmpstr(json_string_value(fc_test_at(tree, "root")), ==, "leaf0 -> node0 NIC 0");
        g_assert_cmpfloat(fc_test_number(tree, "victim_messages"), ==, 1);
        g_assert_cmpstr(json_string_value(fc_test_at(tree, "victims.0.from_node")), ==, "node5");
        g_assert_cmpstr(json_string_value(fc_test_at(tree, "victims.0.to_node")), ==, "node8");
        assert_near(fc_test_number(tree, "victims.0.slowdown"), 4, 0.02);
    }
}

/* Five switches in a ring, on which each node sends to the next but one. */
static const char *write_ring(void)
{
    fc_write_messages("ring.goal", (int[]){2, 3, 4, 0, 1}, 5, 1000000);
    fc_test_write("ring.yaml", "version: 1\nnodes: {count: 5}\nnetwork:\n"
                               "  link: {bandwidth: 1GB/s, latency: 1us}\n"
                               "  topology: {kind: torus, dimensions: [5]}\n");
    return "--platform ring.yaml --replay ring.goal";
}

FC_TEST(a_cycle_of_credits_ends_the_run_and_names_its_links)
{
    const char *ring = write_ring();
    for (size_t i = 0; i < G_N_ELEMENTS(LOSSLESS_MODELS); i++) {
        g_auto(fc_outcome) stuck = fc_test_shell("fabricast run %s %s", ring, LOSSLESS_MODELS[i]);
        g_assert_cmpint(stuck.status, ==, 3);
        g_assert_cmpstr(stuck.out, ==, "");
        assert_contains(stuck.err, "cycle of credits");
        for (int from = 0; from < 5; from++) {
            g_autofree char *link = g_strdup_printf("s%d -> s%d", from, (from + 1) % 5);
            assert_contains(stuck.err, link);
        }
    }
    g_autoptr(json_t) fair = fc_test_json("run %s", ring);
    g_assert_null(fc_test_at(fair, "results.0.lossless_time_s"));
    assert_contains(json_string_value(fc_test_at(fair, "results.0.lossless_failure")),
                    "cycle of credits");
}

FC_TEST(messages_that_cannot_fill_a_buffer_are_not_called_a_deadlock)
{
    const char *ring = write_ring();
    fc_write_messages("ring.goal", (int[]){2, 3, 4, 0, 1}, 5, 8);
    fc_test_refused(3, "too short for the back-pressure solver", "run %s %s", ring,
                    LOSSLESS_MODELS[0]);
    g_autoptr(json_t) run = fc_test_json("run %s --link-model packet", ring);
    assert_near(fc_test_number(run, "results.0.time_s"), 1e-6, 0.05);
}

/* Each link carries two of the messages. */
FC_TEST(virtual_lanes_break_a_cycle_of_credits)
{
    const char *ring = write_ring();
    for (size_t i = 0; i < G_N_ELEMENTS(LOSSLESS_MODELS); i++) {
        g_autoptr(json_t) run =
            fc_test_json("run %s %s --set network.virtual_lanes=true", ring, LOSSLESS_MODELS[i]);
        g_assert_cmpfloat(fc_test_number(run, "results.0.time_s"), >=, 2e-3);
        g_assert_cmpfloat(fc_test_number(run, "results.0.time_s"), <, 3e-3);
    }
}

/* On this dragonfly the detours make the queues swing, and their means do not settle either. */
FC_TEST(a_solve_that_does_not_converge_gives_no_result)
{
    static const int to[] = {2, 12, 1, 4, 24, 13, 1, 0,  1,  22, 1, 3, 10,
                             1, 18, 5, 1, 23, 10, 1, 16, 15, 0,  0, 1};
    fc_write_messages("swinging.goal", to, G_N_ELEMENTS(to), 2000000);
    fc_test_write("swinging.yaml", "version: 1\nnodes: {count: 25, nics: 2}\nnetwork:\n"
                                   "  link: {bandwidth: 1GB/s, latency: 1us}\n"
                                   "  topology: {kind: dragonfly}\n  routing: adaptive\n");
    fc_test_refused(
        3, "did not converge",
        "run --platform swinging.yaml --replay swinging.goal --set network.flow_control=lossless");
}

FC_TEST(the_seed_alone_decides_how_packets_are_arbitrated)
{
    double times_us[3];
    for (int i = 0; i < 3; i++)
        times_us[i] = fc_test_time_us(
            "platform: teaching, link_model: packet, seed: %d, workload: {kind: collective, "
            "collective: alltoall, algorithm: pairwise, size: 200kB}",
            1 + i / 2);
    g_assert_cmpfloat(times_us[0], ==, times_us[1]);
    g_assert_cmpfloat(times_us[0], !=, times_us[2]);
}

/* On one switch these have little congestion, so queues can change little. */
FC_TEST(every_kind_of_workload_runs_on_both_lossless_models)
{
    static const char *const workloads[] = {
        "--collective allreduce --algorithm ring --size 1MB",
        "--collective bcast --algorithm binomial --size 8",
        "--collective allreduce --algorithm ring --size 64KiB --method osu",
        "--model resnet50 --batch 32 --set step_time=10ms --algorithm ring",
        "jacobi",
        "gravel-overlap",
        "--set 'workload={kind: md, atoms: 32000, steps: 20}'",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        g_autofree char *run = g_strdup_printf("run --platform ideal --ranks 4 %s", workloads[i]);
        g_autoptr(json_t) fair = fc_test_json("%s", run);
        for (size_t j = 0; j < G_N_ELEMENTS(LOSSLESS_MODELS); j++) {
            g_autoptr(json_t) queued = fc_test_json("%s %s", run, LOSSLESS_MODELS[j]);
            fc_test_near(workloads[i], fc_test_number(queued, "results.0.time_s"),
                         fc_test_number(fair, "results.0.time_s"), 0.02);
        }
    }
}
