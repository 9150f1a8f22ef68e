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
    bool in_table;
    bool is_open;  /* a run has started, and has not printed its closing lines */
    bool has_rows; /* since the rank list */
    bool has_error;
    double last_bytes, final_bytes; /* of the latest row, and what the last row should exceed */
    fc_curve *last_curve;           /* of this run */
    int in_place_check;             /* its column, counted from the out-of-place time */
    char *pending;                  /* the start of a row that a debugging line cut off */
    fc_nccl_debug *debug;
    guint first_curve; /* of the run that `debug` is about */
} text_log;

static bool recognise(const char *text)
{
    return strcasestr(text, "# nThread ") || strstr(text, "Test NCCL failure") ||
           strstr(text, "Test CUDA failure") ||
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

/* A run has failed if it says so, or stops before its largest size without its closing lines. */
static void check_end(text_log *self)
{
    fc_nccl_run *run = &self->run;
    bool stops = self->is_open && (!self->has_rows || self->last_bytes <= self->final_bytes);
    if ((stops || self->has_error) && !run->is_unknown) {
        run->log.curve = self->last_curve;
        fc_nccl_run_fail(run, !self->has_rows
                                  ? (self->has_error ? "failed before its first row" : FC_NO_ROWS)
                              : self->has_error ? "failed part of the way through"
                                                : "stopped before its largest size");
    }
    run->log.curve = self->last_curve = NULL;
    self->is_open = self->has_error = self->in_table = false;
}

/* What the lines above a table said does not hold for the next table. */
static void forget_run(text_log *self)
{
    fc_nccl_run *run = &self->run;
    fc_rank_list_empty(&run->log.listed);
    g_clear_pointer(&run->device, g_free);
    g_clear_pointer(&run->process, g_free);
    run->iterations = self->final_bytes = 0;
    run->blocks = run->is_batched = self->has_rows = false;
}

/* A rank list or column names after rows start another run, whose first lines are missing. */
static void leave_earlier_table(text_log *self)
{
    if (!self->has_rows)
        return;
    check_end(self);
    forget_run(self);
}

static void end_run(text_log *self)
{
    self->is_open = false;
    check_end(self);
    attach_debugging(self);
    self->run.collective = NULL;
    self->run.is_unknown = false;
}

static double option(const char *pattern, const char *line)
{
    g_auto(GStrv) found = fc_log_match(pattern, line);
    return found ? g_ascii_strtod(found[1], NULL) : 0;
}

static void read_options(text_log *self, const char *line)
{
    check_end(self);
    if (self->first_curve < self->run.log.curves->len)
        attach_debugging(self);
    drop_pending(self);
    forget_run(self);
    self->is_open = true;
    self->run.iterations = option("warmup iters: *\\d+ +iters: *(\\d{1,9})", line);
    self->run.is_batched =
        option("agg iters: *(\\d+)", line) > 1 || option("graph: *(\\d+)", line) > 0;
    /* A size is rounded down to whole blocks, so it may lie a little below its step. */
    double factor = option("step: *(\\d+)\\(factor", line);
    self->final_bytes = factor > 1 ? 0.9 * option("maxBytes +(\\d+)", line) / factor : 0;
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
                                      "+(\\S+) +device +(\\d{1,4}) +\\[\\S*\\] *(.{0,60})",
                                      line);
    if (!rank)
        return;
    leave_earlier_table(self);
    if (strtol(rank[2], NULL, 10) > 0)
        refuse_run(self, "that was split into groups");
    if (strtol(rank[1], NULL, 10) == 0) {
        g_autofree char *process = g_strdup_printf("%s:%s", rank[4], rank[3]);
        if (!g_strcmp0(process, self->run.process)) /* the same line again */
            return;
        g_free(self->run.process);
        self->run.process = g_steal_pointer(&process);
    }
    fc_rank_list_add(&self->run.log.listed, (int)strtol(rank[1], NULL, 10), rank[4],
                     (int)strtol(rank[5], NULL, 10));
    g_free(self->run.device);
    self->run.device = g_utf8_make_valid(rank[6], -1);
}

static void read_columns(text_log *self, const char *line)
{
    fc_nccl_run *run = &self->run;
    leave_earlier_table(self);
    run->is_first_form = strcasestr(line, " res");
    run->has_redop_column = strcasestr(line, "op ");
    run->has_root_column = strcasestr(line, " root ");
    self->in_place_check = strcasestr(line, "i_min") ? 11 : 7;
    self->in_table = self->is_open = true;
    run->log.curve = NULL;
    if (strcasestr(line, "cputime"))
        refuse_run(self, "that gives the CPU's time to launch a call, and not the call's");
}

static void read_remark(text_log *self, const char *line)
{
    const char *name = strcasestr(line, "test starting: "),
               *release = strstr(line, "nccl-library=");
    if (name && (self->has_rows || self->has_error || self->in_table))
        check_end(self);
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
    else if (strcasestr(line, "Out of bounds values"))
        self->is_open = self->in_table = false;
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
    self->has_rows = true;
    self->last_bytes = row.size;
    self->last_curve = run->log.curve;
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
    text_log self = {.run.log = fc_log_open(diagnostics, path, text, curves),
                     .debug = fc_nccl_debug_new(),
                     .first_curve = curves->len};
    for (char *line; (line = fc_log_line(&self.run.log));) {
        fc_nccl_debug_read(self.debug, line);
        self.has_error |= (self.is_open || !self.has_rows) &&
                          (strstr(line, "Test NCCL failure") || strstr(line, "Test CUDA failure"));
        if (strstr(line, "#iterations") || strstr(line, "#repetitions") || strstr(line, "# Size "))
            self.in_table = false; /* another benchmark's table */
        else if (*line == '#' || strstr(line, "Avg bus bandwidth"))
            read_remark(&self, line);
        else if (self.in_table && g_ascii_isdigit(*line))
            read_figures(&self, line);
    }
    check_end(&self);
    attach_debugging(&self);
    fc_nccl_debug_unref(self.debug);
    drop_pending(&self);
    fc_nccl_run_clear(&self.run);
}

const fc_log_format fc_log_nccl_text = {"nccl-tests", true, recognise, read_log};
