/* Runs a congested scenario again under back-pressure. */
#include "sim/run/second_answer.h"

/* Nobody has asked for this answer, so it may take about a second, and a few times as long as the
 * first one did. Counting the solver's steps, and not seconds, keeps the result deterministic. */
static const double FREE_STEPS = 1e8, STEPS_A_MESSAGE = 300;

/* TCP controls congestion on any fabric. */
static bool is_open_question(const fc_platform *platform, const fc_value *scenario,
                             const json_t *result)
{
    g_auto(fc_diagnostics) quiet = {0};
    return fc_json_get_number(result, "congestion") >= FC_NOTABLE_CONGESTION &&
           !platform->states_flow_control && !platform->link->over_sockets &&
           !fc_value_get(scenario, FC_ONLY_TIME_KEY) &&
           fc_run_options_read(&quiet, scenario).link_model->when_lossless;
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

void fc_second_answer_add(const fc_kernel *kernel, const fc_platform *platform,
                          const fc_value *scenario, json_t *result)
{
    if (!result || !is_open_question(platform, scenario, result))
        return;
    fc_platform lossless = *platform;
    lossless.flow_control = FC_LOSSLESS;
    double messages =
        fc_json_get_number(result, "messages") - fc_json_get_number(result, "skipped_messages");
    fc_early_end end = {.steps_left = FREE_STEPS + STEPS_A_MESSAGE * messages};
    g_auto(fc_diagnostics) own = {0};
    g_autoptr(json_t) answer = fc_run_within(&own, kernel, &lossless, scenario, &end);
    if (answer)
        take_answer(result, answer);
    else
        json_object_set_new(result, "lossless_failure",
                            fc_json_text(end.steps_left < 0
                                             ? "it takes long to simulate, and "
                                               "network.flow_control: lossless asks for it"
                                             : own.error->message));
}
