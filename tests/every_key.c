/* Changes every key of the key tables, and demands that the result changes or that a warning names
 * the key. A warning that a key has no effect must also be true. tests/key_samples.h has the
 * values, and a key for which it has none fails the test. */
#include "base/names.h"
#include "base/yaml.h"
#include "models/workload/job_kinds.h"
#include "models/workload/md/system.h"
#include "models/workload/training/profiles.h"
#include "sim/simgrid/bridge.h"
#include "sim/study/scenario.h"
#include "sim/study/unused.h"
#include "tests/key_samples.h"
#include "tests/support.h"

/* GLib shows only the last reason for a failure, and every key should have its own line. */
#define complain(...) (g_test_message(__VA_ARGS__), g_test_fail())

/* What a scenario gave. */
typedef struct {
    json_t *results; /* NULL when it was refused */
    char *warnings;
} outcome;

static void clear_outcome(outcome *self)
{
    json_decref(self->results);
    g_free(self->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome, clear_outcome)

static fc_value *parse(const char *yaml)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    fc_value *value = fc_yaml_parse(&diagnostics, yaml, "--set");
    g_assert_no_error(diagnostics.error);
    return value;
}

/* Runs a study in this process, as a sweep does in the worker. */
static outcome run(const fc_value *scenario, const fc_value *settings)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_study) study = fc_study_new();
    fc_study_add(&diagnostics, study, scenario, settings, NULL);
    g_autoptr(fc_platform) platform =
        fc_is_ok(&diagnostics) ? fc_platform_read(&diagnostics, fc_study_point(study, 0)->platform)
                               : NULL;
    for (guint i = 0; i < study->len && fc_is_ok(&diagnostics); i++) {
        const fc_point *point = fc_study_point(study, i);
        g_autoptr(json_t) measured =
            fc_run_point(&diagnostics, &fc_simgrid_kernel, platform, point->scenario);
        json_object_update(point->result, measured);
    }
    if (!fc_is_ok(&diagnostics))
        return (outcome){NULL, g_strdup(diagnostics.error->message)};
    fc_unused_warn(&diagnostics, study);
    GString *warnings = g_string_new(NULL);
    for (guint i = 0; diagnostics.warnings && i < diagnostics.warnings->len; i++)
        g_string_append_printf(warnings, "%s\n", (char *)diagnostics.warnings->pdata[i]);
    return (outcome){fc_study_results(study), g_string_free(warnings, FALSE)};
}

/* One scenario, whose keys are changed one at a time. */
typedef struct {
    const char *name;
    fc_value *scenario;
    GHashTable *baselines; /* the outcome for each text of a context's settings */
    GHashTable *visited;   /* the keys that have been changed in this scenario */
    GHashTable *accepted;  /* the keys that some scenario has run with */
} subject;

static bool ends_in(const char *key, const char *ending)
{
    return g_str_has_suffix(key, ending) &&
           (strlen(key) == strlen(ending) || key[strlen(key) - strlen(ending) - 1] == '.');
}

/* The values to give a key, as a list in YAML. NULL if there are none, as for most mappings. */
static char *values_for(const char *key, const fc_key *row)
{
    for (size_t i = 0; i < G_N_ELEMENTS(values_by_key); i++)
        if (ends_in(key, values_by_key[i][0]))
            return g_strdup(values_by_key[i][1]);
    for (size_t i = 0; row->table && i < G_N_ELEMENTS(values_by_table); i++)
        if (!g_strcmp0(row->table->id, values_by_table[i][0]))
            return g_strdup(values_by_table[i][1]);
    g_autofree char *choices = fc_key_choices(row);
    if (choices) {
        g_autoptr(GString) list = g_string_new(choices);
        g_string_replace(list, " ", ", ", 0);
        return g_strdup_printf("[%s]", list->str);
    }
    if (row->shape == FC_LIST_ONLY)
        return NULL;
    return g_strdup(row->shape == FC_SWEEP ? VALUES_OF_SERIES : values_by_type[row->type]);
}

/* The line of a warning that names the key or a mapping above it, or NULL. The caller frees it. */
static char *warning_about(const char *warnings, const char *key)
{
    g_auto(GStrv) words = g_strsplit(key, ".", -1);
    g_autofree char *any = g_strjoinv("|", words);
    g_autofree char *pattern =
        g_strdup_printf("^.*('([\\w.]+\\.)?(%s)(: [^']*)?' %s).*$", any,
                        g_str_has_prefix(key, "faults") ? "|the fault " : "");
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, warnings, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

static bool times_differ(const json_t *a, const json_t *b)
{
    bool differ = json_array_size(a) != json_array_size(b);
    for (size_t i = 0; i < json_array_size(a); i++)
        differ |= fc_json_get_number(json_array_get(a, i), "time_s") !=
                  fc_json_get_number(json_array_get(b, i), "time_s");
    return differ;
}

static const outcome *baseline_of(const subject *self, const char *context)
{
    outcome *known = g_hash_table_lookup(self->baselines, context);
    if (!known) {
        g_autoptr(fc_value) settings = parse(context);
        outcome found = run(self->scenario, settings);
        g_hash_table_insert(self->baselines, (char *)context,
                            known = g_memdup2(&found, sizeof found));
    }
    return known;
}

/* One of the values may be the one that the key has already, and one that is refused has not been
 * ignored. So a key is ignored when two values, or its only one, change nothing and say nothing. */
static void change_in_context(const subject *self, const char *key, const char *list,
                              const char *context)
{
    const outcome *before = baseline_of(self, context);
    g_autoptr(fc_value) values = parse(list);
    guint ignored = 0;
    for (guint i = 0; before->results && i < fc_value_count(values); i++) {
        g_autoptr(fc_value) settings = parse(context);
        fc_settings_put(&settings, key, fc_value_item(values, i));
        g_auto(outcome) after = run(self->scenario, settings);
        if (!after.results)
            continue;
        g_hash_table_insert(self->accepted, g_strdup(key), GINT_TO_POINTER(true));
        g_autofree char *warning = warning_about(after.warnings, key);
        if (warning && strstr(warning, "has no effect") &&
            times_differ(before->results, after.results))
            complain("%s, %s: %s changes the time, but %s", self->name, context, key, warning);
        bool has_new_warning = *after.warnings && !strstr(before->warnings, after.warnings);
        if (warning || has_new_warning || !json_equal(before->results, after.results))
            return;
        ignored++;
    }
    if (ignored >= MIN(fc_value_count(values), 2))
        complain("%s, %s: %s is ignored, with all of %s", self->name, context, key, list);
}

static void change(const subject *self, const char *key, const char *values)
{
    if (!g_hash_table_contains(self->accepted, key))
        g_hash_table_insert(self->accepted, g_strdup(key), GINT_TO_POINTER(false));
    const char *context = "{}";
    for (size_t i = 0; i < G_N_ELEMENTS(contexts); i++) {
        g_auto(GStrv) paths = g_strsplit(contexts[i][0], " ", -1);
        for (char **path = paths; *path; path++)
            context = fc_name_is_under(key, *path) ? contexts[i][1] : context;
    }
    change_in_context(self, key, values, context);
}

/* The platform's table cannot point to those of the workloads, which lie above it. */
static const fc_key_table *table_of(const char *key, const fc_key *row)
{
    return !strcmp(key, "training") ? &fc_training_profile_keys
           : !strcmp(key, "md")     ? &fc_md_system_keys
                                    : row->table;
}

static void walk(const subject *self, const char *path, const fc_key_table *table);

/* Of a list of mappings, the keys of its first item are changed. */
static void visit(const subject *self, const char *path, const fc_key *row)
{
    char *key = g_strconcat(path, row->name, NULL);
    if (!g_hash_table_add(self->visited, key) || fc_name_index(row->name, LABELS) >= 0 ||
        fc_name_index(key, LABELS " " STEER_NCCL " " RUN_LIMITS) >= 0)
        return;
    const fc_key_table *inner = table_of(key, row);
    g_autofree char *values = values_for(key, row);

    if (values)
        change(self, key, values);
    else if (!inner)
        complain("tests/key_samples.h has no values for %s", key);
    bool is_list = row->shape != FC_ONE && strcmp(row->name, "model") != 0;
    g_autofree char *below = g_strconcat(key, is_list ? ".0." : ".", NULL);
    if (inner && fc_name_index(key, WALKED_ELSEWHERE) < 0)
        walk(self, below, inner);
}

/* The kinds of workload are left out, since each needs a scenario of its own. */
static void walk(const subject *self, const char *path, const fc_key_table *table)
{
    for (const fc_key *row = table->rows; row->name; row++)
        if (row->type == FC_KEY_INCLUDE)
            walk(self, path, row->table);
        else
            visit(self, path, row);
    bool is_workload = table == &fc_workload_keys || table == &fc_job_workload_keys;
    for (int i = 0; table->kind_table && !is_workload && table->kind_table(i); i++)
        walk(self, path, table->kind_table(i));
}

static void free_outcome(void *memory)
{
    clear_outcome(memory);
    g_free(memory);
}

/* Changes the keys of a table, which lie under `path` in the scenario `yaml`. */
static void change_all(GHashTable *accepted, const char *name, const char *yaml, const char *path,
                       const fc_key_table *table)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) baselines =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_outcome);
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) scenario = fc_yaml_parse_as_file(&diagnostics, yaml, "scenario");
    subject self = {name, scenario, baselines, visited, accepted};
    const outcome *plain = baseline_of(&self, "{}");
    if (!plain->results || *plain->warnings)
        complain("%s: %s", name, plain->warnings);
    walk(&self, path, table);
}

static void assert_all_were_accepted(GHashTable *accepted)
{
    GHashTableIter keys;
    g_hash_table_iter_init(&keys, accepted);
    for (void *key, *is_accepted; g_hash_table_iter_next(&keys, &key, &is_accepted);)
        if (!is_accepted && !g_regex_match_simple(ALWAYS_REFUSED, key, 0, 0))
            complain("every value of %s was refused", (char *)key);
}

static void write_samples(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sample_files); i++)
        fc_test_write(sample_files[i][0], sample_files[i][1]);
}

FC_TEST(every_key_of_a_platform_changes_the_result_or_draws_a_warning)
{
    static const char *const machines[] = {"plain.yaml", "calibrated.yaml"},
                             *const models[] = {"flow", "loggp", "primitives"},
                             *const libraries[] = {"mpi", "nccl"};
    write_samples();
    g_autoptr(GHashTable) accepted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int cases = 0;
    for (size_t machine = 0; machine < G_N_ELEMENTS(machines); machine++)
        for (size_t model = 0; model < G_N_ELEMENTS(models); model++)
            for (size_t library = 0; library < G_N_ELEMENTS(libraries); library++) {
                if (cases++ % FC_SWEEP_STRIDE)
                    continue;
                g_autofree char *name =
                    g_strdup_printf("platform: %s, link_model: %s, library: %s", machines[machine],
                                    models[model], libraries[library]);
                g_autofree char *yaml = g_strdup_printf("{%s, workload: " CALLS "}", name);
                change_all(accepted, name, yaml, "", &fc_platform_keys);
                change_all(accepted, name, yaml, "", &fc_scenario_keys);
            }
    assert_all_were_accepted(accepted);
}

FC_TEST(every_key_of_a_workload_changes_the_result_or_draws_a_warning)
{
    write_samples();
    g_autoptr(GHashTable) accepted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++) {
        int samples = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
            if (!strcmp(workloads[i][0], (*kind)->name)) {
                change_all(accepted, workloads[i][1], workloads[i][1], "workload.",
                           (*kind)->key_table);
                samples++;
            }
        if (samples == 0)
            complain("tests/key_samples.h has no workload of kind %s", (*kind)->name);
    }
    assert_all_were_accepted(accepted);
}
