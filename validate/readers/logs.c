/* Gathers the curves of logs, directories of logs and manifests. */
#include "validate/readers/logs.h"

#include <glob.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/yaml.h"
#include "models/workload/replay/gpu/trace/listing.h"
#include "models/workload/replay/trace.h"
#include "validate/readers/lines.h"
#include "validate/readers/metadata.h"
#include "validate/readers/nccl_debug.h"

#define FORMATS(ROW)                                                                               \
    ROW(fc_log_nccl_json)                                                                          \
    ROW(fc_log_osu)                                                                                \
    ROW(fc_log_imb)                                                                                \
    ROW(fc_log_nccl_text)                                                                          \
    ROW(fc_log_perftest)                                                                           \
    ROW(fc_log_netgauge)                                                                           \
    ROW(fc_log_lammps)                                                                             \
    ROW(fc_log_csv)                                                                                \
    ROW(fc_log_throughput)

#define DECLARE(row) extern const fc_log_format row;
#define ADDRESS(row) &(row),
FORMATS(DECLARE)
static const fc_log_format *const formats[] = {FORMATS(ADDRESS)};

static const fc_key entry_rows[] = {
    {"file", FC_KEY_TEXT,
     .meaning = "A log, a directory of logs or a pattern such as `four-nodes/*.txt`, relative to "
                "the manifest. Required"},
    {"set", FC_KEY_MAPPING,
     .meaning = "What differed from the platform when these logs were measured, as the dotted keys "
                "of `--set`: `{network.link.bandwidth: 50Gb/s}`"},
    {FC_INCLUDE(fc_metadata_keys)},
    {0}};
static const fc_key_table entry_keys = {"manifest_entry", "a manifest's entry", entry_rows,
                                        .may_be_name = true,
                                        .summary = "Logs that have the same metadata."};

static const fc_key manifest_rows[] = {
    {"logs", FC_KEY_MAPPING, .table = &entry_keys, .shape = FC_ONE_OR_LIST,
     .required = "[{file: allreduce.txt, nodes: 4, ranks: 16}]", .meaning = "The logs"},
    {"platform", FC_KEY_MAPPING, .type_text = "a name, a file or a mapping",
     .meaning = "The platform to use unless `--platform` gives one"},
    {FC_INCLUDE(fc_metadata_keys)},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_manifest_keys = {
    "manifest", "a manifest", manifest_rows,
    .summary = "A list of logs for `validate` and `calibrate`. Metadata at its top level holds "
               "for every log."};

void fc_logs_clear(fc_logs *logs)
{
    g_clear_pointer(&logs->curves, g_ptr_array_unref);
    g_clear_pointer(&logs->failures, g_ptr_array_unref);
    g_clear_pointer(&logs->unread, g_ptr_array_unref);
    g_clear_pointer(&logs->debug_files, g_hash_table_unref);
    g_clear_pointer(&logs->platform, fc_value_unref);
}

/* Drops the samples outside the metadata's range of `sizes`. */
static void select_sizes(fc_diagnostics *diagnostics, fc_curve *curve)
{
    fc_size_range range = fc_size_range_read(diagnostics, curve->metadata);
    guint kept = 0;
    for (guint i = 0; i < curve->samples->len; i++)
        if (fc_size_range_holds(range, fc_curve_sample(curve, i).bytes))
            g_array_index(curve->samples, fc_sample, kept++) = fc_curve_sample(curve, i);
    g_array_set_size(curve->samples, kept);
}

/* One file may hold the printed output of several benchmarks. Returns whether any format was found.
 */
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

/* An unusable file is no log at all, as opposed to a log with an error in it. */
typedef enum { UNUSABLE, LOG, DEBUG_FILE } file_kind;

static file_kind read_file(fc_diagnostics *diagnostics, const char *path, fc_logs *logs)
{
    GPtrArray *curves = logs->curves;
    g_autofree char *anchor = fc_otf2_anchor(path);
    if (anchor) {
        fc_curve_add_trace(diagnostics, anchor, curves);
        return LOG;
    }
    if (fc_gpu_format_of(path) != FC_NO_GPU_TRACE) {
        fc_curve_add_gpu_trace(diagnostics, path, curves);
        return LOG;
    }
    g_autofree char *text = fc_text_read(path, FC_MAX_TEXT_BYTES, &diagnostics->error);
    if (!text)
        return UNUSABLE;
    if (read_formats(diagnostics, path, text, curves))
        return LOG;
    fc_nccl_debug *debug = fc_nccl_debug_read_file(text);
    if (debug) {
        g_hash_table_replace(logs->debug_files, debug->process, debug);
        return DEBUG_FILE;
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i]->name);
    fc_fail(diagnostics, (fc_position){g_intern_string(path), 0, 0},
            "no known title or header is in this file; the formats are %s. The two CSVs "
            "have headers such as collective,nodes,ranks,bytes,time_us and "
            "model,batch,nodes,ranks,samples_per_s",
            known->str);
    return UNUSABLE;
}

/* OSU and perftest do not print their hosts, but a script that tries pairs names its files by them.
 */
static void take_hosts_from_name(fc_curve *curve, GStrv hosts)
{
    const char *nodes = fc_curve_metadata(curve, "nodes");
    if (curve->hosts || curve->workload || (nodes && !g_str_equal(nodes, "2")))
        return;
    curve->hosts = g_strdupv(hosts);
    curve->hosts_are_from_name = curve->hosts != NULL;
}

/* Returns false if the file is unusable. */
static bool add_file(fc_diagnostics *diagnostics, fc_logs *logs, const char *path,
                     const char *label, const fc_value *metadata)
{
    fc_position at = {g_intern_string(path), 0, 0};
    guint first = logs->curves->len, failures = logs->failures->len;
    file_kind kind = read_file(diagnostics, path, logs);
    if (kind != LOG)
        return kind == DEBUG_FILE;
    g_auto(GStrv) hosts = fc_hosts_in_file_name(path);
    for (guint i = logs->curves->len; i-- > first;) {
        fc_curve *curve = logs->curves->pdata[i];
        curve->log = g_strdup(label);
        if (curve->samples->len || curve->failure)
            fc_metadata_add(diagnostics, curve, metadata);
        take_hosts_from_name(curve, hosts);
        curve->digest = fc_curve_digest(curve);
        select_sizes(diagnostics, curve);
        if (curve->ran_alone || (curve->failure && curve->samples->len == 0))
            g_ptr_array_insert(logs->failures, (int)failures,
                               g_ptr_array_steal_index(logs->curves, i));
        else if (curve->samples->len == 0)
            g_ptr_array_remove_index(logs->curves, i);
    }
    if (logs->curves->len > first || logs->failures->len > failures || !fc_is_ok(diagnostics))
        return true;
    fc_fail(diagnostics, at, "this file holds no times that Fabricast can compare with%s",
            fc_value_get(metadata, "sizes") ? " in that range of sizes" : "");
    return false;
}

/* A file's name without its folder and its numbers. The caller frees it. */
static char *pattern_of(const char *path)
{
    char *name = g_path_get_basename(path), *to = name;
    for (const char *from = name; *from; from++)
        if (!g_ascii_isdigit(*from))
            *to++ = *from;
    *to = '\0';
    return name;
}

/* A file without a table. */
typedef struct {
    char *path;
    GError *error;
    bool is_in_folder;
} unread_file;

static void free_unread(void *memory)
{
    unread_file *file = memory;
    g_free(file->path);
    g_error_free(file->error);
    g_free(file);
}

/* Takes the error. */
static void put_aside(fc_diagnostics *diagnostics, const fc_logs *logs, const char *path,
                      bool is_in_folder)
{
    unread_file file = {g_strdup(path), g_steal_pointer(&diagnostics->error), is_in_folder};
    g_ptr_array_add(logs->unread, g_memdup2(&file, sizeof file));
}

/* A run that fails early leaves an empty file, or only an error message. If such a file is named
 * like the log of a pair of hosts, it is taken for a failed run of the same test. Any other is
 * skipped in a folder, and is otherwise an error. */
static void settle_unread(fc_diagnostics *diagnostics, const fc_logs *logs)
{
    g_autoptr(GHashTable) by_pattern = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = logs->unread->len ? logs->curves->len : 0; i-- > 0;)
        g_hash_table_insert(by_pattern, pattern_of(((const fc_curve *)logs->curves->pdata[i])->log),
                            logs->curves->pdata[i]);
    for (guint i = 0; i < logs->unread->len; i++) {
        const unread_file *file = logs->unread->pdata[i];
        g_autofree char *pattern = pattern_of(file->path);
        const fc_curve *alike = g_hash_table_lookup(by_pattern, pattern);
        GStrv hosts = alike ? fc_hosts_in_file_name(file->path) : NULL;
        if (!hosts) {
            (file->is_in_folder ? fc_warn : fc_fail)(diagnostics, FC_NOWHERE, "%s%s",
                                                     file->is_in_folder ? "skipped " : "",
                                                     file->error->message);
            continue;
        }
        fc_curve *curve =
            fc_curve_add(logs->failures, (fc_position){g_intern_string(file->path), 0, 0});
        curve->log = g_strdup(file->path);
        curve->hosts = hosts;
        curve->hosts_are_from_name = true;
        curve->failure = "left no table";
        fc_value_unref(curve->metadata);
        curve->metadata = fc_value_ref(alike->metadata);
    }
}

static GList *list_files(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    GList *names = NULL;
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        names = *name == '.' ? names : g_list_prepend(names, g_build_filename(path, name, NULL));
    return g_list_sort(names, (GCompareFunc)strverscmp);
}

/* Files that are not logs are skipped with a warning. An error inside a log still stops everything.
 * The files of a GPU job's trace are one log together. */
static void add_directory(fc_diagnostics *diagnostics, fc_logs *logs, const char *path,
                          const fc_value *metadata)
{
    GList *names = list_files(path);
    guint before = logs->curves->len + logs->failures->len + g_hash_table_size(logs->debug_files);
    bool has_trace = fc_gpu_format_of(path) != FC_NO_GPU_TRACE;
    g_auto(GStrv) of_trace = has_trace ? fc_trace_files(path) : g_new0(char *, 1);
    if (has_trace)
        add_file(diagnostics, logs, path, path, metadata);
    for (const GList *name = names; name && fc_is_ok(diagnostics); name = name->next)
        if (g_file_test(name->data, G_FILE_TEST_IS_REGULAR) &&
            !g_strv_contains((const char *const *)of_trace, name->data) &&
            !add_file(diagnostics, logs, name->data, name->data, metadata))
            put_aside(diagnostics, logs, name->data, true);
    g_list_free_full(names, g_free);
    if (logs->curves->len + logs->failures->len + g_hash_table_size(logs->debug_files) == before)
        fc_fail(diagnostics, FC_NOWHERE,
                "%s: this directory holds no logs that can be compared with; its "
                "subdirectories are not searched",
                path);
}

static void add_path(fc_diagnostics *diagnostics, fc_logs *logs, const char *path,
                     const char *label, const fc_value *metadata)
{
    g_autofree char *anchor = fc_otf2_anchor(path);
    if (!anchor && g_file_test(path, G_FILE_TEST_IS_DIR)) {
        add_directory(diagnostics, logs, path, metadata);
    } else if (!add_file(diagnostics, logs, path, label, metadata) &&
               g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_auto(GStrv) hosts = fc_hosts_in_file_name(path);
        if (hosts)
            put_aside(diagnostics, logs, path, false);
    }
}

static void add_entry(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *entry,
                      const fc_value *common, const fc_value *flags)
{
    const fc_value *file = fc_keys_read_name(diagnostics, entry, &entry_keys);
    if (!file) {
        fc_read_required(diagnostics, entry, "file", "allreduce.txt");
        return;
    }
    g_autoptr(fc_value) own = fc_value_merge(common, entry->keys ? entry : NULL);
    g_autoptr(fc_value) metadata = fc_value_merge(own, flags);
    fc_value_set(&metadata, "file", NULL);
    fc_value_set(&metadata, "set", NULL);
    g_autofree char *path = fc_value_path(file);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        add_path(diagnostics, logs, path, file->text, metadata);
        return;
    }
    glob_t found = {0};
    if (glob(path, 0, NULL, &found))
        fc_fail(diagnostics, file->at,
                "there is no file '%s'; paths start from the manifest's folder", path);
    for (size_t i = 0; i < found.gl_pathc && fc_is_ok(diagnostics); i++)
        add_path(diagnostics, logs, found.gl_pathv[i], found.gl_pathv[i], metadata);
    globfree(&found);
}

static void add_settings(fc_diagnostics *diagnostics, const fc_value *entry, GPtrArray *curves,
                         guint first)
{
    const fc_value *settings = fc_value_get(entry, "set");
    if (settings && !settings->keys)
        fc_fail(diagnostics, settings->at,
                "give a mapping, such as {network.link.bandwidth: 50Gb/s}");
    for (guint i = first; i < curves->len; i++)
        ((fc_curve *)curves->pdata[i])->settings = fc_value_ref(settings);
}

static void add_manifest(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *name,
                         const fc_value *flags)
{
    g_autoptr(fc_value) manifest =
        fc_catalogue_load(diagnostics, FC_MEASURED_FOLDER, name, "log or set of measurements");
    fc_read_version(diagnostics, manifest);
    if (!manifest || !fc_keys_check(diagnostics, manifest, &fc_manifest_keys))
        return;
    if (!logs->platform)
        logs->platform = fc_value_ref(fc_value_get(manifest, "platform"));
    g_autoptr(fc_value) common = fc_value_new(FC_MAP, manifest->at);
    for (guint i = 0; i < fc_value_count(manifest); i++)
        if (fc_keys_find(&fc_metadata_keys, fc_value_key(manifest, i)->text))
            fc_value_set(&common, fc_value_key(manifest, i)->text, fc_value_item(manifest, i));

    const fc_value *entries = fc_read_list(diagnostics, manifest, "logs");
    if (entries && fc_value_count(entries) == 0)
        fc_fail(diagnostics, entries->at, "the list is empty; name at least one log");
    for (guint i = 0; i < fc_value_count(entries) && fc_is_ok(diagnostics); i++) {
        guint first = logs->curves->len;
        add_entry(diagnostics, logs, fc_value_item(entries, i), common, flags);
        add_settings(diagnostics, fc_value_item(entries, i), logs->curves, first);
        fc_metadata_settle(diagnostics, logs->curves, first, fc_value_item(entries, i), false);
    }
}

void fc_logs_add(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *name,
                 const fc_value *metadata)
{
    if (!logs->curves) {
        logs->curves = fc_curves_new();
        logs->failures = fc_curves_new();
        logs->unread = g_ptr_array_new_with_free_func(free_unread);
        logs->debug_files =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, fc_nccl_debug_unref);
    }
    if (!fc_is_ok(diagnostics))
        return;
    g_autofree char *lower = g_ascii_strdown(name->text, -1);
    bool is_bare_name = !strpbrk(lower, "/.") && !g_file_test(name->text, G_FILE_TEST_EXISTS);
    logs->has_folder |= g_file_test(name->text, G_FILE_TEST_IS_DIR);
    if (is_bare_name || g_str_has_suffix(lower, ".yaml") || g_str_has_suffix(lower, ".yml"))
        add_manifest(diagnostics, logs, name, metadata);
    else
        add_path(diagnostics, logs, name->text, name->text, metadata);
}

static void attach_debug_files(fc_diagnostics *diagnostics, const fc_logs *logs)
{
    if (g_hash_table_size(logs->debug_files) == 0)
        return;
    bool any_found = false;
    for (guint i = 0; i < logs->curves->len; i++) {
        fc_curve *curve = logs->curves->pdata[i];
        fc_nccl_debug *debug =
            curve->process ? g_hash_table_lookup(logs->debug_files, curve->process) : NULL;
        if (debug)
            fc_nccl_debug_attach(debug, curve);
        any_found |= debug != NULL;
    }
    if (logs->curves->len == 0)
        fc_fail(diagnostics, FC_NOWHERE,
                "NCCL's debug output has no times; add the table that nccl-tests printed");
    else if (!any_found)
        fc_warn(diagnostics, FC_NOWHERE,
                "NCCL's debug output is left out, since it is not from rank 0 of any of these "
                "runs: its host and process differ");
}

void fc_logs_finish(fc_diagnostics *diagnostics, const fc_logs *logs, const fc_value *metadata)
{
    if (!logs->curves)
        return;
    settle_unread(diagnostics, logs);
    attach_debug_files(diagnostics, logs);
    fc_metadata_settle(diagnostics, logs->curves, 0, metadata, true);
    for (guint i = 0; i < logs->curves->len; i++) {
        const fc_curve *curve = logs->curves->pdata[i];
        if (curve->doubts_ranks)
            fc_warn(diagnostics, curve->at,
                    "busbw / algbw is not that of the %s ranks in the list; give the real number "
                    "with --ranks",
                    fc_curve_metadata(curve, "ranks"));
    }
}

GPtrArray *fc_logs_failed_runs(const fc_logs *logs)
{
    GPtrArray *failed = g_ptr_array_new();
    g_ptr_array_extend(failed, logs->failures, NULL, NULL);
    for (guint i = 0; i < logs->curves->len; i++)
        if (((const fc_curve *)logs->curves->pdata[i])->failure)
            g_ptr_array_add(failed, logs->curves->pdata[i]);
    return failed;
}

void fc_logs_warn_of_failures(fc_diagnostics *diagnostics, const fc_logs *logs)
{
    g_autoptr(GPtrArray) failed = fc_logs_failed_runs(logs);
    if (failed->len == 0)
        return;
    const fc_curve *first = failed->pdata[0];
    g_autofree char *others = g_strdup_printf("; %u runs failed in all", failed->len);
    (logs->curves->len ? fc_warn : fc_fail)(diagnostics, (fc_position){first->at.source, 0, 0},
                                            "the run %s%s", first->failure,
                                            failed->len > 1 ? others : "");
}
