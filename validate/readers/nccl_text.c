/* Reads what nccl-tests and rccl-tests print: the run's options, its ranks, and a table. The
 * out-of-place times are taken. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "validate/readers/nccl_debug.h"
#include "validate/readers/nccl_tests.h"

#define DEBUG_MARK "] NCCL "

typedef struct {
    fc_nccl_run run;
    bool in_table, has_table;
    int in_place_check; /* its column, counted from the out-of-place time */
    char *pending;      /* the start of a row that a debugging line cut off */
    fc_nccl_debug *debug;
    guint first_curve; /* of the run that `debug` is about */
} text_log;

static bool recognise(const char *text)
{
    return strcasestr(text, "# nThread ") ||
           (strcasestr(text, "algbw") && strcasestr(text, "out-of-place"));
}

static void drop_pending(text_log *self)
{
    if (self->pending)
        fc_log_skip(&self->run.log, FC_BROKEN_ROW);
    g_clear_pointer(&self->pending, g_free);
}

/* Some debug lines come after the rows that they are about, so they are attached at the end. The
 * release stays, since a script may print it only once. */
static void attach_debugging(text_log *self)
{
    GPtrArray *curves = self->run.log.curves;
    for (; self->first_curve < curves->len; self->first_curve++)
        fc_nccl_debug_attach(self->debug, curves->pdata[self->first_curve]);
    fc_label library = self->debug->library;
    fc_nccl_debug_unref(self->debug);
    self->debug = fc_nccl_debug_new();
    self->debug->library = library;
}

static void end_run(text_log *self)
{
    attach_debugging(self);
    self->run.collective = NULL;
    self->run.is_unknown = false;
}

static void read_options(text_log *self, const char *line)
{
    if (self->first_curve < self->run.log.curves->len)
        attach_debugging(self);
    g_auto(GStrv) iterations = fc_log_match("warmup iters: *\\d+ +iters: *(\\d{1,9})", line);
    drop_pending(self);
    self->run.iterations = iterations ? g_ascii_strtod(iterations[1], NULL) : 0;
    self->run.blocks = self->in_table = false;
    self->run.log.ranks = 0;
}

static void refuse_run(text_log *self, const char *why)
{
    if (!self->run.is_unknown)
        fc_warn(self->run.log.diagnostics, self->run.log.at, "skipped a run %s", why);
    self->run.is_unknown = true;
}

static void read_rank(text_log *self, const char *line)
{
    g_auto(GStrv) rank = fc_log_match("Rank +(\\d{1,8})(?: +Group +(\\d+))?(?: +Pid +(\\d+))? +on "
                                      "+(\\S+) +device +\\d+ +\\[\\S*\\] *(.{0,60})",
                                      line);
    if (!rank)
        return;
    if (strtol(rank[2], NULL, 10) > 0)
        refuse_run(self, "that was split into groups");
    fc_log_name_host(&self->run.log, (int)strtol(rank[1], NULL, 10), rank[4]);
    if (strtol(rank[1], NULL, 10) == 0) {
        g_free(self->run.process);
        self->run.process = g_strdup_printf("%s:%s", rank[4], rank[3]);
    }
    g_free(self->run.device);
    self->run.device = g_utf8_make_valid(rank[5], -1);
}

static void read_columns(text_log *self, const char *line)
{
    fc_nccl_run *run = &self->run;
    run->is_first_form = strcasestr(line, " res");
    run->has_redop_column = strcasestr(line, "op ");
    run->has_root_column = strcasestr(line, " root ");
    self->in_place_check = strcasestr(line, "i_min") ? 11 : 7;
    self->in_table = self->has_table = true;
    run->log.curve = NULL;
    if (strcasestr(line, "cputime"))
        refuse_run(self, "that gives the CPU's time to launch a call, and not the call's");
}

static void read_remark(text_log *self, const char *line)
{
    const char *name = strcasestr(line, "test starting: "),
               *release = strstr(line, "nccl-library=");
    if (name)
        fc_nccl_run_name(&self->run, name);
    else if (release)
        fc_nccl_run_release(&self->run, g_ascii_strtod(strchr(release, '=') + 1, NULL));
    else if (strcasestr(line, "nThread "))
        read_options(self, line);
    else if (strcasestr(line, "Blocking Enabled"))
        self->run.blocks = true;
    else if (strcasestr(line, " Rank "))
        read_rank(self, line);
    else if (strcasestr(line, "algbw"))
        read_columns(self, line);
    else if (strcasestr(line, "Avg bus bandwidth"))
        end_run(self);
}

/* size count type [redop] [root] time algbw busbw check, and the last four again. */
static bool read_row(text_log *self, const char *line)
{
    fc_nccl_run *run = &self->run;
    g_auto(fc_row) words = fc_row_read(line);
    if (words.count != 2 || words.word_count < 7)
        return false;
    fc_nccl_row row = {words.figures[0], words.figures[1], words.words[2], .root = -1};
    int next = 3;
    if (g_ascii_isalpha(*words.words[next]))
        row.redop = words.words[next++];
    if (run->has_root_column)
        row.root = g_ascii_strtod(words.words[next++], NULL);
    char **figures = words.words + next;
    int left = words.word_count - next;
    if (left < 4 || !fc_parse_number(figures[0], &row.time_s, NULL) ||
        !fc_parse_number(figures[1], &row.algbw, NULL) ||
        !fc_parse_number(figures[2], &row.busbw, NULL))
        return false;
    row.time_s *= run->is_first_form ? 1e-3 : 1e-6;
    row.is_checked = !fc_name_equal(figures[3], "N/A");
    row.is_checked_in_place =
        left <= self->in_place_check || !fc_name_equal(figures[self->in_place_check], "N/A");
    /* The older check is a rounding error, and the newer one a count. */
    row.is_wrong = strchr(figures[3], '*') || g_ascii_strtod(figures[3], NULL) >= 1;
    fc_nccl_run_add(run, &row);
    return true;
}

/* A row is printed in pieces, between which another process may write "host:pid:tid [0] NCCL". */
static void read_figures(text_log *self, const char *line)
{
    g_auto(GStrv) cut =
        strstr(line, DEBUG_MARK)
            ? fc_log_match("^(.*? (?:-?[\\d.]+|sum|float)?)\\S*:\\d+:\\d+ \\[\\d+\\] NCCL ", line)
            : NULL;
    g_autofree char *joined =
        g_strjoin(" ", self->pending ? self->pending : "", cut ? cut[1] : line, NULL);
    if (read_row(self, cut ? cut[1] : line)) {
        drop_pending(self);
    } else if (self->pending && read_row(self, joined)) {
        g_clear_pointer(&self->pending, g_free);
    } else if (cut) {
        drop_pending(self);
        self->pending = g_strdup(cut[1]);
    } else if (g_regex_match_simple("^\\d+\\s+\\d+\\s", line, G_REGEX_RAW, 0)) {
        fc_log_skip(&self->run.log, FC_BROKEN_ROW);
    }
}

static void read_log(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    bool has_failed = strstr(text, "Test NCCL failure") || strstr(text, "Test CUDA failure");
    text_log self = {.run.log = fc_log_open(diagnostics, path, text, curves),
                     .debug = fc_nccl_debug_new(),
                     .first_curve = curves->len};
    fc_position file = {self.run.log.at.source, 0, 0};
    for (char *line; (line = fc_log_line(&self.run.log));) {
        fc_nccl_debug_read(self.debug, line);
        if (*line == '#' || strstr(line, "Avg bus bandwidth"))
            read_remark(&self, line);
        else if (self.in_table && g_ascii_isdigit(*line))
            read_figures(&self, line);
    }
    attach_debugging(&self);
    fc_nccl_debug_unref(self.debug);
    drop_pending(&self);
    if (!self.has_table)
        fc_warn(diagnostics, file, "the run %s before its first row",
                has_failed ? "failed" : "ended");
    else if (has_failed)
        fc_warn(diagnostics, file, "the run failed part of the way through");
    fc_nccl_run_clear(&self.run);
}

const fc_log_format fc_log_nccl_text = {"nccl-tests", true, recognise, read_log};
