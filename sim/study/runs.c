/* Gets the replies to the runs of a sweep: from a store, or from the worker, several at a time. */
#include "sim/study/runs.h"

#include "sim/run/second_answer.h"
#include "sim/study/screening.h"
#include "sim/worker/client.h"

enum { PROGRESS_MS = 100 };

/* The scenario that the worker simulates. */
static fc_value *scenario_of(const fc_study *study, const fc_run *run)
{
    const fc_point *point = fc_study_point(study, run->point);
    fc_value *scenario = fc_value_ref(point->scenario);
    fc_value_set(&scenario, "repeat", NULL);
    fc_value_set_text(&scenario, "seed", fc_format_exact(run->seed).text, scenario->at);
    if (run->reference || point->wants_only_time)
        fc_value_set_text(&scenario, FC_ONLY_TIME_KEY, "true", scenario->at);
    if (run->reference)
        fc_value_set(&scenario, "workload", run->reference);
    else if (point->watches)
        fc_value_set_text(&scenario, FC_WATCHES_KEY, fc_format_exact(point->watches).text,
                          scenario->at);
    return scenario;
}

/* The store knows a run by its scenario. The limits change no result, so they are no part of it. */
static char *store_key_of(const fc_study *study, const fc_run *run, fc_store *store, GError **error)
{
    g_autoptr(fc_value) scenario = scenario_of(study, run);
    fc_value_set(&scenario, "max_messages", NULL);
    fc_value_set(&scenario, "max_memory", NULL);
    return fc_store_key(store, fc_study_point(study, run->point)->platform, scenario, error);
}

/* Returns the runs of this shard that the store does not have. Each pair of a point and a seed goes
 * to the next shard in turn, so that all shards get a similar mix of long and short runs. */
static GPtrArray *find_missing(fc_diagnostics *diagnostics, const fc_study *study, GArray *runs,
                               const fc_sweep_options *options)
{
    GPtrArray *missing = g_ptr_array_new();
    size_t first_turn = 0;
    for (guint i = 0; i < runs->len && fc_is_ok(diagnostics) && fc_sweep_goes_on(options); i++) {
        fc_run *run = &g_array_index(runs, fc_run, i);
        const fc_point *point = fc_study_point(study, run->point);
        if (i > 0 && run[-1].point != run->point)
            first_turn += fc_study_point(study, run[-1].point)->repeat;
        if (options->shards &&
            (int)((first_turn + run->seed - point->seed) % options->shards) != options->shard)
            continue;
        if (options->store) {
            run->store_key = store_key_of(study, run, options->store, &diagnostics->error);
            run->reply =
                run->store_key ? fc_store_get(diagnostics, options->store, run->store_key) : NULL;
        }
        if (!run->reply)
            g_ptr_array_add(missing, run);
    }
    return missing;
}

/* Refuses the sweep if any run is too large, and notes the memory of each. Seeds take alike. */
static void screen_all(fc_diagnostics *diagnostics, const fc_study *study, const GPtrArray *runs,
                       const fc_sweep_options *options)
{
    g_auto(fc_screening) screening = {0};
    for (guint i = 0; i < runs->len && fc_is_ok(diagnostics) && fc_sweep_goes_on(options); i++) {
        fc_run *run = runs->pdata[i];
        const fc_run *last = i ? runs->pdata[i - 1] : NULL;
        if (last && last->point == run->point && last->reference == run->reference) {
            run->memory_share = last->memory_share;
            continue;
        }
        g_autoptr(fc_value) scenario = scenario_of(study, run);
        run->memory_share = fc_screening_admit(diagnostics, &screening,
                                               fc_study_point(study, run->point), scenario);
    }
}

/* Keeps up to `jobs` requests open at the worker, as far as memory holds them. A deadlock concerns
 * only its own point. After any other error no more runs are started. */
static void simulate_all(const fc_study *study, const GPtrArray *runs,
                         const fc_sweep_options *options, GError **error)
{
    g_autoptr(fc_client) client = fc_client_start(error);
    size_t requested = 0, answered = 0, wanted = runs->len;
    double done = 0, memory_share = 0;
    while (client && answered < wanted && !*error) {
        for (; requested < wanted && requested - answered < (size_t)options->jobs; requested++) {
            const fc_run *next = runs->pdata[requested];
            if (requested > answered && memory_share + next->memory_share > 1)
                break;
            memory_share += next->memory_share;
            g_autoptr(fc_value) scenario = scenario_of(study, next);
            fc_client_request(client, requested, fc_study_point(study, next->point)->platform,
                              scenario);
        }
        json_t *reply = fc_client_reply(client, PROGRESS_MS, error);
        fc_run *run = runs->pdata[(size_t)fc_json_get_number(reply, "id")];
        bool is_final = reply && !json_object_get(reply, "progress");
        double progress = MAX(is_final ? 1 : fc_json_get_number(reply, "progress"), run->progress);
        done += progress - run->progress;
        run->progress = progress;
        if (!is_final) {
            json_decref(reply);
        } else {
            run->reply = reply;
            answered++;
            memory_share -= run->memory_share;
            if (json_object_get(reply, "error") &&
                fc_json_get_number(reply, "status") != FC_ERROR_STUCK)
                wanted = requested;
            if (run->store_key && json_object_get(reply, "result"))
                fc_store_put(options->store, run->store_key, reply, error);
        }
        if (options->progress && !options->progress(options->watcher, done, runs->len))
            break;
    }
}

void fc_runs_answer(fc_diagnostics *diagnostics, const fc_study *study, GArray *runs,
                    const fc_sweep_options *options)
{
    g_autoptr(GPtrArray) missing = find_missing(diagnostics, study, runs, options);
    if (missing->len > 1) /* a lone run checks itself as soon as it is built */
        screen_all(diagnostics, study, missing, options);
    if (missing->len && fc_is_ok(diagnostics) && fc_sweep_goes_on(options))
        simulate_all(study, missing, options, &diagnostics->error);
}
