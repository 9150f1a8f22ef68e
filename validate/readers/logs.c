/* Gathers the curves of logs, directories of logs and manifests. */
#include "validate/readers/logs.h"

#include <glob.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "base/yaml.h"
#include "models/collective/collective.h"
#include "models/workload/replay/trace.h"
#include "validate/readers/lines.h"

extern const fc_log_format fc_log_nccl_json, fc_log_osu, fc_log_imb, fc_log_nccl_text,
    fc_log_perftest, fc_log_netgauge, fc_log_lammps, fc_log_csv, fc_log_throughput;
static const fc_log_format *const formats[] = {
    &fc_log_nccl_json, &fc_log_osu,    &fc_log_imb, &fc_log_nccl_text, &fc_log_perftest,
    &fc_log_netgauge,  &fc_log_lammps, &fc_log_csv, &fc_log_throughput};

void fc_logs_clear(fc_logs *logs)
{
    g_clear_pointer(&logs->curves, g_ptr_array_unref);
    g_clear_pointer(&logs->platform, fc_value_unref);
}

static bool same_fact(const fc_value *a, const fc_value *b)
{
    const fc_collective *collective = fc_collective_find(a->text);
    return fc_name_equal(a->text, b->text) ||
           (collective && collective == fc_collective_find(b->text));
}

/* What a log says that it ran stands; how it is to be simulated is the user's choice. */
static void add_facts(fc_diagnostics *diagnostics, fc_curve *curve, const fc_value *facts)
{
    for (guint i = 0; i < fc_value_count(facts); i++) {
        const char *key = fc_value_key(facts, i)->text;
        const fc_value *own = fc_value_get(curve->facts, key),
                       *given = fc_read_scalar(diagnostics, facts, key);
        if (!given)
            return;
        if (!own || fc_name_index(key, "collective nodes ranks") < 0)
            fc_value_set(&curve->facts, key, given);
        else if (!same_fact(own, given))
            fc_warn(diagnostics, given->at, "'%s' has no effect on %s, which gives its own", key,
                    curve->log);
    }
}

/* The fact `sizes` is a range, in which the log's own sizes are kept. */
static void select_sizes(fc_diagnostics *diagnostics, fc_curve *curve)
{
    fc_size_range range = fc_size_range_read(diagnostics, curve->facts);
    guint kept = 0;
    for (guint i = 0; i < curve->samples->len; i++)
        if (fc_size_range_holds(range, fc_curve_sample(curve, i).bytes))
            g_array_index(curve->samples, fc_sample, kept++) = fc_curve_sample(curve, i);
    g_array_set_size(curve->samples, kept);
}

/* One job may print the output of several benchmarks. Returns whether any format was found. */
static bool read_formats(fc_diagnostics *diagnostics, const char *path, const char *text,
                         GPtrArray *curves)
{
    g_autofree char *printed = fc_log_unmark(text);
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const fc_log_format *format = formats[i];
        if ((found && !format->is_printed) ||
            !format->recognise(format->is_printed ? printed : text))
            continue;
        g_autofree char *copy = g_strdup(format->is_printed ? printed : text);
        format->read(diagnostics, path, copy, curves);
        found = true;
        if (!format->is_printed)
            break;
    }
    return found;
}

/* This and the next return false when the error is that the file is no usable log at all. */
static bool read_file(fc_diagnostics *diagnostics, const char *path, GPtrArray *curves)
{
    g_autofree char *anchor = fc_otf2_anchor(path);
    if (anchor) {
        fc_curve_add_trace(diagnostics, anchor, curves);
        return true;
    }
    g_autofree char *text = fc_text_read(path, FC_MAX_TEXT_BYTES, &diagnostics->error);
    if (!text)
        return false;
    fc_position at = {g_intern_string(path), 0, 0};
    if (!read_formats(diagnostics, path, text, curves)) {
        g_autoptr(GString) known = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
            g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i]->name);
        fc_fail(diagnostics, at,
                "no known title or header is in this file; the formats are %s. The two CSVs "
                "have headers such as collective,nodes,ranks,bytes,time_us and "
                "model,batch,nodes,ranks,samples_per_s",
                known->str);
        return false;
    }
    return true;
}

static bool add_file(fc_diagnostics *diagnostics, fc_logs *logs, const char *path,
                     const char *label, const fc_value *facts)
{
    fc_position at = {g_intern_string(path), 0, 0};
    guint first = logs->curves->len;
    if (!read_file(diagnostics, path, logs->curves))
        return false;
    for (guint i = logs->curves->len; i-- > first;) {
        fc_curve *curve = logs->curves->pdata[i];
        curve->log = g_strdup(label);
        if (curve->samples->len)
            add_facts(diagnostics, curve, facts);
        curve->digest = fc_curve_digest(curve);
        select_sizes(diagnostics, curve);
        if (curve->samples->len == 0)
            g_ptr_array_remove_index(logs->curves, i);
    }
    if (logs->curves->len > first || !fc_is_ok(diagnostics))
        return true;
    fc_fail(diagnostics, at, "this file holds no times that Fabricast can compare with%s",
            fc_value_get(facts, "sizes") ? " in that range of sizes" : "");
    return false;
}

/* A directory's other files are no reason to stop; a log with a bad row is. */
static void add_directory(fc_diagnostics *diagnostics, fc_logs *logs, const char *path,
                          const fc_value *facts)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    GList *names = NULL;
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        names = *name == '.' ? names : g_list_prepend(names, g_build_filename(path, name, NULL));
    names = g_list_sort(names, (GCompareFunc)strverscmp);
    guint first = logs->curves->len;
    for (const GList *name = names; name && fc_is_ok(diagnostics); name = name->next) {
        if (g_file_test(name->data, G_FILE_TEST_IS_REGULAR) &&
            !add_file(diagnostics, logs, name->data, name->data, facts)) {
            fc_warn(diagnostics, FC_NOWHERE, "skipped %s", diagnostics->error->message);
            g_clear_error(&diagnostics->error);
        }
    }
    g_list_free_full(names, g_free);
    if (logs->curves->len == first)
        fc_fail(diagnostics, FC_NOWHERE,
                "%s: this directory holds no logs that can be compared with; its "
                "subdirectories are not searched",
                path);
}

static void add_path(fc_diagnostics *diagnostics, fc_logs *logs, const char *path,
                     const char *label, const fc_value *facts)
{
    g_autofree char *anchor = fc_otf2_anchor(path);
    if (!anchor && g_file_test(path, G_FILE_TEST_IS_DIR))
        add_directory(diagnostics, logs, path, facts);
    else
        add_file(diagnostics, logs, path, label, facts);
}

static void add_entry(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *entry,
                      const fc_value *common, const fc_value *flags)
{
    const fc_value *file =
        fc_read_named(diagnostics, entry, "a manifest's entry", "file " FC_FACT_KEYS);
    if (!file) {
        fc_read_required(diagnostics, entry, "file", "allreduce.txt");
        return;
    }
    g_autoptr(fc_value) own = fc_value_merge(common, entry->keys ? entry : NULL);
    g_autoptr(fc_value) facts = fc_value_merge(own, flags);
    fc_value_set(&facts, "file", NULL);
    g_autofree char *path = fc_value_path(file);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        add_path(diagnostics, logs, path, file->text, facts);
        return;
    }
    glob_t found = {0};
    if (glob(path, 0, NULL, &found))
        fc_fail(diagnostics, file->at,
                "there is no file '%s'; paths start from the manifest's folder", path);
    for (size_t i = 0; i < found.gl_pathc && fc_is_ok(diagnostics); i++)
        add_path(diagnostics, logs, found.gl_pathv[i], found.gl_pathv[i], facts);
    globfree(&found);
}

static void add_manifest(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *name,
                         const fc_value *flags)
{
    g_autoptr(fc_value) manifest =
        fc_catalogue_load(diagnostics, FC_MEASURED_FOLDER, name, "log or set of measurements");
    fc_read_version(diagnostics, manifest);
    if (!manifest || !fc_read_keys(diagnostics, manifest, "a manifest",
                                   "version description source platform logs " FC_FACT_KEYS))
        return;
    if (!logs->platform)
        logs->platform = fc_value_ref(fc_value_get(manifest, "platform"));
    g_autoptr(fc_value) common = fc_value_new(FC_MAP, manifest->at);
    for (guint i = 0; i < fc_value_count(manifest); i++)
        if (fc_name_index(fc_value_key(manifest, i)->text, FC_FACT_KEYS) >= 0)
            fc_value_set(&common, fc_value_key(manifest, i)->text, fc_value_item(manifest, i));
    fc_read_required(diagnostics, manifest, "logs", "[{file: allreduce.txt, nodes: 4, ranks: 16}]");
    const fc_value *entries = fc_read_list(diagnostics, manifest, "logs");
    if (entries && fc_value_count(entries) == 0)
        fc_fail(diagnostics, entries->at, "the list is empty; name at least one log");
    for (guint i = 0; i < fc_value_count(entries) && fc_is_ok(diagnostics); i++)
        add_entry(diagnostics, logs, fc_value_item(entries, i), common, flags);
}

void fc_logs_add(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *name,
                 const fc_value *facts)
{
    if (!logs->curves)
        logs->curves = fc_curves_new();
    if (!fc_is_ok(diagnostics))
        return;
    g_autofree char *lower = g_ascii_strdown(name->text, -1);
    bool is_bare_name = !strpbrk(lower, "/.") && !g_file_test(name->text, G_FILE_TEST_EXISTS);
    if (is_bare_name || g_str_has_suffix(lower, ".yaml") || g_str_has_suffix(lower, ".yml"))
        add_manifest(diagnostics, logs, name, facts);
    else
        add_path(diagnostics, logs, name->text, name->text, facts);
}
