/* What run, explain and plan share: the flags that describe a study, and its output. */
#include "cli/study.h"

#include "base/names.h"
#include "base/rows.h"
#include "cli/report/study_page.h"
#include "cli/shard.h"
#include "models/collective/registry.h"
#include "sim/analysis/explain/explain.h"
#include "sim/analysis/explain/held.h"
#include "sim/study/baseline.h"
#include "sim/study/scenario.h"

/* A page of more points than these has a map of only the one that it opens on. */
enum { MOST_MAPS = 64 };

const fc_flag fc_workload_flags[] = {
    {"collective", "C", "allreduce, bcast, ... ('fabricast list algorithms')",
     "workload.collective"},
    {"algorithm", "A", "A name or a Lua file, several with commas, auto (the default) or all",
     "workload.algorithm"},
    {"ranks", "N", "A number, several with commas, or a range such as 2..64", "ranks"},
    {"nodes", "N", "Spread the ranks evenly over this many nodes", "node_count"},
    {"size", "S", "As the MPI call counts it: 1MiB, several, or a range such as 8..1GiB",
     "workload.size"},
    {"total-size", "S", "The same as nccl-tests counts it, with all P blocks",
     "workload.total_size"},
    {"datatype", "T", "The elements' type (default float32)", "workload.datatype"},
    {"root", "RANK", "The root of a rooted collective (default 0)", "workload.root"},
    {"library", "L", "Whose rules choose: openmpi-4.1, mpich-4.1, nccl-2.23, ..., or a rules file",
     "library"},
    {"segment", "S", "The segment size of a pipelined algorithm; 0 for none", "workload.segment"},
    {"radix", "R", "The radix of a k-nomial tree, or the number of chains", "workload.radix"},
    {"window", "W", "How many messages an algorithm posts together, or all", "workload.window"},
    {"protocol", "P", "Force NCCL's protocol: ll, ll128 or simple", "workload.protocol"},
    {"channels", "N", "Force the number of NCCL's channels", "workload.channels"},
    {"sizes", "FILE", "The block sizes of allgatherv or alltoallv", "workload.sizes"},
    {"skew", "X", "Or skew them by Zipf's law with this exponent", "workload.skew"},
    {"buffers", "B", "Where the data is: host or device", "buffers"},
    {"method", "M",
     "Time it as a benchmark does: osu, imb, nccl-tests, barrier, loop, ...; several with commas",
     "method"},
    {"iterations", "N", "The calls in such a method's loop", "iterations"},
    {"model", "M", "Train a model ('fabricast list models'), or several with commas",
     "workload.model"},
    {"exchange", "E", "How its gradients travel ('fabricast list exchanges')", "workload.exchange"},
    {"batch", "N", "The samples of each replica in a step", "workload.batch"},
    {"step-time", "T", "The measured step of one rank alone (default: from the device)",
     "workload.step_time"},
    {"script", "FILE", "Run a data-parallel program in Lua", "workload.script"},
    {"atoms", "N", "Run molecular dynamics with LAMMPS's pattern on this many atoms",
     "workload.atoms"},
    {"replay", "TRACE",
     "Replay an OTF2 archive, a SimGrid time-independent trace or a GOAL schedule",
     "workload.trace"},
    {0},
};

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

/* Removes the file's workload when the flags name another kind. */
static void make_way_for_flags(fc_invocation *invocation, fc_value **scenario)
{
    static const struct {
        const char *flag, *kind;
    } kinds[] = {{"collective", "collective"},
                 {"model", "training"},
                 {"replay", "replay"},
                 {"script", "script"},
                 {"atoms", "md"}};
    const fc_value *given = invocation->flags, *replay = fc_value_get(given, "replay");
    const char *kind = fc_read_text(&invocation->diagnostics, fc_value_get(*scenario, "workload"),
                                    "kind", "collective");
    const char *wanted = kind, *chosen_by = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const fc_value *flag = fc_value_get(given, kinds[i].flag);
        if (flag && chosen_by)
            fc_fail(&invocation->diagnostics, flag->at,
                    "--%s and --%s name different workloads; keep one of the two flags", chosen_by,
                    kinds[i].flag);
        wanted = flag ? kinds[i].kind : wanted;
        chosen_by = flag ? kinds[i].flag : chosen_by;
    }
    if (!fc_name_equal(kind, wanted)) {
        fc_value_set(scenario, "workload", NULL);
        fc_value_set(scenario, "ranks", replay ? NULL : fc_value_get(*scenario, "ranks"));
        fc_value_set_text(scenario, "workload.kind", wanted, FC_NOWHERE);
    }
}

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
        make_way_for_flags(invocation, &self->scenario);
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
    if (shard)
        fc_read_unused(diagnostics, self->invocation->flags, "output report timeline export-rules",
                       "on a share, which only fills the store");
    fc_shard_read(diagnostics, shard, &self->progress.options);
    if (folder && fc_is_ok(diagnostics))
        self->store = self->progress.options.store = fc_store_open(folder, &diagnostics->error);
    return fc_is_ok(diagnostics);
}

/* A point is named after the algorithm that it asked for, which may not be the one that ran. */
static void note_fallback(const fc_point *point)
{
    const fc_value *asked = fc_value_get(fc_value_get(point->scenario, "workload"), "algorithm");
    const char *collective = fc_json_get_text(point->result, "collective");
    if (!json_object_get(point->result, "fallback") || !collective || !asked || !asked->text)
        return;
    const fc_algorithm *algorithm =
        fc_algorithm_find(fc_collective_id_of(fc_collective_find(collective)), asked->text, false);
    if (algorithm && g_strcmp0(algorithm->name, fc_json_get_text(point->result, "algorithm")) != 0)
        json_object_set_new(point->result, "requested", json_string(algorithm->name));
}

json_t *fc_study_command_end(fc_study_command *self)
{
    fc_invocation *invocation = self->invocation;
    fc_study_explain_losses(&invocation->diagnostics, self->study, &self->progress.options);
    fc_progress_end(&self->progress);
    fc_baselines_apply(self->study, self->baselines);
    for (guint i = 0; i < self->study->len; i++)
        note_fallback(fc_study_point(self->study, i));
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
                 explains ? "map" : "map breakdown late_rank busiest_links slow_link tiers faults");
    fc_command_report(invocation, document, "results", reporter);
    fc_command_save(invocation, "timeline", timeline);
    fc_command_save(invocation, "report", page);
}
