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

/* The timed calls of the first attempt. Where ranks can run ahead, a loop seldom settles, and noise
 * makes every call differ. */
static int first_calls(fc_timing timing, const fc_collective *collective, const json_t *about,
                       const fc_environment *environment)
{
    if (environment->tolerance == 0 || fc_noise_is_on(&environment->platform->noise))
        return timing.iterations;
    bool is_long = fc_json_get_number(about, "total_bytes") > LONG_CALL_BYTES;
    if (timing.pacing == FC_AFTER_BARRIER)
        return is_long || environment->attempt->is_for_fit ? 1 : 2;
    if (collective && fc_collective_keeps_in_step(collective))
        return is_long ? 1 : 3;
    return is_long ? 6 : 100;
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

/* A fit leaves out the barrier before a long call, whose skew is small beside the call. */
static fc_timing shorten_for_fit(fc_timing timing, const json_t *about)
{
    bool is_long = fc_json_get_number(about, "total_bytes") > LONG_CALL_BYTES;
    if (timing.pacing == FC_AFTER_BARRIER && is_long)
        return (fc_timing){timing.name, FC_BACK_TO_BACK, timing.statistic, 1};
    return timing;
}

static fc_program *build_barrier(fc_diagnostics *diagnostics, const fc_environment *environment)
{
    g_autoptr(fc_value) barrier = NULL;
    fc_value_set_text(&barrier, "collective", "barrier", FC_NOWHERE);
    return fc_workload_read_kind(diagnostics, barrier)->build(diagnostics, barrier, environment);
}

static fc_loop *build_loop(fc_diagnostics *diagnostics, fc_loop_parts parts, bool has_barrier,
                           const fc_workload_kind *kind, const fc_value *workload,
                           const fc_environment *environment)
{
    g_autoptr(GPtrArray) calls = fc_loop_calls_new();
    fc_program *call = NULL;
    do {
        call = kind->build(diagnostics, workload, environment);
        g_ptr_array_add(calls, call);
    } while (call && !call->is_repeatable && (int)calls->len < parts.call_count);
    g_autoptr(fc_program) barrier =
        has_barrier && call ? build_barrier(diagnostics, environment) : NULL;
    if (!fc_is_ok(diagnostics))
        return NULL;
    parts.calls = g_steal_pointer(&calls);
    parts.barrier = g_steal_pointer(&barrier);
    return fc_loop_new(parts, environment->placement);
}

fc_program *fc_timing_build(fc_diagnostics *diagnostics, fc_timing timing,
                            const fc_workload_kind *kind, const fc_value *workload,
                            const fc_environment *environment)
{
    if (timing.pacing == FC_COMMON_START)
        return kind->build(diagnostics, workload, environment);
    g_autoptr(json_t) about = json_object();
    kind->describe(diagnostics, workload, environment, about);
    const char *name = fc_json_get_text(about, "collective");
    const fc_collective *collective = name ? fc_collective_find(name) : NULL;
    timing = adapt(timing, collective);
    if (timing.pacing == FC_COMMON_START)
        return kind->build(diagnostics, workload, environment);
    bool is_for_fit = environment->attempt->is_for_fit && environment->tolerance > 0;
    timing = is_for_fit ? shorten_for_fit(timing, about) : timing;
    int timed = calls_to_simulate(timing, first_calls(timing, collective, about, environment),
                                  environment->attempt->number);
    if ((double)timed * environment->placement->ranks > MOST_RANK_CALLS) {
        fc_fail(diagnostics, FC_NOWHERE,
                "this loop needs %d calls on %d ranks to be simulated, above the limit of "
                "2^25 calls over all ranks; give fewer iterations",
                timed, environment->placement->ranks);
        return NULL;
    }
    /* The order in which ranks leave a barrier depends on that in which they came to it, so an
     * untimed call goes first, unless there is only one. */
    bool has_barrier = timing.pacing == FC_AFTER_BARRIER;
    int untimed = has_barrier && timing.iterations > 1;
    fc_loop_parts parts = {.call_count = untimed + timed,
                           .first_guarded = untimed,
                           .may_fold = is_for_fit || fc_json_get_number(about, "total_bytes") >=
                                                         LEAST_FOLDED_BYTES};
    fc_loop *loop = build_loop(diagnostics, parts, has_barrier, kind, workload, environment);
    if (!loop)
        return NULL;
    fc_loop_set_timing(loop, timing);
    if (is_for_fit)
        loop->program.audit = NULL;
    return &loop->program;
}
