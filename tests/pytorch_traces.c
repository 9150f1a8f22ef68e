/* Reading PyTorch's traces as users have them, scaling them, and the commands on them. */
#include "tests/profiles.h"

enum { FLOATS = 240000, BYTES = 4 * FLOATS };

/* 1,000 us of computation, a collective, and 500 us that wait for it. */
static void write_step(const char *path, int rank, int world, const char *collective,
                       const char *ranks)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_kernel(&profile, 0, 0, 1000);
    fc_test_collective(&profile, collective, FLOATS, ranks, 100, 1000, 1200);
    fc_test_kernel(&profile, 200, 1200, 1700);
    fc_test_profile_save(&profile, path, rank, world);
}

/* In an older trace, only the host's annotation knows the collective. */
static void write_old_step(const char *path, const char *arguments)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_kernel(&profile, 0, 0, 1000);
    fc_test_event(&profile, "user_annotation", "nccl:all_reduce", 0, 90, 110, arguments);
    fc_test_runtime(&profile, "cudaLaunchKernel", 100, 100);
    fc_test_event(&profile, "kernel", "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclWork*)",
                  NCCL_STREAM, 1000, 1200, "");
    fc_test_kernel(&profile, 200, 1200, 1700);
    fc_test_profile_save(&profile, path, 1, 4);
}

#define RUN "run --platform a100-hdr --replay "

FC_TEST(an_older_trace_has_its_sizes_on_the_host_or_is_refused)
{
    write_old_step("old.json", "'Input Dims': [[480000]], 'Input type': ['c10::Half']");
    assert_exact(fc_test_time_us(REPLAY("old.json", "")), 1500 + ring_allreduce_us(4, BYTES));
    write_old_step("old.json", "");
    fc_test_refused(2, "record_shapes=True", RUN "old.json");
    write_old_step("old.json", "'Input Dims': [[8]], 'Input type': ['c10::Quarter']");
    fc_test_refused(2, "the datatype 'c10::Quarter'", RUN "old.json");
}

FC_TEST(a_data_parallel_group_grows_and_keeps_its_whole_buffer)
{
    write_step("sum.json", 0, 2, "allreduce", "0, 1");
    write_step("gather.json", 0, 2, "_allgather_base", "0, 1");
    write_step("scatter.json", 0, 2, "reduce_scatter_tensor_coalesced", "0, 1");
    for (int ranks = 3; ranks <= 12; ranks *= 2) {
        assert_exact(fc_test_time_us(REPLAY("sum.json", "ranks: %d"), ranks),
                     1500 + ring_allreduce_us(ranks, BYTES));
        assert_exact(fc_test_time_us(REPLAY("gather.json", "node_count: %d"), ranks),
                     1500 + ring_allreduce_us(ranks, 2 * BYTES) / 2);
        assert_exact(fc_test_time_us(REPLAY("scatter.json", "ranks: %d"), ranks),
                     1500 + ring_allreduce_us(ranks, BYTES) / 2);
    }
    assert_exact(fc_test_time_us(REPLAY("sum.json", "ranks: 1")), 1500);
}

FC_TEST(a_tensor_parallel_trace_is_not_scaled_as_if_it_summed_gradients)
{
    write_old_step("tensor.json", "'Input Dims': [[4, 100, 600]], 'Input type': ['float']");
    fc_test_refused(2, "it looks tensor-parallel", RUN "tensor.json --ranks 8");
    assert_exact(fc_test_time_us(REPLAY("tensor.json, data_parallel_group: none", "ranks: 8")),
                 1500 + ring_allreduce_us(4, BYTES));
    assert_exact(fc_test_time_us(REPLAY("tensor.json, data_parallel_group: world", "ranks: 8")),
                 1500 + ring_allreduce_us(8, BYTES));
    fc_test_refused(2, "give a multiple of 4",
                    RUN "tensor.json --ranks 6 --set data_parallel_group=none");
    fc_test_refused(2, "no call on a group 'dp'",
                    RUN "tensor.json --ranks 8 --set data_parallel_group=dp");
}

/* Rank 1 of two replicas of a tensor-parallel pair. */
static void write_two_groups(const char *description)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_kernel(&profile, 0, 0, 1000);
    fc_test_collective(&profile, "allreduce", FLOATS, "0, 1", 100, 1000, 1200);
    fc_test_collective(&profile, "allreduce", 2 * FLOATS, "1, 3", 200, 1200, 1400);
    g_autofree char *named =
        g_strdup_printf("'dp', 'Process Group Description': '%s'", description);
    g_string_replace(profile.events, "'1, 3'", named, 1);
    fc_test_profile_save(&profile, "both.json", 1, 4);
}

FC_TEST(only_the_data_parallel_group_grows_and_the_others_are_repeated)
{
    double scaled_us = 1000 + ring_allreduce_us(2, BYTES) + ring_allreduce_us(6, 2 * BYTES);
    write_two_groups("DATA_PARALLEL_GROUP");
    assert_exact(fc_test_time_us(REPLAY("both.json", "")),
                 1000 + ring_allreduce_us(2, BYTES) + ring_allreduce_us(2, 2 * BYTES));
    assert_exact(fc_test_time_us(REPLAY("both.json", "ranks: 12")), scaled_us);
    fc_test_refused(2, "one replica of this job has 2 ranks", RUN "both.json --ranks 5");
    write_two_groups("undefined");
    fc_test_refused(2, "the group 'dp' of ranks 1, 3", RUN "both.json --ranks 12");
    assert_exact(fc_test_time_us(REPLAY("both.json, data_parallel_group: dp", "ranks: 12")),
                 scaled_us);
}

/* Rank 2 of 4 computes 3,000 us longer than the others. */
FC_TEST(a_smaller_job_does_not_wait_for_the_ranks_that_it_leaves_out)
{
    for (int rank = 0; rank < 4; rank++) {
        fc_test_profile profile = fc_test_profile_new();
        g_autofree char *path = g_strdup_printf("slow/%d.json", rank);
        int computed = rank == 2 ? 4000 : 1000;
        fc_test_kernel(&profile, 0, 0, computed);
        fc_test_collective(&profile, "allreduce", FLOATS, "0, 1, 2, 3", 100, computed, 4200);
        fc_test_profile_save(&profile, path, rank, 4);
    }
    g_autoptr(json_t) result = fc_test_simulate(REPLAY("slow", "ranks: 2"));
    assert_exact(fc_test_number(result, "communication_s"), ring_allreduce_us(2, BYTES) * 1e-6);
    g_assert_cmpfloat(fc_test_number(result, "idle_s"), ==, 0);
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast " RUN "slow --ranks 2");
    assert_contains(outcome.err, "leaves out the files of ranks 2");
}

/* Rank 0 of 4 sums gradients with all the ranks, and then with rank 2. */
static void write_expert_groups(const char *description)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_collective(&profile, "allreduce", FLOATS, "0, 1, 2, 3", 0, 0, 200);
    fc_test_collective(&profile, "allreduce", FLOATS, "0, 2", 100, 200, 400);
    g_autofree char *named =
        g_strdup_printf("'experts', 'Process Group Description': '%s'", description);
    g_string_replace(profile.events, "'0, 2'", named, 1);
    g_string_replace(profile.events, "'0, 1, 2, 3'",
                     "'all', 'Process Group Description': 'mesh_fsdp'", 1);
    fc_test_profile_save(&profile, "experts.json", 0, 4);
}

FC_TEST(the_experts_gradient_group_grows_and_an_unknown_one_is_named)
{
    static const struct {
        const char *description;
        int ranks;
        bool is_named;
    } cases[] = {{"mesh_efsdp", 6, false},          {"mesh_edp", 6, false},
                 {"mesh_ep_shard", 6, false},       {"mesh_dp_shard_mod_ep", 6, false},
                 {"mesh_dp_shard_in_ep", 2, false}, {"mesh_other", 2, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_expert_groups(cases[i].description);
        assert_exact(fc_test_time_us(REPLAY("experts.json", "ranks: 12")),
                     ring_allreduce_us(12, BYTES) + ring_allreduce_us(cases[i].ranks, BYTES));
        g_auto(fc_outcome) outcome = fc_test_shell("fabricast " RUN "experts.json --ranks 12");
        g_assert_cmpint(strstr(outcome.err, "'experts' of ranks 0, 2 carries reductions") != NULL,
                        ==, cases[i].is_named);
    }
}

/* A copy of 100 us on another stream comes first. The host launches two kernels of 1,000 us after
 * 6,000 us, and a gap of 4 us lies between them. */
FC_TEST(explain_tells_the_host_from_computation_and_bounds_the_step_by_all_streams)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_runtime(&profile, "cudaMemcpyAsync", 0, 0);
    fc_test_event(&profile, "gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", COMPUTE_STREAM + 1, 0,
                  100, "");
    fc_test_kernel(&profile, 6000, 6000, 7000);
    fc_test_kernel(&profile, 6010, 7004, 8004);
    fc_test_profile_save(&profile, "host.json", 0, 1);
    g_autoptr(json_t) explained = fc_test_json("explain --platform a100-hdr --replay host.json");
    assert_exact(fc_test_number(explained, "results.0.breakdown.compute"), 2000e-6);
    assert_exact(fc_test_number(explained, "results.0.breakdown.overhead"), 6004e-6);
    assert_exact(fc_test_number(explained, "results.0.lower_bound_s"), 2100e-6);
}

FC_TEST(a_list_of_ranks_that_the_profiler_cut_short_is_completed)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_collective(&profile, "allreduce", FLOATS, "0, 2, 4, ..., 62", 0, 0, 200);
    g_string_replace(profile.events, "'dtype'", "'Group size': 32, 'dtype'", 1);
    fc_test_profile_save(&profile, "cut.json", 4, 64);
    assert_exact(fc_test_time_us(REPLAY("cut.json", "")), ring_allreduce_us(32, BYTES));
}

FC_TEST(what_a_replay_cannot_know_is_said_and_names_stay_text)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_runtime(&profile, "cudaLaunchKernel", 0, 0);
    fc_test_event(&profile, "kernel", "void multimem_all_reduce_\\u001b[2J<8>(int)", COMPUTE_STREAM,
                  0, 300, "");
    fc_test_profile_save(&profile, "foreign.json", 3, 8);
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast run --platform h100-ndr --replay foreign.json");
    assert_contains(outcome.out, "300.0 us");
    assert_contains(outcome.err, "the file of rank 3 stands for all 8 ranks");
    assert_contains(outcome.err, "not NCCL's keeps its recorded time, waiting included, on any "
                                 "network: multimem_all_reduce_?[2J\n");
    assert_contains(outcome.err, "on NVIDIA A100, although the platform has h100");
}

FC_TEST(files_as_users_save_them_give_the_same_time)
{
    write_step("saved/host_7.1700000002.pt.trace.json", 0, 2, "allreduce", "0, 1");
    write_step("saved/host_7.1700000001.pt.trace.json", 0, 2, "broadcast", "0, 1");
    write_step("other.json", 1, 2, "allreduce", "0, 1");
    g_auto(fc_outcome) made =
        fc_test_shell("gzip saved/*2.pt.trace.json && (printf '\\357\\273\\277'; sed 's/$/\\r/' "
                      "other.json) >saved/B.JSON && "
                      "echo '{\"layers\": 2}' >saved/config.json && echo notes >saved/README && "
                      "echo x >saved/._B.pt.trace.json");
    g_assert_cmpint(made.status, ==, 0);
    g_autoptr(json_t) result = fc_test_simulate(REPLAY("saved", ""));
    g_assert_cmpfloat(fc_test_number(result, "trace_files"), ==, 2);
    assert_exact(fc_test_number(result, "time_s"), (1500 + ring_allreduce_us(2, BYTES)) * 1e-6);
}

FC_TEST(files_that_do_not_belong_together_are_refused_with_the_difference)
{
    write_step("mixed/0.json", 0, 2, "allreduce", "0, 1");
    write_step("mixed/1.json", 1, 2, "broadcast", "0, 1");
    fc_test_refused(2, "is allreduce of 960 kB on rank 0, but bcast of 960 kB on rank 1",
                    RUN "mixed");
    write_step("mixed/1.json", 1, 4, "allreduce", "0, 1");
    fc_test_refused(2, "from one of 4", RUN "mixed");
    write_step("mixed/1.json", 1, 2, "allreduce", "1");
    fc_test_refused(2, "its peer, rank 1, makes no call", RUN "mixed");
    fc_test_write("mixed/1.json", "");
    fc_test_refused(2, "mixed/1.json: this file is empty", RUN "mixed");
}

FC_TEST(damaged_and_oversized_traces_are_refused_with_their_cause)
{
    static const char *const cases[][2] = {
        {"head -c 400 whole.json", "cut short"},
        {"gzip <whole.json | head -c 200", "gzip file is cut short"},
        {"sed 's/\"dur\": 500/\"dur\": -1/' whole.json", "no valid 'ts' and 'dur'"},
        {"sed 's/\"dur\": 500/\"dur\" 500/' whole.json", "not valid JSON near byte"},
        {"sed 's/\"kernel\"/\"cpu_op\"/' whole.json", "ProfilerActivity.CUDA"},
        {"sed 's/\"rank\": 0/\"rank\": 2/' whole.json", "rank 2 and a world_size of 2"},
        {"true", "is empty"},
        {"echo '{\"nodes\": []}'", "no 'traceEvents'"},
        {"printf '{\"traceEvents\": '; yes [ | head -n 99", "limit of 64 levels"},
        {"printf '{\"traceEvents\": '; head -c 17500000 /dev/zero | tr '\\0' ' '",
         "limit of 16 MiB"},
        {"(printf '{\"traceEvents\": ['; yes '\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\",' | head "
         "-c 36000000) | gzip",
         "limit of 250 times its size"}};
    write_step("whole.json", 0, 2, "allreduce", "0, 1");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(fc_outcome) made = fc_test_shell("(%s) >bad.pt.trace.json", cases[i][0]);
        fc_test_refused(2, cases[i][1], RUN "bad.pt.trace.json");
    }
    g_auto(fc_outcome) made = fc_test_shell("mkdir bare");
    fc_test_refused(2, "this folder has no", RUN "bare");
}

FC_TEST(validate_compares_the_step_and_the_collectives)
{
    write_step("pair/0.json", 0, 2, "allreduce", "0, 1");
    write_step("pair/1.json", 1, 2, "allreduce", "0, 1");
    g_autoptr(json_t) alone =
        fc_test_json("run --platform a100-hdr --collective allreduce --size %d --ranks 2", BYTES);
    g_autoptr(json_t) compared = fc_test_json("validate --platform a100-hdr --nodes 1 pair");
    double call_s = fc_test_number(alone, "results.0.time_s");
    assert_exact(fc_test_number(compared, "points.0.measured_s"), 1700e-6);
    assert_exact(fc_test_number(compared, "points.0.predicted_s"), 1500e-6 + call_s);
    assert_exact(fc_test_number(compared, "points.1.by_rank.1.measured_s"), 200e-6);
    assert_exact(fc_test_number(compared, "points.1.predicted_s"), call_s);
    assert_near(fc_test_number(compared, "points.0.range_high_s") - 1500e-6,
                fc_test_number(compared, "points.1.range_high_s") + 1e-6, 1e-6);
}

FC_TEST(condensed_calls_give_a_timeline_and_the_time_of_a_replay_without_shortcuts)
{
#define MANY                                                                                       \
    "platform: a100-hdr, ranks: 16, tolerance: %s, workload: {kind: replay, trace: many.json, "    \
    "data_parallel_group: world}"
    fc_test_profile profile = fc_test_profile_new();
    for (int i = 0; i < 16; i++) {
        fc_test_kernel(&profile, 10 * i, 300 * i, 300 * i + 100);
        fc_test_collective(&profile, "allreduce", 16 << 20, "0, 1", 10 * i + 5, 300 * i + 100,
                           300 * i + 300);
    }
    fc_test_profile_save(&profile, "many.json", 0, 2);
    g_autoptr(json_t) condensed = fc_test_simulate(MANY, "0.5%"),
                      exact = fc_test_simulate(MANY, "0");
    g_auto(fc_outcome) timeline =
        fc_test_shell("fabricast explain --platform a100-hdr --replay many.json --ranks 16 --set "
                      "data_parallel_group=world --timeline many-timeline.json");
    g_assert_cmpint(timeline.status, ==, 0);
    g_assert_cmpfloat(fc_test_number(condensed, "skipped_messages"), >, 0);
    assert_near(fc_test_number(condensed, "time_s"), fc_test_number(exact, "time_s"), 0.005);
}

/* The steps and the spans are those of the samples' SOURCE.md. */
FC_TEST(real_traces_replay_to_their_recorded_step_with_their_recorded_collectives)
{
    static const struct {
        const char *name;
        double step_ms;
    } samples[] = {
        {"ddp-2-a100", 222.4}, {"recsys-16-a100", 214.8}, {"sampled-128/rank0.json.gz", 615.1},
        {"cuda-sync", 19.506}, {"vllm-tp8-b200", 84.487}, {"vllm-graph-rocm", 10.743}};
    const char *folder = fc_test_shared("samples/pytorch");
    for (size_t i = 0; folder && i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(json_t) result =
            fc_test_simulate("platform: a100-hdr, workload: {kind: replay, trace: '%s/%s'}", folder,
                             samples[i].name);
        assert_near(fc_test_number(result, "recorded_s"), samples[i].step_ms * 1e-3, 0.005);
        assert_near(fc_test_number(result, "recorded_replay_s"), samples[i].step_ms * 1e-3, 0.005);
    }
}
