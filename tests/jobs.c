/* Jobs of any kind that share a fabric. */
#include <sys/stat.h>

#include "models/workload/workload.h"
#include "tests/support.h"

/* Two switches of two nodes each, with one cable between them. A megabyte takes 1,000 us, and there
 * is no latency. Interleaved, two jobs of two ranks both use that cable. */
#define DUMBBELL                                                                                   \
    "platform: {prices: {node: 1}, nodes: {count: 4}, network: {link: {bandwidth: 1GB/s, "         \
    "latency: 0}, "                                                                                \
    "topology: {kind: graph, switches: [a, b], links: [{between: [a, b]}], nodes: [{name: "        \
    "'n[0-1]', switches: a}, {name: 'n[2-3]', switches: b}]}}}"
#define BCAST(size) "ranks: 2, workload: {collective: bcast, algorithm: linear, size: " size "}"
#define COMPUTE(time) "ranks: 2, workload: {kind: calls, calls: [{compute: " time "}]}"
#define SERVERS                                                                                    \
    "kind: training, model: lenet, batch: 8, step_time: 1ms, exchange: parameter-server, "         \
    "servers: 1"
#define FAR_GPUS "kind: md, atoms: 4000, steps: 2, gpu_location: fabric, gpu_calls: 2"

static const double MS = 1e-3;

static void write_jobs(const char *settings, const char *keys, const char *jobs)
{
    g_autofree char *text =
        g_strdup_printf("{%s, workload: {kind: jobs, jobs: [%s], %s}}", settings, jobs, keys);
    fc_test_write("jobs.yaml", text);
}

/* The first result of a command. */
static json_t *result_of(const char *command)
{
    g_autoptr(json_t) document = fc_test_json("%s", command);
    return json_incref(fc_test_at(document, "results.0"));
}

static json_t *run_interleaved(const char *jobs)
{
    write_jobs(DUMBBELL, "allocation: interleaved", jobs);
    return result_of("run jobs.yaml");
}

/* Rank 1 takes a message from any source and with any tag. */
static void write_goal(const char *path, int bytes)
{
    g_autofree char *text = g_strdup_printf(
        "num_ranks 2\nrank 0 {\nsend %db to 1 tag 7\n}\nrank 1 {\nrecv %db from -1 tag -1\n}\n",
        bytes, bytes);
    fc_test_write(path, text);
}

FC_TEST(two_equal_jobs_over_one_cable_each_take_twice_as_long)
{
    write_jobs(DUMBBELL, "", "{" BCAST("1MB") "}, {" BCAST("1MB") "}");
    g_autoptr(json_t) both = fc_test_json("run jobs.yaml --vary allocation=block,interleaved");
    for (int sharing = 1; sharing <= 2; sharing++)
        for (size_t i = 0; i < 2; i++) {
            const json_t *job = json_array_get(
                fc_test_at(both, sharing == 1 ? "results.0.jobs" : "results.1.jobs"), i);
            assert_exact(fc_test_number(job, "time_s"), sharing * MS);
            assert_exact(fc_test_number(job, "time_alone_s"), MS);
            assert_exact(fc_test_number(job, "slowdown"), sharing);
            assert_exact(fc_test_number(job, "range_high_s"), sharing * MS);
            assert_exact(fc_test_number(job, "algbw_Bps"), 1e9 / sharing);
            assert_exact(fc_test_number(job, "network_bytes"), 1e6);
        }
}

/* The first job has sent 3 MB when the second starts. Each then gets half of the cable for 2 ms. */
FC_TEST(a_late_job_is_timed_from_its_start_and_a_mostly_lone_one_gets_a_note)
{
    g_autoptr(json_t) result =
        run_interleaved("{name: early, " BCAST("4MB") "}, {start: 3ms, " BCAST("1MB") "}");
    assert_exact(fc_test_number(result, "jobs.0.time_s"), 5 * MS);
    assert_exact(fc_test_number(result, "jobs.0.alone_share"), 0.6);
    assert_exact(fc_test_number(result, "jobs.1.time_s"), 2 * MS);
    assert_exact(fc_test_number(result, "jobs.1.slowdown"), 2);
    assert_exact(fc_test_number(result, "time_s"), 5 * MS);
    g_auto(fc_outcome) table = fc_test_shell("fabricast run jobs.yaml");
    assert_contains(table.out, "Job 'early' was alone on the fabric");
}

/* 2.5 MB take 5 ms at half the rate. The background's rounds take 2, 2 and 1 + 0.5 ms. */
FC_TEST(a_background_job_repeats_until_the_others_end_and_reports_its_mean_round)
{
    write_goal("one.goal", 1000000);
    g_autoptr(json_t) result = run_interleaved(
        "{" BCAST("2.5MB") "}, {background: true, workload: {kind: replay, trace: one.goal}}");
    assert_exact(fc_test_number(result, "jobs.0.slowdown"), 2);
    assert_exact(fc_test_number(result, "jobs.1.rounds"), 3);
    assert_exact(fc_test_number(result, "jobs.1.time_s"), 5.5 * MS / 3);
    assert_exact(fc_test_number(result, "jobs.1.time_alone_s"), MS);
}

FC_TEST(a_background_job_stops_if_it_ends_with_the_others_or_takes_no_time)
{
    g_autoptr(json_t) equal =
        run_interleaved("{background: true, " BCAST("1MB") "}, {" BCAST("1MB") "}");
    assert_exact(fc_test_number(equal, "jobs.0.rounds"), 1);
    g_autoptr(json_t) empty = run_interleaved(
        "{background: true, ranks: 1, workload: {collective: barrier}}, {" BCAST("1MB") "}");
    assert_exact(fc_test_number(empty, "jobs.0.rounds"), 1);
}

FC_TEST(a_background_job_outlasts_a_long_message_but_does_not_hide_a_deadlock)
{
    g_autoptr(json_t) result =
        run_interleaved("{" BCAST("1MB") "}, {background: true, " BCAST("1000") "}");
    assert_exact(fc_test_number(result, "jobs.0.slowdown"), 2);
    assert_near(fc_test_number(result, "jobs.1.rounds"), 1000, 0.0011);
    fc_test_write("stuck.goal",
                  "num_ranks 2\nrank 0 {\nrecv 8b from 1\n}\nrank 1 {\nrecv 8b from 0\n}\n");
    write_jobs(DUMBBELL, "",
               "{background: true, " BCAST(
                   "1000") "}, {name: stuck, workload: {kind: replay, trace: stuck.goal}}");
    fc_test_refused(3, "rank 0 of job 'stuck'", "run jobs.yaml");
}

/* Both jobs wait for any message from the start. The short one arrives first. */
FC_TEST(a_receive_from_any_source_takes_no_message_of_another_job)
{
    write_goal("long.goal", 3000000);
    write_goal("short.goal", 1000000);
    write_jobs(PLAIN(""), "",
               "{workload: {kind: replay, trace: long.goal}}, {workload: {kind: replay, trace: "
               "short.goal}}");
    g_autoptr(json_t) result = result_of("run jobs.yaml");
    assert_exact(fc_test_number(result, "jobs.0.rank_time_s.1"), 3.01 * MS);
    assert_exact(fc_test_number(result, "jobs.1.rank_time_s.1"), 1.01 * MS);
}

/* The second job runs late and beside the first, on a fabric where they share no link. */
static void assert_same_as_by_itself(const char *settings, int ranks, const char *workload,
                                     const char *neighbour)
{
    g_test_message("%s, %s", settings, workload);
    g_autofree char *own =
        g_strdup_printf("{%s, tolerance: 0, ranks: %d, workload: {%s}}", settings, ranks, workload);
    fc_test_write("own.yaml", own);
    g_autofree char *jobs =
        g_strdup_printf("{ranks: %d, workload: {%s}}, {ranks: %d, start: 7us, workload: {%s}}",
                        ranks, neighbour, ranks, workload);
    write_jobs(settings, "", jobs);
    g_autoptr(json_t) by_itself = result_of("run own.yaml"),
                      shared = result_of("run jobs.yaml --tolerance 0");
    assert_exact(fc_test_number(shared, "jobs.1.time_alone_s"),
                 fc_test_number(by_itself, "time_s"));
    assert_exact(fc_test_number(shared, "jobs.1.slowdown"), 1);
    assert_exact(fc_test_number(shared, "jobs.1.messages"), fc_test_number(by_itself, "messages"));
    assert_exact(fc_test_number(shared, "jobs.1.range_high_s"),
                 fc_test_number(by_itself, "range_high_s"));
}

/* The costs of full nodes follow the mean over all jobs' ranks, so a job that adds ranks has one
 * on each node. */
FC_TEST(a_job_of_every_kind_takes_as_long_alone_as_its_workload_by_itself)
{
    static const struct {
        const char *kind;
        int ranks, ranks_per_node;
        const char *keys;
    } samples[] = {
        {"collective", 8, 4, "collective: allreduce, size: 4MiB"},
        {"collective", 2, 1, "collective: pingpong, size: 1MiB"},
        {"calls", 8, 4,
         "calls: [{collective: allreduce, size: 1MiB, blocking: false}, {compute: 30us}]"},
        {"overlap", 8, 4, "size: 1MiB, compute: 20us"},
        {"replay", 2, 1, "trace: one.goal"},
        {"script", 8, 4, "script: step.lua"},
        {"md", 8, 4, "atoms: 4000, steps: 5"},
        {"md", 4, 1, "atoms: 4000, steps: 2, gpu_location: fabric, gpu_calls: 2"},
        {"training", 8, 4, "model: lenet, batch: 8, step_time: 1ms, steps: 3"},
        {"training", 4, 1,
         "model: lenet, batch: 8, step_time: 1ms, exchange: parameter-server, servers: 2"},
    };
    write_goal("one.goal", 1000000);
    fc_test_write("step.lua", "for step = 1, 3 do compute(1e-5) allreduce(65536) end");
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++) {
        bool has_sample = g_str_equal((*kind)->name, "jobs");
        for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
            if (!g_str_equal((*kind)->name, samples[i].kind))
                continue;
            g_autofree char *workload =
                g_strdup_printf("kind: %s, %s", samples[i].kind, samples[i].keys);
            for (int loggp = 0; loggp <= 1; loggp++) {
                g_autofree char *settings =
                    g_strdup_printf("platform: edr-64, ranks_per_node: %d, link_model: %s",
                                    samples[i].ranks_per_node, loggp ? "loggp" : "flow");
                assert_same_as_by_itself(settings, samples[i].ranks, workload,
                                         "kind: script, script: step.lua");
            }
            has_sample = true;
        }
        g_assert_true(has_sample);
    }
}

FC_TEST(each_job_keeps_its_own_profiles_corrections_and_switches)
{
    static const char *const platforms[] = {"platform: abci-calibrated",
                                            "platform: abci-calibrated, link_model: primitives",
                                            "platform: {extends: h100-ndr, nccl: {collnet: true}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++) {
        assert_same_as_by_itself(platforms[i], 16, "collective: allreduce, size: 16MiB",
                                 "collective: allreduce, size: 1KiB");
        assert_same_as_by_itself(platforms[i], 16, "collective: allreduce, size: 1KiB",
                                 "collective: allreduce, size: 16MiB");
    }
}

FC_TEST(a_job_that_picks_its_nics_leaves_the_others_their_striping)
{
    fc_test_write(
        "nic.goal",
        "num_ranks 2\nrank 0 {\nsend 8b to 1 nic 1\n}\nrank 1 {\nrecv 8b from 0 nic 1\n}\n");
    write_jobs(PLAIN_WITH("nics: 2, striping: 2", "", ""), "",
               "{workload: {kind: replay, trace: nic.goal}}, {" BCAST("100MB") "}");
    g_autoptr(json_t) result = result_of("run jobs.yaml");
    assert_near(fc_test_number(result, "jobs.1.time_s"), 50 * MS, 0.001);
}

/* On one switch, the jobs could only meet at a node that both had taken. */
FC_TEST(servers_and_remote_gpus_of_different_jobs_take_different_nodes)
{
    write_jobs(PLAIN(""), "",
               "{ranks: 2, workload: {" SERVERS "}}, {ranks: 2, workload: {" SERVERS
               "}}, {ranks: 2, workload: {" FAR_GPUS "}}");
    g_autoptr(json_t) result = result_of("run jobs.yaml --set nodes.count=10");
    for (size_t i = 0; i < 3; i++)
        assert_exact(fc_test_number(json_array_get(fc_test_at(result, "jobs"), i), "slowdown"), 1);
    fc_test_refused(2, "GPUs on the fabric need a free node", "run jobs.yaml --set nodes.count=9");
    fc_test_refused(2, "parameter servers need nodes", "run jobs.yaml --set nodes.count=6");
}

FC_TEST(a_slow_rank_belongs_to_the_job_that_has_it)
{
    fc_test_write("work.lua", "compute(0.001)");
    write_jobs(PLAIN(""), "",
               "{ranks: 2, workload: {kind: script, script: work.lua}}, {ranks: 2, workload: "
               "{kind: script, script: work.lua}}");
    g_autoptr(json_t) result = result_of("run jobs.yaml --set 'faults=[{rank: 2, slowdown: 3}]'");
    assert_exact(fc_test_number(result, "jobs.0.time_s"), MS);
    assert_exact(fc_test_number(result, "jobs.1.time_s"), 3 * MS);
    assert_exact(fc_test_number(result, "jobs.1.compute_s"), 2 * MS);
}

FC_TEST(explain_and_plan_take_the_slowest_job_from_its_own_start)
{
    write_jobs(DUMBBELL, "allocation: interleaved",
               "{start: 9ms, " BCAST("1MB") "}, {name: long, start: 9ms, " BCAST("3MB") "}");
    g_autoptr(json_t) explained = fc_test_json("explain jobs.yaml");
    assert_exact(fc_test_number(explained, "results.0.breakdown.serialisation"), 3 * MS);
    assert_exact(fc_test_number(explained, "results.0.breakdown.congestion"), MS);
    g_autoptr(json_t) plan = fc_test_json("plan jobs.yaml --vary allocation=block,interleaved");
    assert_exact(fc_test_number(plan, "results.0.time_s"), 3 * MS);
    assert_exact(fc_test_number(plan, "results.1.time_s"), 4 * MS);
}

FC_TEST(tables_have_a_row_for_each_job_and_a_column_for_what_is_varied)
{
    write_jobs(DUMBBELL, "", "{name: one, " BCAST("1MB") "}, {name: other, " COMPUTE("1ms") "}");
    g_auto(fc_outcome) table = fc_test_shell(
        "fabricast run jobs.yaml --vary jobs.0.workload.size=1MB,2MB --report jobs.html");
    assert_contains(table.out, "jobs.0.workload.size");
    g_assert_true(g_file_test("jobs.html", G_FILE_TEST_EXISTS));
    g_auto(fc_outcome) csv = fc_test_shell("fabricast run jobs.yaml --format csv > jobs.csv");
    g_autoptr(GPtrArray) rows = fc_test_rows("jobs.csv");
    g_assert_cmpuint(rows->len, ==, 2);
    g_autoptr(json_t) alone = result_of("run jobs.yaml --set alone=2");
    g_assert_cmpstr(json_string_value(fc_test_at(alone, "jobs.0.name")), ==, "other");
    g_assert_null(fc_test_at(alone, "jobs.0.slowdown"));
}

FC_TEST(each_job_has_its_own_spread_over_the_seeds)
{
    write_jobs(PLAIN(""), "", "{" COMPUTE("1ms") "}, {" COMPUTE("100ms") "}");
    g_autoptr(json_t) result = result_of("run jobs.yaml --set noise.compute=5% --repeat 5");
    g_assert_cmpfloat(fc_test_number(result, "jobs.0.time_min_s"), <,
                      fc_test_number(result, "jobs.0.time_s"));
    assert_near(fc_test_number(result, "jobs.0.time_max_s"), MS, 0.3);
    assert_exact(fc_test_number(result, "jobs.0.slowdown"), 1);
}

FC_TEST(a_store_notices_a_change_in_a_file_that_lies_beside_the_scenario)
{
    g_assert_cmpint(mkdir("beside", 0700), ==, 0);
    fc_test_write("beside/jobs.yaml",
                  "{" PLAIN("") ", workload: {kind: jobs, jobs: [{" COMPUTE(
                      "1ms") "}, {workload: {kind: replay, trace: own.goal}}]}}");
    for (int megabytes = 1; megabytes <= 2; megabytes++) {
        write_goal("beside/own.goal", megabytes * 1000000);
        g_autoptr(json_t) result = result_of("run beside/jobs.yaml --store jobs-store");
        assert_exact(fc_test_number(result, "jobs.1.time_s"), (megabytes + 0.01) * MS);
    }
}

FC_TEST(wrong_jobs_are_refused)
{
    static const char *const mistakes[][2] = {
        {"", "give from 1 to 256 jobs"},
        {"{ranks: 2}", "'workload'"},
        {"{name: x, workload: {collective: barrier}}", "job 'x' needs 'ranks'"},
        {"{background: true, " BCAST("8") "}", "take 'background' off one"},
        {"{" BCAST("8..64") "}", "stands for 4 runs"},
        {"{ranks: 2, workload: {collective: bcast, sise: 8}}", "sise"},
        {"{ranks: 2, workload: {kind: jobs}}", "cannot have jobs of its own"},
        {"{ranks: 2, workload: {kind: training, jobs: [{ranks: 1}, {ranks: 1}]}}",
         "cannot have jobs of its own"},
        {"{ranks: 3, workload: {kind: replay, trace: one.goal}}", "is a schedule for 2 ranks"},
        {"{ranks: 3, workload: {kind: overlap, size: 8, compute: 1us}}", "even number of ranks"},
    };
    write_goal("one.goal", 8);
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        write_jobs(PLAIN(""), "", mistakes[i][0]);
        fc_test_refused(2, mistakes[i][1], "run jobs.yaml");
    }
    write_jobs(PLAIN(""), "", "{" BCAST("8") "}");
    fc_test_refused(2, "the jobs have 2 ranks and the scenario 3", "run jobs.yaml --ranks 3");
    fc_test_refused(2, "cannot time a workload of kind jobs", "run jobs.yaml --method osu");
    fc_test_refused(2, "alone", "run jobs.yaml --set alone=2");
}
