/* Gets the replies to the runs of a sweep: from a store, or from the worker, several at a time. */
#include "sim/study/runs.h"

#include "sim/worker/client.h"

enum { PROGRESS_MS = 100 };

static fc_value *scenario_of(const fc_study *study, const fc_run *one)
{
    const fc_point *point = fc_study_point(study, one->point);
    fc_value *scenario = fc_value_ref(point->scenario);
    fc_value_set(&scenario, "repeat", NULL);
    fc_value_set_text(&scenario, "seed", fc_format_exact(one->seed).text, scenario->at);
    if (one->baseline)
        fc_value_set(&scenario, "workload", one->baseline);
    else if (point->watches)
        fc_value_set_text(&scenario, FC_WATCHES_KEY, fc_format_exact(point->watches).text,
                          scenario->at);
    return scenario;
}

/* The shards take turns by point and seed, so that each has a like mix of long and short runs. */
static GPtrArray *find_missing(fc_diagnostics *diagnostics, const fc_study *study, GArray *runs,
                               const fc_sweep_options *options)
{
    GPtrArray *missing = g_ptr_array_new();
    size_t first_turn = 0;
    for (guint i = 0; i < runs->len && fc_is_ok(diagnostics) && fc_sweep_goes_on(options); i++) {
        fc_run *one = &g_array_index(runs, fc_run, i);
        const fc_point *point = fc_study_point(study, one->point);
        if (i > 0 && one[-1].point != one->point)
            first_turn += fc_study_point(study, one[-1].point)->repeat;
        if (options->shards &&
            (int)((first_turn + one->seed - point->seed) % options->shards) != options->shard)
            continue;
        if (options->store) {
            g_autoptr(fc_value) scenario = scenario_of(study, one);
            one->key = fc_store_key(options->store, point->platform, scenario, &diagnostics->error);
            one->reply = one->key ? fc_store_get(diagnostics, options->store, one->key) : NULL;
        }
        if (!one->reply)
            g_ptr_array_add(missing, one);
    }
    return missing;
}

/* A program that cannot finish is an answer about one point; any other error ends the sweep. */
static void exchange(const fc_study *study, const GPtrArray *runs, const fc_sweep_options *options,
                     GError **error)
{
    g_autoptr(fc_client) client = fc_client_start(error);
    size_t requested = 0, answered = 0, wanted = runs->len;
    double done = 0;
    while (client && answered < wanted && !*error) {
        for (; requested < wanted && requested - answered < (size_t)options->jobs; requested++) {
            const fc_run *next = runs->pdata[requested];
            g_autoptr(fc_value) scenario = scenario_of(study, next);
            fc_client_request(client, requested, fc_study_point(study, next->point)->platform,
                              scenario);
        }
        json_t *reply = fc_client_reply(client, PROGRESS_MS, error);
        fc_run *one = runs->pdata[(size_t)fc_json_get_number(reply, "id")];
        bool is_final = reply && !json_object_get(reply, "progress");
        double progress = MAX(is_final ? 1 : fc_json_get_number(reply, "progress"), one->progress);
        done += progress - one->progress;
        one->progress = progress;
        if (!is_final) {
            json_decref(reply);
        } else {
            one->reply = reply;
            answered++;
            if (json_object_get(reply, "error") &&
                fc_json_get_number(reply, "status") != FC_ERROR_STUCK)
                wanted = requested;
            if (one->key && json_object_get(reply, "result"))
                fc_store_put(options->store, one->key, reply, error);
        }
        if (options->progress && !options->progress(options->watcher, done, runs->len))
            break;
    }
}

void fc_runs_answer(fc_diagnostics *diagnostics, const fc_study *study, GArray *runs,
                    const fc_sweep_options *options)
{
    g_autoptr(GPtrArray) missing = find_missing(diagnostics, study, runs, options);
    if (missing->len && fc_is_ok(diagnostics) && fc_sweep_goes_on(options))
        exchange(study, missing, options, &diagnostics->error);
}
