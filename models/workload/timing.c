/* The ways in which benchmarks take the time of a workload. */
#include "models/workload/timing.h"

#include "base/names.h"
#include "models/collective/collective.h"
#include "models/workload/sequence.h"

static const fc_timing methods[] = {
    {"completion", FC_COMMON_START, FC_SLOWEST_RANK, 1},
    {"window", FC_COMMON_START, FC_SLOWEST_RANK, 1},
    {"barrier", FC_AFTER_BARRIER, FC_SLOWEST_RANK, 100},
    {"osu", FC_AFTER_BARRIER, FC_MEAN_OF_RANKS, 100},
    {"imb", FC_AFTER_BARRIER, FC_MEAN_OF_RANKS, 100},
    {"loop", FC_BACK_TO_BACK, FC_MEAN_OF_RANKS, 100},
    {"root-loop", FC_BACK_TO_BACK, FC_FIRST_RANK, 100},
    {"nccl-tests", FC_BACK_TO_BACK, FC_MEAN_OF_RANKS, 20},
};

/* Above this size, or in an all-to-all of more ranks, the ranks' skew is lost in a call's time. */
enum { LONG_CALL_PEERS = 256 };
static const double LONG_CALL_BYTES = 1 << 20;

/* The most calls of a loop that are simulated, by whether a call is long. Where a rank cannot get
 * far ahead of the others, a few show the pace of all the rest. */
static const int CALLS_IN_STEP[] = {3, 1}, CALLS_OF_NCCL[] = {20, 4}, FREE_CALLS[] = {100, 10};
enum { MOST_RANK_CALLS = 1 << 21 };

fc_timing fc_timing_read(fc_reader *reader, const fc_value *scenario)
{
    g_autofree char *names = FC_NAMES_OF(methods);
    fc_timing timing = methods[fc_read_choice(reader, scenario, "method", names, 0)];
    timing.iterations = fc_read_int(reader, scenario, "iterations", 1, INT_MAX, timing.iterations);
    return timing;
}

/* Where every rank's result needs every other rank's data, none can run ahead. */
static bool keeps_in_step(const fc_collective *collective)
{
    return collective && !collective->rooted && collective->before != FC_NOBODY &&
           fc_collective_id_of(collective) != FC_SCAN;
}

/* Benchmarks time ping-pongs and streams in one way, and barriers in a loop. */
static fc_timing adapt(fc_timing timing, const fc_collective *collective)
{
    if (collective && collective->paired)
        return methods[0];
    if (collective && collective->size == FC_SIZE_NONE && timing.pacing == FC_AFTER_BARRIER)
        return (fc_timing){timing.name, FC_BACK_TO_BACK, timing.statistic, timing.iterations};
    return timing;
}

/* 0 where one call from a common start stands for them all. */
static int calls_to_simulate(fc_timing *timing, const fc_collective *collective,
                             const json_t *about, int ranks)
{
    bool is_long = fc_json_get_number(about, "total_bytes") > LONG_CALL_BYTES ||
                   (collective && collective->personal && ranks > LONG_CALL_PEERS);
    if (timing->pacing != FC_BACK_TO_BACK)
        return timing->pacing == FC_COMMON_START || is_long ? 0 : MIN(timing->iterations, 2);
    const int *most = keeps_in_step(collective)            ? CALLS_IN_STEP
                      : json_object_get(about, "protocol") ? CALLS_OF_NCCL
                                                           : FREE_CALLS;
    int calls = MIN(MIN(most[is_long], timing->iterations), MAX(MOST_RANK_CALLS / ranks, 2));
    /* Messages that come early are paid for early, so the last calls would seem to be free. */
    if (most == FREE_CALLS)
        timing->iterations = calls;
    return calls > 1 ? calls : 0;
}

static fc_program *build_barrier(fc_reader *reader, const fc_setting *setting)
{
    g_autoptr(fc_value) barrier = NULL;
    fc_value_set_text(&barrier, "collective", "barrier", FC_NOWHERE);
    return fc_workload_read_kind(reader, barrier)->build(reader, barrier, setting);
}

/* The order in which ranks leave a barrier depends on that in which they came to it, so an untimed
 * call goes first, unless there is only one. */
fc_program *fc_timing_build(fc_reader *reader, fc_timing *timing, const fc_workload_kind *kind,
                            const fc_value *workload, const fc_setting *setting)
{
    if (timing->pacing == FC_COMMON_START)
        return kind->build(reader, workload, setting);
    g_autoptr(json_t) about = json_object();
    kind->describe(reader, workload, setting, about);
    const char *name = fc_json_get_text(about, "collective");
    const fc_collective *collective = name ? fc_collective_find(name) : NULL;
    *timing = adapt(*timing, collective);
    int calls = calls_to_simulate(timing, collective, about, setting->placement->ranks);
    if (calls == 0)
        return kind->build(reader, workload, setting);
    g_autoptr(GPtrArray) parts = fc_parts_new();
    for (int call = 0; call < calls && fc_reader_ok(reader); call++) {
        if (call == calls - 1 && timing->pacing == FC_AFTER_BARRIER)
            g_ptr_array_add(parts, build_barrier(reader, setting));
        g_ptr_array_add(parts, kind->build(reader, workload, setting));
    }
    return fc_reader_ok(reader) ? fc_sequence_new(g_steal_pointer(&parts), setting->placement)
                                : NULL;
}

static double rank_time_s(fc_timing timing, const fc_sequence *sequence, int rank)
{
    int last = fc_sequence_length(sequence) - 1, middle = last / 2;
    fc_ticks end = fc_sequence_end(sequence, rank, last);
    if (timing.pacing == FC_AFTER_BARRIER)
        return fc_to_seconds(end - fc_sequence_end(sequence, rank, last - 1));
    fc_ticks period = (end - fc_sequence_end(sequence, rank, middle)) / (last - middle);
    return fc_to_seconds(end + (timing.iterations - last - 1) * period) / timing.iterations;
}

/* A lone call that stands for a loop is repeated at the pace of its slowest rank. */
void fc_timing_conclude(fc_timing timing, const fc_program *program, json_t *result)
{
    const fc_sequence *sequence = fc_sequence_of(program);
    if (!sequence) {
        if (timing.statistic == FC_MEAN_OF_RANKS &&
            (timing.pacing == FC_AFTER_BARRIER || timing.iterations == 1))
            json_object_set(result, "time_s", json_object_get(result, "mean_rank_time_s"));
        return;
    }
    double times_s[] = {[FC_SLOWEST_RANK] = 0, [FC_MEAN_OF_RANKS] = 0, [FC_FIRST_RANK] = 0};
    for (int rank = program->ranks; rank-- > 0;) {
        double own_s = times_s[FC_FIRST_RANK] = rank_time_s(timing, sequence, rank);
        times_s[FC_SLOWEST_RANK] = MAX(times_s[FC_SLOWEST_RANK], own_s);
        times_s[FC_MEAN_OF_RANKS] += own_s / program->ranks;
        json_array_set_new(json_object_get(result, "rank_time_s"), rank, json_real(own_s));
    }
    json_object_update_new(result, json_pack("{sfsf}", "time_s", times_s[timing.statistic],
                                             "mean_rank_time_s", times_s[FC_MEAN_OF_RANKS]));
    fc_sequence_count_last(sequence, result);
}
