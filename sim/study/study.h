/* A study is the list of points that one or more scenarios expand into. A point is one case of a
 * scenario (scenario.h) with a single value for `ranks` and for each series of its workload. It
 * gets one result. */
#pragma once

#include "sim/run/run.h"

/* What the range of a result needs to know of its platform's links. */
typedef struct {
    double node_Bps; /* the payload that a node's NICs can send */
    bool network_is_preset, internal_is_preset, has_device_buffers;
} fc_point_links;

typedef struct {
    fc_value *platform, *scenario; /* with all settings applied */
    const fc_workload_kind *kind;
    int seed, repeat;     /* the first seed, and how many to run */
    json_t *result;       /* describes the point; has "time_s" and the rest once it has finished */
    json_t *choices;      /* the keys in which the points differ, with this one's values as texts */
    int watches;          /* the FC_WATCH flags */
    bool wants_only_time; /* its workload's references are not run, and its settings draw no
                             warnings */
    /* As in fc_case, to warn of those that have no effect. Either may be NULL. */
    fc_value *settings, *overrides;
    fc_point_links links;
} fc_point;

typedef GArray fc_study; /* of fc_point */

fc_study *fc_study_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_study, g_array_unref)

/* Adds a scenario's points, and checks every one. `settings` and `varied` are as for fc_cases_new.
 */
void fc_study_add(fc_diagnostics *diagnostics, fc_study *study, const fc_value *scenario,
                  const fc_value *settings, const fc_value *varied);

/* A copy of a point on another platform, which wants only its time. Append it to a study, which
 * then owns it. With a NULL `scenario` it keeps the original's. */
fc_point fc_point_vary(const fc_point *point, const fc_value *platform, const fc_value *scenario);

/* An array of the results of the points that have finished. */
json_t *fc_study_results(const fc_study *study);

/* A label from its choices, such as "slow, size=1024". The caller frees it. */
char *fc_point_name(const fc_point *point);

static inline fc_point *fc_study_point(const fc_study *study, size_t index)
{
    return &g_array_index(study, fc_point, index);
}

/* The scale-up domains that a result's ranks lie in. Most platforms have one on each node. */
static inline int fc_result_domains(const json_t *result)
{
    return (int)fc_json_get_number(result,
                                   json_object_get(result, "domains") ? "domains" : "nodes");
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
