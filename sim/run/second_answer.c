/* Runs a congested scenario again under back-pressure. */
#include "sim/run/second_answer.h"

#include <math.h>
#include <string.h>

#include "sim/run/facts.h"

/* Nobody has asked for this answer, so it may take about a second, and a few times as long as the
 * first one did, up to a few seconds. Counting the solver's steps, and not seconds, keeps the
 * result deterministic. */
static const double FREE_STEPS = 1e8, STEPS_A_MESSAGE = 300, MOST_STEPS = 5e8;

/* Even a lightly congested run takes about so many. */
static const double LEAST_STEPS_A_MESSAGE = 100;

/* With less, a second answer is given only if it differs from the first. It is then not sought for
 * a run that took shortcuts either, because queues undo most of those. */
static const double HEAVY_CONGESTION = 1.5;

/* The share by which two times must differ to count as different answers. */
static const double DIFFERENT = 0.02;

/* TCP controls congestion on any fabric. */
static bool is_open_question(const fc_platform *platform, const fc_value *scenario)
{
    g_auto(fc_diagnostics) quiet = {0};
    return !platform->states_flow_control && !platform->link->over_sockets &&
           !fc_value_get(scenario, FC_ONLY_TIME_KEY) &&
           fc_run_options_read(&quiet, scenario).link_model->when_lossless;
}

/* A run's "congestion" misses a victim among much other traffic, and the queue that one message
 * builds before a slow cable. */
static bool may_hide_victims(const fc_platform *platform, const json_t *result)
{
    bool has_parts =
        json_object_get(result, "job_results") || json_object_get(result, "rank_time_s");
    return (has_parts && fc_json_get_number(result, "congestion") > 1) ||
           platform->topology->irregular || platform->topology->port_Bps;
}

static bool times_differ(const json_t *one, const json_t *other)
{
    return fabs(json_number_value(one) - json_number_value(other)) >
           DIFFERENT * json_number_value(one);
}

static bool answers_differ(const json_t *one, const json_t *other)
{
    const json_t *ranks = json_object_get(one, "rank_time_s"),
                 *jobs = json_object_get(one, "job_results");
    for (size_t i = 0; i < json_array_size(ranks); i++)
        if (times_differ(json_array_get(ranks, i),
                         json_array_get(json_object_get(other, "rank_time_s"), i)))
            return true;
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (times_differ(json_object_get(json_array_get(jobs, i), "time_s"),
                         json_object_get(json_array_get(json_object_get(other, "job_results"), i),
                                         "time_s")))
            return true;
    return times_differ(json_object_get(one, "time_s"), json_object_get(other, "time_s"));
}

static void take_answer(json_t *result, const json_t *lossless)
{
    json_object_set(result, "lossless_time_s", json_object_get(lossless, "time_s"));
    json_object_set(result, "lossless_rank_time_s", json_object_get(lossless, "rank_time_s"));
    const json_t *jobs = json_object_get(lossless, "job_results");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        take_answer(json_array_get(json_object_get(result, "job_results"), i),
                    json_array_get(jobs, i));
    json_object_set(json_object_get(result, "explanation"), "congestion_trees",
                    json_object_get(json_object_get(lossless, "explanation"), "congestion_trees"));
}

/* `error` is NULL if the run was too long. The advice in its further lines is for another question.
 */
static void note_failure(json_t *result, const GError *error)
{
    g_autofree char *reason =
        error
            ? g_strndup(error->message, strcspn(error->message, "\n"))
            : g_strdup(
                  "it would take long to simulate; to get it, set network.flow_control: lossless");
    json_object_set_new(result, "lossless_failure", fc_json_text(reason));
}

/* A small run keeps the second answer that it would have had without shortcuts. So does an abridged
 * call, unless that could take many seconds. */
static double skipped_messages(const json_t *result)
{
    static const double FEW_MESSAGES = 1e5, MOST_ABRIDGED = 2e6;
    bool is_abridged =
        json_is_true(json_object_get(json_object_get(result, FC_FACTS_KEY), "abridged"));
    return fc_json_get_number(result, "messages") <= (is_abridged ? MOST_ABRIDGED : FEW_MESSAGES)
               ? 0
               : fc_json_get_number(result, "skipped_messages");
}

void fc_second_answer_add(const fc_kernel *kernel, const fc_platform *platform,
                          const fc_value *scenario, json_t *result)
{
    if (!result || !is_open_question(platform, scenario))
        return;
    double skipped = skipped_messages(result);
    double congestion = fc_json_get_number(result, "congestion");
    bool is_heavy = congestion >= HEAVY_CONGESTION,
         is_notable = congestion >= FC_NOTABLE_CONGESTION;
    if (!is_heavy && (skipped > 0 || !(is_notable || may_hide_victims(platform, result))))
        return;
    fc_platform lossless = *platform;
    lossless.flow_control = FC_LOSSLESS;
    double messages = fc_json_get_number(result, "messages") - skipped;
    fc_early_end end = {.steps_left = MIN(FREE_STEPS + STEPS_A_MESSAGE * messages, MOST_STEPS)};
    bool is_hopeless = LEAST_STEPS_A_MESSAGE * messages > end.steps_left;
    g_auto(fc_diagnostics) own = {0};
    g_autoptr(json_t) answer =
        is_hopeless ? NULL : fc_run_within(&own, kernel, &lossless, scenario, &end);
    if (answer && (is_heavy || answers_differ(result, answer)))
        take_answer(result, answer);
    else if (!answer && is_notable)
        note_failure(result, is_hopeless || end.steps_left < 0 ? NULL : own.error);
}
