/* What run, explain and plan share: the flags that describe a study, and its output. */
#include "cli/study.h"

#include "base/rows.h"
#include "cli/report/study_page.h"
#include "cli/shard.h"
#include "sim/analysis/explain/explain.h"
#include "sim/study/baseline.h"
#include "sim/study/scenario.h"

/* In a study of more points, only the one that the page opens on gets a map of the network. */
enum { MOST_MAPS = 64 };

const fc_flag fc_study_flags[] = {
    {"vary", "KEY=A,B", "Run once for each value of a key; may be repeated", NULL},
    {"baseline", "NAME", "Give speed-ups against this variant, platform or KEY=VALUE", NULL},
    {"store", "DIR", "Keep each finished run here, and take from here those that are done", NULL},
    {"shard", "I/N",
     "Only put this share of the runs into the store; auto under srun, mpirun or a job array",
     NULL},
    {"report", "FILE.html", "Also write a page of charts", NULL},
    {"timeline", "FILE.json", "Also write the timeline of one run, for Perfetto", NULL},
    {0},
};

void fc_study_command_clear(fc_study_command *self)
{
    fc_value_unref(self->scenario);
    g_clear_pointer(&self->study, g_array_unref);
    g_clear_pointer(&self->store, fc_store_close);
    g_free(self->baselines);
}

bool fc_study_command_load(fc_study_command *self, fc_invocation *invocation)
{
    *self = (fc_study_command){.invocation = invocation};
    if (!fc_command_expect(invocation, 0, 1, "one scenario"))
        return false;
    g_autoptr(fc_value) name = invocation->operands[0] ? fc_command_operand(invocation, 0) : NULL;
    self->scenario =
        name ? fc_scenario_load(&invocation->diagnostics, name) : fc_value_new(FC_MAP, FC_NOWHERE);
    if (self->scenario)
        fc_workload_flags_select(&invocation->diagnostics, invocation->flags, &self->scenario);
    return fc_is_ok(&invocation->diagnostics);
}

static void choose_watches(const fc_study_command *self)
{
    fc_diagnostics *diagnostics = &self->invocation->diagnostics;
    const fc_value *timeline = fc_read_scalar(diagnostics, self->invocation->flags, "timeline");
    guint count = self->study->len;
    if (timeline && (count > 1 || fc_study_point(self->study, 0)->repeat > 1))
        fc_fail(diagnostics, timeline->at,
                "a timeline holds one run; give one size, algorithm, rank count, variant and seed");
    if (timeline)
        fc_study_point(self->study, 0)->watches |= FC_WATCH_TIMELINE;
    for (guint i = 0; i < count && fc_value_get(self->invocation->flags, "report"); i++) {
        fc_point *point = fc_study_point(self->study, i);
        if (fc_point_can_be_explained(NULL, point))
            point->watches |= FC_WATCH_CAUSES | (count <= MOST_MAPS ? FC_WATCH_MAP : 0);
    }
}

bool fc_study_command_expand(fc_study_command *self)
{
    fc_invocation *invocation = self->invocation;
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    self->study = fc_study_new();
    fc_study_add(diagnostics, self->study, self->scenario, invocation->settings,
                 invocation->varied);
    const fc_value *baseline = fc_value_get(invocation->flags, "baseline");
    self->baselines = fc_baselines_find(
        diagnostics, self->study, baseline ? baseline : fc_value_get(self->scenario, "baseline"));
    if (fc_is_ok(diagnostics))
        choose_watches(self);
    return fc_is_ok(diagnostics);
}

bool fc_study_command_begin(fc_study_command *self)
{
    fc_diagnostics *diagnostics = &self->invocation->diagnostics;
    const fc_value *shard = fc_value_get(self->invocation->flags, "shard");
    const char *folder = fc_read_text(diagnostics, self->invocation->flags, "store", NULL);
    fc_progress_begin(&self->progress, self->invocation);
    if (shard && !folder)
        fc_fail(diagnostics, shard->at, "a share needs a store for its runs; give --store DIR");
    if (shard) /* --report writes no page either, but has the runs record what one needs */
        fc_read_unused(diagnostics, self->invocation->flags, "output timeline export-rules",
                       "on a share, which only fills the store");
    fc_shard_read(diagnostics, shard, &self->progress.options);
    if (folder && fc_is_ok(diagnostics))
        self->store = self->progress.options.store = fc_store_open(folder, &diagnostics->error);
    return fc_is_ok(diagnostics);
}

json_t *fc_study_command_end(fc_study_command *self)
{
    fc_invocation *invocation = self->invocation;
    fc_study_explain_losses(&invocation->diagnostics, self->study, &self->progress.options);
    fc_progress_end(&self->progress);
    fc_baselines_apply(self->study, self->baselines);
    for (guint i = 0; i < self->study->len; i++) {
        const fc_point *point = fc_study_point(self->study, i);
        if (point->kind->annotate)
            point->kind->annotate(fc_value_get(point->scenario, "workload"), point->result);
    }
    g_autoptr(json_t) results = fc_study_results(self->study);
    if (invocation->stopped_by || !fc_is_ok(&invocation->diagnostics))
        fc_command_end_early(invocation, json_array_size(results), self->study->len, "points");
    if (json_array_size(results) == 0 || self->progress.options.shards)
        return NULL;
    json_t *document = json_pack("{si}", "version", 1);
    fc_command_mark_partial(invocation, document);
    json_object_update_new(document, json_pack("{so*sO}", "baseline",
                                               fc_baselines_describe(self->study, self->baselines),
                                               "results", results));
    return document;
}

static GString *write_timeline(const fc_study_command *self)
{
    json_t *events = json_object_get(fc_study_point(self->study, 0)->result, "timeline");
    if (!events)
        return NULL;
    g_autoptr(json_t) trace = json_pack("{sssO}", "displayTimeUnit", "ns", "traceEvents", events);
    fc_command_mark_partial(self->invocation, trace);
    g_autofree char *text = json_dumps(trace, JSON_COMPACT | JSON_REAL_PRECISION(15));
    return g_string_append_c(g_string_new(text), '\n');
}

/* Which point a page opens on is known only after the sweep, so a large study runs that one again
 * for its map. */
static void add_map(fc_study_command *self, const fc_point *point)
{
    if (!(point->watches & FC_WATCH_CAUSES) || point->watches & FC_WATCH_MAP ||
        self->invocation->partial)
        return;
    g_autoptr(fc_study) study = fc_study_new();
    fc_point again = fc_point_vary(point, point->platform, NULL);
    again.watches = FC_WATCH_CAUSES | FC_WATCH_MAP;
    fc_progress progress;
    fc_progress_begin(&progress, self->invocation);
    progress.options.store = self->store;
    fc_sweep_run(&self->invocation->diagnostics, g_array_append_val(study, again),
                 &progress.options);
    fc_progress_end(&progress);
    if (self->invocation->stopped_by || !fc_is_ok(&self->invocation->diagnostics))
        fc_command_end_early(self->invocation, self->study->len, self->study->len, "points");
    json_object_set(point->result, "map", json_object_get(again.result, "map"));
}

void fc_study_command_print(fc_study_command *self, json_t *document, bool explains,
                            fc_reporter *reporter)
{
    fc_invocation *invocation = self->invocation;
    const json_t *results = json_object_get(document, "results");
    bool wants_page = fc_value_get(invocation->flags, "report");
    const json_t *opening =
        wants_page ? json_array_get(results, fc_study_page_opening(document)) : NULL;
    for (guint i = 0; i < self->study->len; i++) {
        const fc_point *point = fc_study_point(self->study, i);
        if (point->result == opening)
            add_map(self, point);
        if (json_object_get(point->result, "breakdown"))
            fc_explain_faults(point);
    }
    g_autoptr(GString) timeline = write_timeline(self);
    fc_rows_drop(results, "timeline nic_load least_compute_s");
    g_autoptr(json_t) data =
        wants_page ? fc_study_page_data(self->study, self->scenario, document, reporter) : NULL;
    g_autoptr(GString) page = fc_command_page(invocation, FC_PAGE_STUDY, data);
    fc_rows_drop(results,
                 explains
                     ? "map"
                     : "map breakdown late_rank busiest_links link_bytes slow_link tiers faults");
    fc_command_report(invocation, document, "results", reporter);
    fc_command_save(invocation, "timeline", timeline);
    fc_command_save(invocation, "report", page);
}
