/* The lesson of a wrong algorithm: what it does, as far as the checker follows it. */
#include "models/collective/lua/lua_algorithm.h"
#include "sim/analysis/check/cases.h"
#include "sim/analysis/teach/lesson.h"
#include "sim/analysis/teach/story.h"

/* A wrong algorithm is not simulated, so each step of its film takes one unit of time. */
static json_t *film_by_steps(fc_story *story)
{
    for (guint i = 0; i < story->messages->len; i++) {
        fc_story_message *message = &g_array_index(story->messages, fc_story_message, i);
        message->start_s = message->left_s = message->step - 1;
        message->arrival_s = message->received_s = message->step;
    }
    return fc_story_film(story);
}

json_t *fc_lesson_of_fault(fc_diagnostics *diagnostics, const fc_value *file,
                           const fc_value *scenario, bool on_any_ranks, bool is_filmed)
{
    const fc_value *workload = fc_value_get(scenario, "workload");
    const fc_collective *collective =
        fc_collective_read(diagnostics, fc_value_get(workload, "collective"));
    g_autoptr(fc_lua_algorithm) algorithm = fc_lua_algorithm_load(diagnostics, file, collective);
    if (!algorithm)
        return NULL;
    g_autoptr(fc_value) request = NULL;
    fc_value_set(&request, "root", fc_value_get(workload, "root"));
    g_autoptr(json_t) row =
        fc_check_algorithm(diagnostics, algorithm, fc_value_get(scenario, "ranks"), request);
    if (on_any_ranks && !json_object_get(row, "fault")) {
        json_decref(row);
        row = fc_check_algorithm(diagnostics, algorithm, NULL, NULL);
    }
    if (!json_object_get(row, "fault") || !fc_is_ok(diagnostics))
        return NULL;
    fc_call call =
        fc_lua_algorithm_unit_call(algorithm, (int)fc_json_get_number(row, "fault_ranks"),
                                   (int)fc_json_get_number(row, "fault_root"));
    g_autoptr(fc_story) story = fc_story_new(diagnostics, &call, true);
    if (!story)
        return NULL;
    json_object_set_new(row, "named", json_true());
    if (story->messages && story->messages->len)
        json_object_update_new(row, json_pack("{soso*}", "story", fc_story_steps(story, false),
                                              "film", is_filmed ? film_by_steps(story) : NULL));
    return json_pack("{sisssssis[O]}", "version", 1, "collective", collective->name, "goal",
                     collective->goal, "ranks", call.ranks, "algorithms", row);
}
