/* Every parser of the project behind one call. */
#include "tests/fuzz/parsers.h"

#include <glib/gstdio.h>

#include "base/formula.h"
#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/yaml.h"
#include "models/platform/import/import.h"
#include "sim/study/scenario.h"
#include "sim/study/study.h"
#include "tests/fuzz/archive.h"
#include "validate/readers/logs.h"

static char *read_line(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    char *text = fc_text_read(self->file, FC_MAX_TEXT_BYTES, &diagnostics->error);
    return text ? g_strstrip(text) : g_strdup("");
}

static void read_quantity(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    static fc_parser *const parsers[] = {fc_parse_number,    fc_parse_size,         fc_parse_speed,
                                         fc_parse_time,      fc_parse_fraction,     fc_parse_ratio,
                                         fc_parse_bandwidth, fc_parse_time_per_byte};
    g_autofree char *text = read_line(diagnostics, self);
    int readings = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        g_autoptr(GError) error = NULL;
        double value = 0;
        readings += parsers[i](text, &value, &error);
        g_assert(error || (isfinite(value) && value >= 0));
    }
    g_autoptr(fc_value) word = fc_value_scalar(text, FC_NOWHERE);
    fc_value_unref(readings ? NULL : fc_series_read(diagnostics, word, fc_parse_size));
}

static void read_formula(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_autofree char *text = read_line(diagnostics, self);
    g_auto(fc_terms) terms = {.diagnostics = diagnostics};
    fc_terms_set(&terms, "P", 6);
    fc_terms_set(&terms, "n", 1024);
    fc_formula(&terms, text, FC_NOWHERE);
}

static void read_hostlist(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_autofree char *text = read_line(diagnostics, self);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    fc_hostlist_expand(diagnostics, text, FC_NOWHERE, names);
}

/* What an import writes must itself be YAML. */
static void read_dump(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_autoptr(fc_value) imported =
        fc_platform_import(diagnostics, self->file, (fc_import_options){0});
    g_autoptr(GString) text = imported ? fc_imported_text(imported) : NULL;
    g_autoptr(fc_value) tree = text ? fc_yaml_parse(diagnostics, text->str, self->file) : NULL;
    fc_platform_free(tree ? fc_platform_read(diagnostics, tree) : NULL);
}

static void read_log(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_auto(fc_logs) logs = {0};
    g_autoptr(fc_value) name = fc_value_scalar(self->file, FC_NOWHERE);
    fc_logs_add(diagnostics, &logs, name, NULL);
    fc_logs_finish(diagnostics, &logs, NULL);
    for (guint i = 0; fc_is_ok(diagnostics) && i < logs.curves->len; i++)
        for (guint j = 0; j < ((fc_curve *)logs.curves->pdata[i])->samples->len; j++)
            g_assert(isfinite(fc_curve_sample(logs.curves->pdata[i], j).time_s));
}

static void read_manifest(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_file_set_contents_full("latency.txt", "# OSU MPI Latency Test v5.7\n8 1.25\n", -1, 0, 0600,
                             NULL);
    read_log(diagnostics, self);
}

static void run(fc_diagnostics *diagnostics, const fc_platform *platform, const fc_value *scenario)
{
    g_autoptr(json_t) result = fc_run_point(diagnostics, &fc_plain_kernel, platform, scenario);
    g_assert(result ? fc_json_get_number(result, "time_s") >= 0 : !fc_is_ok(diagnostics));
}

/* The user's own scenario is not run, since it may rightly take hours. */
static void read_scenario(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_autoptr(fc_value) name = fc_value_scalar(self->file, FC_NOWHERE);
    g_autoptr(fc_value) scenario = self->scenario
                                       ? fc_yaml_parse(diagnostics, self->scenario, "fuzz")
                                       : fc_scenario_load(diagnostics, name);
    g_autoptr(fc_study) study = fc_study_new();
    if (scenario)
        fc_study_add(diagnostics, study, scenario, NULL, NULL);
    if (!fc_is_ok(diagnostics) || !self->scenario)
        return;
    g_autoptr(fc_platform) platform =
        fc_platform_read(diagnostics, fc_study_point(study, 0)->platform);
    run(diagnostics, platform, fc_study_point(study, 0)->scenario);
}

/* Loading a platform takes far longer than these runs, so that is done once. */
static void read_in_run(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    static const char machine[] =
        "{nodes: {count: 8, ranks_per_node: 2, internal: {bandwidth: 9GB/s, latency: 1us}}, "
        "network: {link: {bandwidth: 1GB/s, latency: 1us}}}";
    static fc_platform *platform;
    g_autoptr(fc_value) tree = platform ? NULL : fc_yaml_parse(diagnostics, machine, "fuzz");
    platform = platform ? platform : fc_platform_read(diagnostics, tree);
    g_autoptr(fc_value) scenario = fc_yaml_parse(diagnostics, self->scenario, "fuzz");
    const fc_workload_kind *kind =
        fc_workload_read_kind(diagnostics, fc_value_get(scenario, "workload"));
    if (kind->imply)
        kind->imply(diagnostics, platform, &scenario);
    if (fc_is_ok(diagnostics))
        run(diagnostics, platform, scenario);
}

static void read_archive(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_autofree char *text = read_line(diagnostics, self);
    fc_fuzzed_write_archive(text);
    read_log(diagnostics, &(fc_fuzzed){.file = FC_FUZZED_ANCHOR});
    if (fc_is_ok(diagnostics))
        read_in_run(diagnostics, self);
}

/* The trace is one allreduce of 8 bytes on the group "1". */
static void read_groups(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    static const char node[] = "\x2f\x18\x07"
                               "\x52\x0d\x0a\x09"
                               "comm_type\x48\x00"
                               "\x52\x0d\x0a\x09"
                               "comm_size\x48\x08"
                               "\x52\x0d\x0a\x07pg_name\xea\x01\x01"
                               "1";
    g_file_set_contents_full("grouped.0.et", node, sizeof node - 1, 0, 0600, NULL);
    read_in_run(diagnostics, self);
    g_unlink(self->file);
}

static void read_rules(fc_diagnostics *diagnostics, const fc_fuzzed *self)
{
    g_autoptr(fc_value) name = fc_value_scalar(self->file, FC_NOWHERE),
                        rules = fc_value_new(FC_MAP, FC_NOWHERE);
    fc_rules_file_apply(diagnostics, name, &rules);
    if (fc_is_ok(diagnostics))
        read_scenario(diagnostics, self);
}

const fc_fuzzed fc_fuzzed_parsers[] = {
    {"quantity", "input.txt", read_quantity, NULL},
    {"formula", "input.txt", read_formula, NULL},
    {"hostlist", "input.txt", read_hostlist, NULL},
    {"platform", "input.yaml", read_scenario,
     "{platform: input.yaml, ranks: 2, node_count: 2, workload: {collective: barrier}}"},
    {"scenario", "input.yaml", read_scenario, NULL},
    {"manifest", "input.yaml", read_manifest, NULL},
    {"hostfile", "input.txt", read_in_run,
     "{ranks: 6, placement: input.txt, workload: {collective: barrier, algorithm: tree}}"},
    {"rules", "input.conf", read_rules,
     "{platform: ideal, ranks: 8, library: input.conf, workload: {collective: allreduce, size: "
     "2KiB}}"},
    {"config", "input.json", read_in_run,
     "{ranks: 1, workload: {kind: training, model: input.json, sequence: 8, batch: 1}}"},
    {"sizes", "input.csv", read_in_run,
     "{ranks: 4, workload: {collective: alltoallv, algorithm: linear, sizes: input.csv}}"},
    {"goal", "input.goal", read_in_run, "{workload: {kind: replay, trace: input.goal}}"},
    {"trace", "input.txt", read_in_run,
     "{workload: {kind: replay, trace: input.txt, host_speed: 1Gf}}"},
    {"pytorch", "input.pt.trace.json", read_in_run,
     "{workload: {kind: replay, trace: input.pt.trace.json}}"},
    {"chakra", "input.0.et", read_in_run,
     "{ranks: 4, workload: {kind: replay, trace: input.0.et}}"},
    {"chakra-groups", "groups.json", read_groups,
     "{workload: {kind: replay, trace: grouped.0.et}}"},
    {"otf2", "input.txt", read_archive, "{workload: {kind: replay, trace: " FC_FUZZED_ANCHOR "}}"},
    {"script", "input.lua", read_in_run,
     "{ranks: 4, workload: {kind: script, script: input.lua, max_calls: 2000}}"},
    {"algorithm", "input.lua", read_in_run,
     "{ranks: 4, workload: {algorithm: input.lua, size: 1KiB}}"},
    {"ibnetdiscover", "input.txt", read_dump, NULL},
    {"slurm", "input.conf", read_dump, NULL},
    {"iblinkinfo", "input.txt", read_dump, NULL},
    {"osu", "input.txt", read_log, NULL},
    {"imb", "input.txt", read_log, NULL},
    {"nccl-text", "input.txt", read_log, NULL},
    {"nccl-json", "input.json", read_log, NULL},
    {"perftest", "input.txt", read_log, NULL},
    {"netgauge", "input.txt", read_log, NULL},
    {"lammps", "input.txt", read_log, NULL},
    {"csv", "input.csv", read_log, NULL},
    {"throughput", "input.csv", read_log, NULL},
    {0},
};

void fc_fuzzed_feed(fc_diagnostics *diagnostics, const fc_fuzzed *parser, const char *bytes,
                    size_t count)
{
    if (g_file_set_contents_full(parser->file, bytes, (gssize)count, G_FILE_SET_CONTENTS_CONSISTENT,
                                 0600, &diagnostics->error))
        parser->read(diagnostics, parser);
}
