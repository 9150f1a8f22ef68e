/* A list of points to simulate, which the lists of one or more scenarios expand into. */
#pragma once

#include "sim/run/run.h"

typedef struct {
    fc_value *platform, *scenario;
    const fc_workload_kind *kind;
    int seed, repeat;
    json_t *result;  /* describes the point; has "time_s" and the rest once it has finished */
    json_t *choices; /* the texts that tell it from the study's other points, by their keys */
    int watches;     /* the FC_WATCH flags */
    bool is_bare;    /* only its time is wanted, so that it needs no baselines */
    /* What the user has set, as fc_case has it. Either may be NULL. */
    fc_value *settings, *overrides;
} fc_point;

typedef GArray fc_study; /* of fc_point */

fc_study *fc_study_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_study, g_array_unref)

/* Adds a scenario's points, and checks every one. `settings` and `varied` are as for fc_cases_new.
 */
void fc_study_add(fc_diagnostics *diagnostics, fc_study *study, const fc_value *scenario,
                  const fc_value *settings, const fc_value *varied);

/* A bare point like this one, for a study to own. A NULL scenario keeps its own. */
fc_point fc_point_vary(const fc_point *point, const fc_value *platform, const fc_value *scenario);

/* An array of the results of the points that have finished. */
json_t *fc_study_results(const fc_study *study);

/* From its choices. The caller frees it. */
char *fc_point_name(const fc_point *point);

static inline fc_point *fc_study_point(const fc_study *study, size_t index)
{
    return &g_array_index(study, fc_point, index);
}

static inline bool fc_point_is_finished(const fc_point *point)
{
    return json_object_get(point->result, "time_s");
}

static inline bool fc_study_is_finished(const fc_study *study)
{
    for (guint i = 0; i < study->len; i++)
        if (!fc_point_is_finished(fc_study_point(study, i)))
            return false;
    return true;
}
