/* Where a command's results go, and in which format. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/report/table.h"
#include "cli/workload_flags.h"

enum { TABLE, CSV, JSON };
#define FORMATS "table csv json"

const fc_flag fc_output_flags[] = {
    {"format", "F", "table (the default), csv or json", NULL},
    {"output", "FILE", "Write to a file instead of standard output", NULL},
    {0},
};

bool fc_command_check_format(fc_invocation *invocation)
{
    fc_read_choice(&invocation->diagnostics, invocation->flags, "format", FORMATS, TABLE);
    return fc_is_ok(&invocation->diagnostics);
}

static const char *const OUTPUTS[] = {"output", "report", "timeline", "export-goal",
                                      "export-rules"};

/* "out.csv" gives "out.partial.csv". The extension stays last, so that a browser or a spreadsheet
 * still opens the file. The caller frees it. */
static char *partial_path(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path,
               *dot = strrchr(name, '.');
    const char *ending = dot && dot > name ? dot : name + strlen(name);
    return g_strdup_printf("%.*s.partial%s", (int)(ending - path), path, ending);
}

static bool is_same_file(const char *input, const char *output)
{
    struct stat read, written;
    return !stat(input, &read) && !stat(output, &written) && S_ISREG(read.st_mode) &&
           read.st_dev == written.st_dev && read.st_ino == written.st_ino;
}

void fc_command_protect(fc_invocation *invocation, const char *input)
{
    for (size_t i = 0; input && i < G_N_ELEMENTS(OUTPUTS); i++) {
        const fc_value *output = fc_value_get(invocation->flags, OUTPUTS[i]);
        g_autofree char *partial = output && output->text ? partial_path(output->text) : NULL;
        if (partial && is_same_file(input, output->text))
            fc_fail(&invocation->diagnostics, output->at,
                    "'%s' is an input of this command; name another file", output->text);
        if (partial && is_same_file(input, partial))
            fc_fail(&invocation->diagnostics, output->at,
                    "partial results would go to '%s', which is an input of this command; "
                    "name another file",
                    partial);
    }
}

void fc_command_check_outputs(fc_invocation *invocation, const fc_command *command)
{
    for (char **operand = invocation->operands; *operand; operand++)
        fc_command_protect(invocation, *operand);
    for (guint i = 0; i < fc_value_count(invocation->flags); i++) {
        const char *name = fc_value_key(invocation->flags, i)->text;
        if (fc_workload_flag_is_input(name) || strcmp(name, "placement") == 0 ||
            (strcmp(name, "platform") == 0 && !command->updates_platform))
            fc_command_protect(invocation, fc_value_item(invocation->flags, i)->text);
    }
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(OUTPUTS); i++) {
        const fc_value *output =
            fc_read_scalar(&invocation->diagnostics, invocation->flags, OUTPUTS[i]);
        if (output && i > 0 && strcmp(output->text, "-") == 0)
            fc_fail(&invocation->diagnostics, output->at,
                    "standard output is for the results; name a file");
        if (output && !g_hash_table_add(paths, g_canonicalize_filename(output->text, NULL)))
            fc_fail(&invocation->diagnostics, output->at,
                    "another flag also writes '%s'; name another file", output->text);
    }
}

void fc_command_end_early(fc_invocation *invocation, size_t finished, size_t total,
                          const char *units)
{
    const GError *error = invocation->diagnostics.error;
    g_assert(invocation->stopped_by || error);
    GString *text = g_string_new("PARTIAL RESULTS: the command ");
    g_string_append(text, invocation->stopped_by ? "was interrupted" : "failed");
    if (total > 0)
        g_string_append_printf(text, " with %zu of %zu %s finished", finished, total, units);
    if (!invocation->stopped_by)
        g_string_append_printf(text, " (%.*s)", (int)strcspn(error->message, "\n"), error->message);
    g_free(invocation->partial);
    invocation->partial = g_string_free(g_string_append_c(text, '.'), FALSE);
}

void fc_command_mark_partial(const fc_invocation *invocation, json_t *document)
{
    if (invocation->partial)
        json_object_update_new(document, json_pack("{sbso}", "partial", true, "partial_reason",
                                                   fc_json_text(invocation->partial)));
}

void fc_command_complain(const char *prefix, const char *message)
{
    g_autoptr(GString) text = g_string_new(prefix);
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++) {
        fc_append_printable(text, *line);
        g_string_append_c(text, '\n');
    }
    (void)fputs(text->str, stderr);
}

/* A failure to write replaces any earlier error, since it matters more. The earlier one is printed.
 */
static void fail_with(fc_invocation *invocation, GError *error)
{
    if (!error)
        return;
    if (invocation->diagnostics.error)
        fc_command_complain("", invocation->diagnostics.error->message);
    g_clear_error(&invocation->diagnostics.error);
    invocation->diagnostics.error = error;
}

/* A path that is not a regular file is passed on unchanged, so that fc_text_write refuses it. */
static void write_partial(const char *path, const GString *text, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    g_autofree char *own = exists && !S_ISREG(old.st_mode) ? g_strdup(path) : partial_path(path);
    /* The partial results are as private as the file that they stand in for. */
    mode_t usual = umask(0777);
    umask(usual | (exists ? ~old.st_mode & 0077 : 0));
    bool is_written = fc_text_write(own, text, error);
    umask(usual);
    if (is_written)
        fc_command_complain("the partial output is in ", own);
}

void fc_command_write(fc_invocation *invocation, const char *path, const GString *text)
{
    /* Signals wait until the write has ended, or they would leave its temporary file behind. */
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, &before);
    GError *error = NULL;
    if (invocation->partial)
        write_partial(path, text, &error);
    else
        fc_text_write(path, text, &error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    fail_with(invocation, error);
}

void fc_command_emit(fc_invocation *invocation, const GString *text)
{
    const char *path = fc_read_text(&invocation->diagnostics, invocation->flags, "output", "-");
    if (strcmp(path, "-") != 0)
        fc_command_write(invocation, path, text);
    else if (fwrite(text->str, 1, text->len, stdout) == text->len && fflush(stdout) == 0)
        return;
    else if (errno == EPIPE)
        invocation->status = invocation->status ? invocation->status : FC_EXIT_CLOSED_PIPE;
    else
        fail_with(invocation, g_error_new(FC_ERROR, FC_ERROR_SYSTEM, "cannot write the output: %s",
                                          g_strerror(errno)));
    clearerr(stdout);
}

void fc_command_save(fc_invocation *invocation, const char *flag, const GString *text)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    const char *path = fc_read_text(diagnostics, invocation->flags, flag, NULL);
    if (path && text && (fc_is_ok(diagnostics) || invocation->partial))
        fc_command_write(invocation, path, text);
}

static json_t *list_settings(const fc_value *settings)
{
    json_t *list = json_array();
    for (guint i = 0; i < fc_value_count(settings); i++) {
        g_autofree char *value = fc_value_text(fc_value_item(settings, i));
        g_autofree char *text = g_strconcat(fc_value_key(settings, i)->text, "=", value, NULL);
        json_array_append_new(list, fc_json_text(text));
    }
    return list;
}

GString *fc_command_page(const fc_invocation *invocation, fc_page kind, const json_t *data)
{
    if (!fc_value_get(invocation->flags, "report"))
        return NULL;
    const GPtrArray *given = invocation->diagnostics.warnings;
    json_t *warnings = json_array();
    for (guint i = 0; given && i < given->len; i++)
        json_array_append_new(warnings, fc_json_text(given->pdata[i]));
    g_autoptr(json_t) whole = json_copy((json_t *)data);
    json_object_set_new(whole, "notices",
                        json_pack("{so*soso}", "partial",
                                  invocation->partial ? fc_json_text(invocation->partial) : NULL,
                                  "warnings", warnings, "settings",
                                  list_settings(invocation->settings)));
    return fc_page_write(kind, whole);
}

/* A comment would stop most readers of CSV, so the mark of partial results is a first column. */
static void write_csv(GString *out, json_t *found, bool is_partial)
{
    g_autoptr(json_t) list = json_is_array(found) ? json_copy(found) : json_pack("[O]", found);
    for (size_t i = 0; is_partial && i < json_array_size(list); i++) {
        json_t *row = json_pack("{sb}", "partial", true);
        json_object_update(row, json_array_get(list, i));
        json_array_set_new(list, i, row);
    }
    fc_csv_write(out, list);
}

/* Writes the document as CSV or JSON. For a table it writes only the mark of partial results, and
 * returns true. */
static bool begin_output(fc_invocation *invocation, GString *out, const json_t *document,
                         const char *rows)
{
    int format =
        fc_read_choice(&invocation->diagnostics, invocation->flags, "format", FORMATS, TABLE);
    if (format == CSV) {
        write_csv(out, json_object_get(document, rows), invocation->partial);
    } else if (format == JSON) {
        g_autoptr(json_t) marked = json_copy((json_t *)document);
        fc_command_mark_partial(invocation, marked);
        g_autofree char *text = fc_json_print(marked);
        g_string_append_printf(out, "%s\n", text);
    } else if (invocation->partial) {
        fc_append_paragraph(out, invocation->partial);
        g_string_append_c(out, '\n');
    }
    return format == TABLE;
}

void fc_command_print(fc_invocation *invocation, const json_t *document, const char *rows,
                      void (*write_table)(GString *out, const json_t *document))
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (begin_output(invocation, out, document, rows))
        write_table(out, document);
    fc_command_emit(invocation, out);
}

void fc_command_report(fc_invocation *invocation, const json_t *document, const char *rows,
                       fc_reporter *reporter)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (begin_output(invocation, out, document, rows))
        fc_report_write(out, reporter, document);
    fc_command_emit(invocation, out);
}
