/* The lesson of a wrong algorithm: what it does, as far as the checker follows it. */
#include "models/collective/lua/written.h"
#include "sim/analysis/teach/lesson.h"
#include "sim/analysis/teach/story.h"

/* Nothing wrong is timed, so the film's clock counts steps. */
static json_t *film_by_steps(fc_story *story)
{
    for (guint i = 0; i < story->moves->len; i++) {
        fc_move *move = &g_array_index(story->moves, fc_move, i);
        move->start_s = move->left_s = move->step - 1;
        move->arrival_s = move->received_s = move->step;
    }
    return fc_story_film(story);
}

json_t *fc_lesson_of_fault(fc_diagnostics *diagnostics, const fc_value *file,
                           const fc_value *scenario, bool on_any_ranks, bool is_filmed)
{
    const fc_value *workload = fc_value_get(scenario, "workload");
    const fc_collective *collective =
        fc_collective_read(diagnostics, fc_value_get(workload, "collective"));
    g_autoptr(fc_written) algorithm = fc_written_load(diagnostics, file, collective);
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
    fc_plan sketch;
    fc_written_sketch(algorithm, (int)fc_json_get_number(row, "fault_ranks"),
                      (int)fc_json_get_number(row, "fault_root"), &sketch);
    g_autoptr(fc_story) story = fc_story_new(diagnostics, &sketch, true);
    if (!story)
        return NULL;
    json_object_set_new(row, "named", json_true());
    if (story->moves && story->moves->len)
        json_object_update_new(row, json_pack("{soso*}", "story", fc_story_steps(story, false),
                                              "film", is_filmed ? film_by_steps(story) : NULL));
    return json_pack("{sisssssis[O]}", "version", 1, "collective", collective->name, "goal",
                     collective->goal, "ranks", sketch.call.ranks, "algorithms", row);
}
