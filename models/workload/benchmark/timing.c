/* The ways in which benchmarks take the time of a workload. */
#include "models/workload/benchmark/timing.h"

#include "base/names.h"
#include "models/collective/collective.h"
#include "models/workload/benchmark/loop_times.h"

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

/* A call of more bytes than these is likely to settle a loop at once. That only says where to
 * start; the audit decides. */
static const double LONG_CALL_BYTES = 1 << 20;

/* Folded channels keep perfectly in step, while those of a loop of short calls can drift apart from
 * a rounding error, which changes the time of a call by a few microseconds. */
static const double LEAST_FOLDED_BYTES = 128 << 20;

/* Of the calls that are simulated, times the ranks. */
static const double MOST_RANK_CALLS = 1 << 25;

typedef struct {
    int method, iterations;
} timing_keys;

static char *list_methods(void)
{
    return FC_NAMES_OF(methods);
}

static const fc_key rows[] = {
    {"method", FC_KEY_CHOICE, "completion", FC_FIELD(timing_keys, method), .shape = FC_SWEEP,
     .list_choices = list_methods,
     .meaning = "How the time is taken: from a common start to the last rank's end, or [as a "
                "benchmark does](measuring.md#methods). Several methods are run side by side"},
    {"iterations", FC_KEY_INT, FC_FIELD(timing_keys, iterations), .least = 1,
     .default_text = "100, or 20 for `nccl-tests`",
     .meaning = "The calls in the loop of a benchmark's method"},
    {0}};
const fc_key_table fc_timing_keys = {"timing", "a scenario", rows,
                                     .summary = "How the time is taken."};

fc_timing fc_timing_read(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    timing_keys given = {0};
    fc_keys_fill(diagnostics, scenario, &fc_timing_keys, &given);
    fc_timing timing = methods[given.method];
    if (given.iterations)
        timing.iterations = given.iterations;
    return timing;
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

/* What the loop repeats, as far as that decides how to simulate it. */
typedef struct {
    const fc_collective *collective; /* NULL unless it is a single one */
    double bytes;
    bool is_nccl;
} repeated_work;

static repeated_work describe_work(fc_diagnostics *diagnostics, const fc_workload_kind *kind,
                                   const fc_value *workload, const fc_environment *environment)
{
    g_autoptr(json_t) about = json_object();
    kind->describe(diagnostics, workload, environment, about);
    const char *name = fc_json_get_text(about, "collective");
    return (repeated_work){name ? fc_collective_find(name) : NULL,
                           fc_json_get_number(about, "total_bytes"),
                           json_object_get(about, "protocol")};
}

/* The timed calls of the first attempt. Where ranks can run ahead, a loop seldom settles, and noise
 * makes every call differ. */
static int first_calls(fc_timing timing, repeated_work work, const fc_environment *environment)
{
    if (environment->tolerance == 0 || fc_noise_is_on(&environment->platform->noise))
        return timing.iterations;
    bool is_long = work.bytes > LONG_CALL_BYTES;
    if (timing.pacing == FC_AFTER_BARRIER)
        return is_long || environment->attempt->is_for_fit ? 1 : 2;
    if (work.collective && fc_collective_keeps_in_step(work.collective))
        return is_long ? 1 : 3;
    return is_long ? 6 : 100;
}

/* NCCL's many channels never repeat exactly. But where every rank needs all the others, none can
 * get ahead by more than a call, so a small difference between their paces does not build up. */
static double harmless_spread(repeated_work work, const fc_environment *environment)
{
    return work.is_nccl && work.collective && fc_collective_keeps_in_step(work.collective)
               ? environment->tolerance / 2
               : 0;
}

/* Each attempt has about four times the calls of the one before, and all of them once it would have
 * half. */
static int calls_to_simulate(fc_timing timing, int first, int attempt)
{
    double calls = first;
    for (int i = 0; i < attempt; i++)
        calls = calls == 1 ? 3 : 4 * calls;
    return 2 * calls < timing.iterations ? (int)calls : timing.iterations;
}

fc_program *fc_timing_build(fc_diagnostics *diagnostics, fc_timing timing,
                            const fc_workload_kind *kind, const fc_value *workload,
                            const fc_environment *environment)
{
    repeated_work work = {0};
    if (timing.pacing != FC_COMMON_START)
        work = describe_work(diagnostics, kind, workload, environment);
    timing = adapt(timing, work.collective);
    if (timing.pacing == FC_COMMON_START)
        return fc_workload_build(diagnostics, kind, workload, environment);

    /* A fit leaves out the barrier before a long call, whose skew is small beside the call. */
    bool is_for_fit = environment->attempt->is_for_fit && environment->tolerance > 0;
    if (is_for_fit && timing.pacing == FC_AFTER_BARRIER && work.bytes > LONG_CALL_BYTES)
        timing = (fc_timing){timing.name, FC_BACK_TO_BACK, timing.statistic, 1};
    int timed = calls_to_simulate(timing, first_calls(timing, work, environment),
                                  environment->attempt->number);
    if ((double)timed * environment->placement->ranks > MOST_RANK_CALLS)
        fc_fail(diagnostics, FC_NOWHERE,
                "this loop needs %d calls on %d ranks to be simulated, above the limit of "
                "2^25 calls over all ranks; give fewer iterations",
                timed, environment->placement->ranks);
    g_assert(kind->open);
    fc_source *call = fc_is_ok(diagnostics) ? kind->open(diagnostics, workload, environment) : NULL;
    if (!call)
        return NULL;
    /* The order in which ranks leave a barrier depends on that in which they came to it, so an
     * untimed call goes first, unless there is only one. */
    int untimed = timing.pacing == FC_AFTER_BARRIER && timing.iterations > 1;
    fc_loop *loop = fc_loop_new(
        call, (fc_loop_setup){.timing = timing,
                              .calls = untimed + timed,
                              .untimed_calls = untimed,
                              .may_fold = is_for_fit || work.bytes >= LEAST_FOLDED_BYTES,
                              .harmless_spread = harmless_spread(work, environment)});
    fc_loop_add_report(loop, !is_for_fit);
    return fc_source_program(diagnostics, environment, &loop->source);
}
