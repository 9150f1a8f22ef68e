/* Treats each job of a workload of kind jobs as a point, to find its range. */
#include "sim/study/job_ranges.h"

#include "models/workload/jobs/job.h"
#include "sim/run/facts.h"

static void add_to_job(const fc_value *spreads, const fc_point *point, json_t *job,
                       fc_range_adder *add_range)
{
    static const char *const borrowed[] = {FC_FACTS_KEY, "link_model"};
    fc_point own = *point;
    own.kind = fc_job_kind_of(job);
    own.result = job;
    for (size_t i = 0; i < G_N_ELEMENTS(borrowed); i++)
        json_object_set(job, borrowed[i], json_object_get(point->result, borrowed[i]));
    add_range(spreads, &own);
    for (size_t i = 0; i < G_N_ELEMENTS(borrowed); i++)
        json_object_del(job, borrowed[i]);
}

void fc_ranges_add_by_job(const fc_value *spreads, const fc_point *point, fc_range_adder *add_range)
{
    static const char *const ends[] = {"range_low_s", "range_high_s"};
    if (point->kind != &fc_workload_jobs) {
        add_range(spreads, point);
        return;
    }
    const json_t *jobs = json_object_get(point->result, "jobs"), *slowest = json_array_get(jobs, 0);
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        add_to_job(spreads, point, job, add_range);
        if (fc_json_get_number(job, "time_s") > fc_json_get_number(slowest, "time_s"))
            slowest = job;
    }
    /* Over several seeds, the whole's median need not be the slowest job's. */
    double slowest_s = fc_json_get_number(slowest, "time_s"),
           scale = slowest_s > 0 ? fc_json_get_number(point->result, "time_s") / slowest_s : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        json_object_set_new(point->result, ends[i],
                            json_real(scale * fc_json_get_number(slowest, ends[i])));
    double lossless_s = fc_json_get_number(point->result, "lossless_time_s");
    if (lossless_s > fc_json_get_number(point->result, "range_high_s"))
        json_object_set_new(point->result, "range_high_s", json_real(lossless_s));
}
