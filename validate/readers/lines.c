/* What the readers of benchmarks' printed output share. */
#include "validate/readers/lines.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

typedef struct {
    const char *why;
    fc_position first;
    int rows;
} skip;

fc_log fc_log_open(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    return (fc_log){.diagnostics = diagnostics,
                    .curves = curves,
                    .at = {g_intern_string(path), 0, 1},
                    .cursor = text,
                    .skips = g_array_new(FALSE, FALSE, sizeof(skip)),
                    .listed = fc_rank_list_new()};
}

void fc_log_close(fc_log *log)
{
    for (guint i = 0; i < log->skips->len; i++) {
        const skip *one = &g_array_index(log->skips, skip, i);
        fc_warn(log->diagnostics, one->first, "skipped %d row%s %s", one->rows,
                one->rows == 1 ? "" : "s", one->why);
    }
    g_array_unref(log->skips);
    fc_rank_list_clear(&log->listed);
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    char *changed = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    return changed ? changed : g_strdup(text);
}

/* Markdown takes a # at the start of a line for a heading's, and hides it. */
static char *restore_remarks(const char *text)
{
    g_autofree char *remarks = replace(
        text,
        "^[ \\t]*(?=nThread \\d|Rank +\\d+ +(Group|Pid|on) |size +count |bytes +N +type "
        "|Collective test |nccl-tests version|Blocking Enabled|Out of bounds val" /* nccl-tests */
        "|OSU [A-Z]|Size  +[A-Z]|Datatype: MPI|Send Buffer on |\\[ pairs: |Using [NR]CCL"  /* OSU */
        "|Benchmarking [A-Z][\\w-]+ *$|#?processes = |\\( *\\d+ (additional|groups of) )", /* IMB */
        "# ");
    g_autofree char *counts = replace(remarks, "^# (?=processes = )", "# #");
    return replace(counts, "^[ \\t]*bytes +#?(?=repetitions|iterations)", "#bytes #");
}

char *fc_log_unmark(const char *text)
{
    g_autofree char *plain = replace(
        text,
        "\\e\\[[\\d;]{0,20}m"                            /* colours */
        "|\\[[^][\\n]{0,80},\\d+\\]<std(out|err)>:"      /* mpirun --tag-output, also inside rows */
        "|^ *\\d+: "                                     /* srun -l */
        "|^\\[(\\d+|pod/[^]\\n]+)\\] "                   /* mpiexec -l, kubectl logs --prefix */
        "|^\\[?\\d{4}-\\d\\d-\\d\\d[T ][\\d:.,]+Z?\\]? " /* time stamps */
        "|^[a-z][\\w.-]*\\d: (?=#| +\\d)",               /* pdsh and clush */
        " ");
    return restore_remarks(plain);
}

static bool starts_benchmark(const char *line)
{
    static const char *const titles[] = {"# OSU ",        "# Benchmarking ", "# nThread ",
                                         "Netgauge v",    "# size n PRTT",   " BW Test",
                                         " Latency Test", "#iterations",     " algbw "};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (strstr(line, titles[i]))
            return true;
    return false;
}

char *fc_log_line(fc_log *log)
{
    for (char *line; (line = fc_text_line(&log->cursor));) {
        log->at.line++;
        if (starts_benchmark(line))
            log->curve = NULL;
        if (*line)
            return line;
    }
    return NULL;
}

GStrv fc_log_match(const char *pattern, const char *line)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match))
        return NULL;
    int count = g_regex_get_capture_count(regex) + 1;
    GStrv groups = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++)
        groups[i] =
            i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i) : g_strdup("");
    return groups;
}

void fc_log_begin(fc_log *log, const char *collective, const char *method)
{
    log->curve = fc_curve_add(log->curves, log->at);
    log->decimals = 0;
    fc_log_set(log, "collective", collective);
    fc_log_set(log, "method", method);
}

void fc_log_set(const fc_log *log, const char *key, const char *text)
{
    if (text)
        fc_value_set_text(&log->curve->metadata, key, text, log->at);
}

void fc_log_set_number(const fc_log *log, const char *key, double number)
{
    fc_log_set(log, key, fc_format_exact(number).text);
}

void fc_log_set_ranks(const fc_log *log, int ranks)
{
    if (ranks == 0)
        return;
    fc_log_set_number(log, "ranks", ranks);
    if (log->listed.ranks == 0)
        return;
    int nodes = fc_rank_list_nodes(&log->listed, ranks);
    fc_value_set(&log->curve->metadata, "nodes", NULL);
    if (nodes)
        fc_log_set_number(log, "nodes", nodes);
    g_strfreev(log->curve->hosts);
    log->curve->hosts = fc_rank_list_hosts(&log->listed, nodes);
}

void fc_log_check_rows(const fc_log *log)
{
    if (log->curve && log->curve->samples->len == 0 && log->skips->len == 0)
        log->curve->failure = FC_NO_ROWS;
}

void fc_log_skip(fc_log *log, const char *why)
{
    guint i = 0;
    while (i < log->skips->len && strcmp(g_array_index(log->skips, skip, i).why, why) != 0)
        i++;
    if (i == log->skips->len)
        g_array_append_vals(log->skips, &(skip){why, log->at, 0}, 1);
    g_array_index(log->skips, skip, i).rows++;
}

void fc_log_add(fc_log *log, double bytes, double time_s)
{
    if (bytes != floor(bytes) || bytes < 0 || bytes > (double)FC_MAX_MESSAGE_BYTES)
        fc_log_skip(log, "whose size is no whole number of bytes up to 2^50");
    else if (!fc_curve_add_sample(log->curve, (fc_sample){(uint64_t)bytes, time_s}))
        fc_log_skip(log, FC_TIMELESS_ROW);
}

fc_row fc_row_read(const char *line)
{
    fc_row row = {.words = fc_text_words(line, " \t")};
    row.word_count = (int)g_strv_length(row.words);
    while (row.count < MIN(row.word_count, FC_MOST_FIGURES) &&
           fc_parse_number(row.words[row.count], &row.figures[row.count], NULL))
        row.count++;
    return row;
}

void fc_row_clear(fc_row *row)
{
    g_strfreev(row->words);
}

bool fc_log_cuts_row(fc_log *log, const fc_row *row)
{
    const char *point = row->count ? strchr(row->words[row->count - 1], '.') : NULL;
    int decimals = point ? (int)strlen(point + 1) : 0, before = log->decimals;
    log->decimals = decimals;
    bool is_last = !log->cursor || !log->cursor[strspn(log->cursor, " \t\n")];
    return is_last && before >= 2 && decimals < before && row->count == row->word_count;
}
