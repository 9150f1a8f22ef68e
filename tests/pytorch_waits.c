/* What a PyTorch trace recorded as waiting becomes a dependency, and all else keeps its time. Each
 * trace is replayed on a network that is slower or faster than the one it shows. */
#include "tests/profiles.h"

enum { FLOATS = 250000 };
#define ALLREDUCE_US ring_allreduce_us(2, 4 * FLOATS)

static double replay_us(fc_test_profile *profile)
{
    fc_test_profile_save(profile, "waits.json", 0, 2);
    return fc_test_time_us(REPLAY("waits.json", ""));
}

/* 1,000 us of computation, and then an allreduce that was recorded to end at `end`. */
static fc_test_profile begin(double end)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_kernel(&profile, 0, 0, 1000);
    fc_test_collective(&profile, "allreduce", FLOATS, "0, 1", 100, 1000, end);
    return profile;
}

FC_TEST(a_gap_on_a_stream_that_ends_with_a_collective_is_a_wait_for_it)
{
    for (int end = 1200; end < 10000; end += 8000) {
        fc_test_profile profile = begin(end);
        fc_test_kernel(&profile, 200, end, end + 500);
        assert_exact(replay_us(&profile), 1000 + ALLREDUCE_US + 500);
    }
}

FC_TEST(a_collective_that_nothing_waits_for_overlaps_with_computation)
{
    fc_test_profile profile = begin(1200);
    fc_test_kernel(&profile, 200, 1000, 1300);
    fc_test_kernel(&profile, 300, 1300, 4000);
    fc_test_profile_save(&profile, "hidden.json", 0, 2);
    g_autoptr(json_t) result = fc_test_simulate(REPLAY("hidden.json", ""));
    assert_exact(fc_test_number(result, "time_s"), 4000e-6);
    assert_exact(fc_test_number(result, "collective_s"), ALLREDUCE_US * 1e-6);
    assert_exact(fc_test_number(result, "recorded_least_s"), 200e-6);
    g_assert_cmpfloat(fc_test_number(result, "communication_s"), ==, 0);
}

FC_TEST(a_wait_that_cost_nothing_when_it_was_recorded_holds_on_a_slower_network)
{
    fc_test_profile waits = begin(1100), optimizes = begin(1100), neither = begin(1100);
    fc_test_runtime(&waits, "cudaStreamWaitEvent", 1400, 1400);
    fc_test_event(&optimizes, "user_annotation", "Optimizer.step#SGD.step", 0, 1400, 1600, "");
    fc_test_kernel(&waits, 1500, 1500, 1800);
    fc_test_kernel(&optimizes, 1500, 1500, 1800);
    fc_test_kernel(&neither, 1500, 1500, 1800);
    assert_exact(replay_us(&waits), 1000 + ALLREDUCE_US + 300);
    assert_exact(replay_us(&optimizes), 1000 + ALLREDUCE_US + 300);
    assert_exact(replay_us(&neither), 1000 + ALLREDUCE_US);
}

/* The first wait is for the first bucket, so its copy runs beside the second allreduce. */
FC_TEST(waits_take_the_collectives_in_their_order)
{
    fc_test_profile profile = begin(1010);
    fc_test_collective(&profile, "allreduce", FLOATS, "0, 1", 200, 1010, 1020);
    for (int launch = 1100; launch < 1500; launch += 300) {
        fc_test_runtime(&profile, "cudaStreamWaitEvent", launch - 5, launch - 5);
        fc_test_kernel(&profile, launch, launch, launch + 200);
    }
    assert_exact(replay_us(&profile), 1000 + 2 * ALLREDUCE_US + 200);
}

/* The second wait is for some other stream, which a guess could not know. */
FC_TEST(cuda_sync_events_say_exactly_what_a_stream_waits_for)
{
    for (int awaited = NCCL_STREAM; awaited <= NCCL_STREAM + 1; awaited++) {
        fc_test_profile profile = fc_test_profile_new();
        g_autofree char *arguments = g_strdup_printf(
            "'stream': 7, 'wait_on_stream': %d, 'wait_on_cuda_event_record_corr_id': 3", awaited);
        fc_test_kernel(&profile, 0, 0, 1000);
        fc_test_runtime(&profile, "cudaStreamWaitEvent", 50, 50);
        fc_test_event(&profile, "cuda_sync", "Stream Wait Event", NCCL_STREAM, 50, 50,
                      "'stream': 20, 'wait_on_stream': 7, 'wait_on_cuda_event_record_corr_id': 1");
        fc_test_collective(&profile, "allreduce", FLOATS, "0, 1", 100, 1000, 1100);
        fc_test_runtime(&profile, "cudaStreamWaitEvent", 1400, 1400);
        fc_test_event(&profile, "cuda_sync", "Stream Wait Event", COMPUTE_STREAM, 1400, 1400,
                      arguments);
        fc_test_kernel(&profile, 1500, 1500, 1800);
        assert_exact(replay_us(&profile), 1000 + ALLREDUCE_US + (awaited == NCCL_STREAM ? 300 : 0));
    }
}

/* After the call the host takes 700 us until its next launch, on another thread. */
FC_TEST(the_host_waits_in_a_synchronising_call_and_keeps_its_own_time)
{
    static const char *const calls[] = {"cudaDeviceSynchronize", "cudaStreamSynchronize",
                                        "hipEventSynchronize"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        for (int end = 1200; end < 10000; end += 8000) {
            fc_test_profile profile = begin(end);
            fc_test_runtime(&profile, calls[i], 200, end);
            profile.thread = 2;
            fc_test_kernel(&profile, end + 700, end + 700, end + 1000);
            assert_exact(replay_us(&profile), 1000 + ALLREDUCE_US + 700 + 300);
        }
}

/* No call shows the wait, but the step ends 20 us after the GPU has finished, or else 500 us. */
FC_TEST(a_host_that_goes_on_as_soon_as_the_gpu_is_done_has_waited_for_it)
{
    fc_test_profile polls = begin(9000), works = begin(9000);
    fc_test_event(&polls, "user_annotation", "ProfilerStep#1", 0, 0, 9020, "");
    fc_test_event(&works, "user_annotation", "ProfilerStep#1", 0, 0, 9500, "");
    assert_exact(replay_us(&polls), 1000 + ALLREDUCE_US + 20);
    assert_exact(replay_us(&works), 9500);
}

FC_TEST(the_time_between_two_profiling_cycles_is_no_part_of_a_step)
{
    fc_test_profile profile = begin(1200);
    fc_test_event(&profile, "user_annotation", "ProfilerStep#1", 0, 0, 2000, "");
    fc_test_event(&profile, "user_annotation", "ProfilerStep#11", 0, 50000, 53000, "");
    fc_test_kernel(&profile, 50000, 50000, 51000);
    assert_exact(replay_us(&profile), 3000);
}

FC_TEST(the_host_waits_in_a_copy_to_pageable_memory)
{
    fc_test_profile profile = begin(9000);
    fc_test_runtime(&profile, "cudaMemcpyAsync", 200, 9010);
    fc_test_event(&profile, "gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", COMPUTE_STREAM, 9000,
                  9010, "");
    fc_test_kernel(&profile, 9710, 9710, 10010);
    assert_exact(replay_us(&profile), 1000 + ALLREDUCE_US + 10 + 700 + 300);
}

/* A thousand kernels of 2 us fill the queue, so the next launch waits for the allreduce. */
FC_TEST(the_host_waits_for_room_in_a_full_queue)
{
    enum { QUEUED = 1000, END = 50000 };
    fc_test_profile profile = begin(END);
    for (int i = 0; i < QUEUED; i++)
        fc_test_kernel(&profile, 200 + i, END + 2 * i, END + 2 * i + 2);
    fc_test_runtime(&profile, "cudaLaunchKernel", 200 + QUEUED, END);
    fc_test_event(&profile, "kernel", "gemm", COMPUTE_STREAM, END + 2 * QUEUED,
                  END + 2 * QUEUED + 2, "");
    fc_test_kernel(&profile, END + 5000, END + 5000, END + 5300);
    assert_near(replay_us(&profile), 1000 + ALLREDUCE_US + 5000 + 300, 0.001);
}

/* The launch stalls for 3,000 us while the GPU is busy at first. On the slower network it is over
 * before the GPU is free. */
FC_TEST(a_launch_that_stalls_is_the_hosts_time_and_not_the_streams)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_kernel(&profile, 0, 0, 1000);
    fc_test_collective(&profile, "allreduce", 10 * FLOATS, "0, 1", 100, 1000, 1100);
    fc_test_kernel(&profile, 150, 1100, 1300);
    fc_test_runtime(&profile, "cudaLaunchKernel", 200, 3200);
    fc_test_event(&profile, "kernel", "gemm", COMPUTE_STREAM, 3200, 3500, "");
    assert_exact(replay_us(&profile), 1000 + ring_allreduce_us(2, 40 * FLOATS) + 200 + 300);
}

FC_TEST(the_gpu_and_the_host_are_scaled_apart)
{
    fc_test_profile profile = begin(1200);
    fc_test_runtime(&profile, "cudaDeviceSynchronize", 200, 1200);
    fc_test_kernel(&profile, 1900, 1900, 2200);
    fc_test_profile_save(&profile, "scaled.json", 0, 2);
    assert_exact(fc_test_time_us(REPLAY("scaled.json, compute_scale: 2", "")),
                 2000 + ALLREDUCE_US + 700 + 600);
    assert_exact(fc_test_time_us(REPLAY("scaled.json, host_scale: 2", "")),
                 1000 + ALLREDUCE_US + 1400 + 300);
}

/* Rank 1 computes 3,000 us longer, which rank 0's kernel of NCCL includes. Its clock is an hour
 * off.
 */
FC_TEST(a_step_follows_the_slowest_rank_whatever_its_clock_says)
{
    for (int rank = 0; rank < 2; rank++) {
        fc_test_profile profile = fc_test_profile_new();
        profile.clock_us += rank * 3600e6;
        for (int start = 0; start < 10000; start += 5000) {
            int computed = start + 1000 + 3000 * rank;
            fc_test_event(&profile, "user_annotation", start ? "ProfilerStep#4" : "ProfilerStep#3",
                          0, start, start + 5000, "");
            fc_test_kernel(&profile, start, start, computed);
            fc_test_collective(&profile, "allreduce", FLOATS, "0, 1", start + 100, computed,
                               start + 4200);
            fc_test_runtime(&profile, "cudaDeviceSynchronize", start + 200, start + 4200);
        }
        fc_test_event(&profile, "user_annotation", "ProfilerStep#5", 0, 10000, 10020, "");
        fc_test_profile_save(&profile, rank ? "late/b.json" : "late/a.json", rank, 2);
    }
    g_autoptr(json_t) result = fc_test_simulate(REPLAY("late", ""));
    g_assert_cmpfloat(fc_test_number(result, "steps"), ==, 2);
    assert_exact(fc_test_number(result, "recorded_s"), 5000e-6);
    assert_exact(fc_test_number(result, "recorded_replay_s"), 5000e-6);
    assert_exact(fc_test_number(result, "recorded_least_s"), 200e-6);
    assert_exact(fc_test_number(result, "compute_s"), 2500e-6);
    assert_exact(fc_test_number(result, "idle_s"), 2300e-6);
    /* The early rank's first block is already on its way when the late rank comes. */
    assert_near(fc_test_number(result, "time_s"), (4000 + ALLREDUCE_US + 800) * 1e-6, 0.002);
    assert_near(fc_test_number(result, "communication_s"), ALLREDUCE_US * 1e-6, 0.01);
}

/* Both stages batch their sends and receives, so the kernel has no record of its own. */
FC_TEST(a_pipelines_messages_are_simulated_if_the_peer_has_a_file)
{
    for (int rank = 0; rank < 2; rank++) {
        fc_test_profile profile = fc_test_profile_new();
        fc_test_event(&profile, "user_annotation", "ProfilerStep#1", 0, 0, 500, "");
        if (rank == 0)
            fc_test_kernel(&profile, 0, 0, 1000);
        fc_test_event(&profile, "cpu_op", "record_param_comms", 0, 10, 20,
                      rank ? "'Collective name': 'recv', 'In msg nelems': 500000, 'dtype': 'Half', "
                             "'Src Rank': 0"
                           : "'Collective name': 'send', 'In msg nelems': 500000, 'dtype': 'Half', "
                             "'Rank': 1, 'Process Group Ranks': '[0, 1]'");
        fc_test_runtime(&profile, "cudaLaunchKernel", 30, 30);
        fc_test_event(&profile, "kernel", "ncclDevKernel_SendRecv", NCCL_STREAM, rank ? 30 : 1000,
                      1100, "");
        if (rank == 1)
            fc_test_kernel(&profile, 40, 1100, 1400);
        fc_test_profile_save(&profile, rank ? "stages/1.json" : "stages/0.json", rank, 2);
    }
    assert_exact(fc_test_time_us(PLAIN("") ", workload: {kind: replay, trace: stages}"),
                 1000 + 1010 + 300);
    g_auto(fc_outcome) alone =
        fc_test_shell("fabricast run --platform a100-hdr --replay stages/1.json");
    assert_contains(alone.out, "1.400 ms");
    assert_contains(alone.err, "has no file, keep their recorded time");
}

/* The receiver comes 5,000 us late, and 8 MB do not fit into NCCL's buffer. */
FC_TEST(a_large_send_waits_for_its_receive)
{
    for (int rank = 0; rank < 2; rank++) {
        fc_test_profile profile = fc_test_profile_new();
        g_autofree char *arguments =
            g_strdup_printf("'Collective name': '%s', 'In msg nelems': 1000000, 'dtype': 'Long', "
                            "'Src Rank': 0, 'Dst Rank': 1",
                            rank ? "recv" : "send");
        fc_test_kernel(&profile, 0, 0, rank ? 5000 : 100);
        fc_test_runtime(&profile, "cudaLaunchKernel", 30, 30);
        fc_test_event(&profile, "kernel", "ncclDevKernel_SendRecv", NCCL_STREAM, rank ? 5000 : 100,
                      5100, arguments);
        fc_test_profile_save(&profile, rank ? "large/1.json" : "large/0.json", rank, 2);
    }
    g_autoptr(json_t) result =
        fc_test_simulate(PLAIN("") ", workload: {kind: replay, trace: large}");
    assert_near(fc_test_number(result, "rank_time_s.0"), 13000e-6, 0.005);
    assert_exact(fc_test_number(result, "recorded_replay_s"), 5100e-6);
}

/* The step begins with 3,000 us of left-over work: a collective, a gap and a kernel of 500 us.
 * The host waits for it, and after 1,000 us launches a kernel of 500 us. */
FC_TEST(work_left_over_from_an_earlier_step_is_not_charged_on_a_slower_gpu)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_event(&profile, "kernel", "gemm", COMPUTE_STREAM, 2500, 3000, "");
    fc_test_collective(&profile, "allreduce", 100 * FLOATS, "0, 1", -10, 0, 2000);
    profile.correlation++; /* so that the annotation is not taken for the launch before it */
    fc_test_event(&profile, "user_annotation", "ProfilerStep#1", 0, 0, 4001, "");
    fc_test_runtime(&profile, "cudaDeviceSynchronize", 0, 3000);
    fc_test_kernel(&profile, 4000, 4000, 4500);
    fc_test_profile_save(&profile, "left.json", 0, 2);
    assert_exact(fc_test_time_us(REPLAY("left.json", "")), 4001);
    assert_exact(fc_test_time_us(REPLAY("left.json, compute_scale: 2", "")), 4001);
    assert_exact(fc_test_time_us(REPLAY("left.json, compute_scale: 0.5", "")), 4001 - 250);
    assert_exact(fc_test_time_us(REPLAY("left.json, compute_scale: 100", "")), 1000 + 100 * 500);
}

/* Each step's kernel of 500 us runs beside the 2,000 us of the next step's host. */
FC_TEST(a_kernel_that_outlasts_its_step_overlaps_with_the_host_at_any_scale)
{
    fc_test_profile profile = fc_test_profile_new();
    fc_test_event(&profile, "user_annotation", "ProfilerStep#1", 0, 0, 2001, "");
    fc_test_kernel(&profile, -1, -1, 499);
    fc_test_kernel(&profile, 2000, 2000, 2500);
    fc_test_profile_save(&profile, "lags.json", 0, 2);
    for (int scale = 1; scale < 100; scale *= 3)
        assert_near(fc_test_time_us(REPLAY("lags.json, compute_scale: %d", ""), scale),
                    MAX(2001, 500 * scale), 0.002);
}
