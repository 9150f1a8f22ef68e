/* Reads the output of the Intel MPI Benchmarks: for each benchmark and rank count, a heading, a
 * line of column names, and rows. The conventions are those of intel/mpi-benchmarks, src_c/. */
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "validate/readers/lines.h"

#define HEADING "# Benchmarking "

/* From these releases on, a barrier separates the calls, and Reduce_scatter's size is one block. */
enum { FIRST_WITH_BARRIERS = 2017, FIRST_WITH_BLOCK_SIZES = 2019 };

typedef struct {
    const char *name, *collective, *algorithm;
    int streams; /* for each pair; 0 if a time is given, not a message rate */
    bool loops;  /* it has no barrier between calls, in any release */
    bool reduces;
} benchmark;

static const benchmark benchmarks[] = {
    {"PingPong", "pingpong", .loops = true},
    {"PingPing", "sendrecv", .loops = true},
    {"Sendrecv", "sendrecv", .loops = true},
    {"Uniband", "stream", "one-way", 1, .loops = true},
    {"Biband", "stream", "two-way", 2, .loops = true},
    {"Allreduce", "allreduce", .reduces = true},
    {"Reduce", "reduce", .reduces = true},
    {"Reduce_scatter", "reduce-scatter", .reduces = true},
    {"Reduce_scatter_block", "reduce-scatter", .reduces = true},
    {"Allgather", .collective = "allgather"},
    {"Allgatherv", .collective = "allgatherv"},
    {"Gather", .collective = "gather"},
    {"Scatter", .collective = "scatter"},
    {"Alltoall", .collective = "alltoall"},
    {"Alltoallv", .collective = "alltoallv"},
    {"Bcast", .collective = "bcast"},
    {"Barrier", .collective = "barrier"},
};

typedef struct {
    fc_log log;
    const benchmark *benchmark;
    double release, ranks;
    int columns, figure_column; /* 0 until the names are read */
    bool has_sizes, is_on_device;
} imb_log;

static bool recognise(const char *text)
{
    return strcasestr(text, HEADING) && strcasestr(text, "#repetitions");
}

static void read_heading(imb_log *self, const char *line)
{
    fc_log *log = &self->log;
    g_auto(GStrv) name = fc_log_match("^" HEADING " *(?:Multi-)?(\\w{0,40})", line);
    log->curve = NULL;
    self->columns = 0;
    self->ranks = 0;
    for (const benchmark *one = benchmarks; one < benchmarks + G_N_ELEMENTS(benchmarks); one++) {
        if (!fc_name_equal(name[1], one->name))
            continue;
        self->benchmark = one;
        fc_log_begin(log, one->collective,
                     one->loops || self->release < FIRST_WITH_BARRIERS ? "loop" : "imb");
        fc_log_set(log, "algorithm", one->algorithm);
        fc_log_set(log, "library", "mpi");
        fc_log_set(log, "buffers", self->is_on_device ? "device" : "host");
        fc_log_set(log, "datatype", one->reduces || !strcmp(one->name, "Barrier") ? NULL : "byte");
        log->curve->sizes_are_totals =
            !strcmp(one->name, "Reduce_scatter") && self->release < FIRST_WITH_BLOCK_SIZES;
        return;
    }
    fc_warn(log->diagnostics, log->at, "skipped %s, a benchmark that Fabricast does not simulate",
            name[1]);
}

static void read_ranks(imb_log *self, const char *line)
{
    fc_log *log = &self->log;
    g_auto(GStrv) alone = fc_log_match("#processes *= *(\\d{1,8})", line);
    g_auto(GStrv) groups = fc_log_match("(\\d{1,8}) groups of (\\d{1,8}) processes", line);
    g_auto(GStrv) waiting = fc_log_match("(\\d{1,8}) additional process", line);
    if (alone || groups) {
        self->ranks = alone ? g_ascii_strtod(alone[1], NULL)
                            : g_ascii_strtod(groups[1], NULL) * g_ascii_strtod(groups[2], NULL);
        fc_log_set_number(log, "ranks", self->ranks);
        log->curve->ranks_are_sure = true;
    }
    if (groups)
        fc_log_set(log, "group", groups[2]);
    if (waiting)
        log->curve->world_ranks = (int)MIN(self->ranks + g_ascii_strtod(waiting[1], NULL), INT_MAX);
}

static void read_columns(imb_log *self, const char *line)
{
    g_auto(GStrv) names = fc_text_words(line, " \t");
    self->has_sizes = fc_name_equal(names[0], "#bytes");
    self->figure_column = 0;
    for (self->columns = 0; names[self->columns]; self->columns++)
        if (self->columns < FC_MOST_FIGURES &&
            fc_name_index(names[self->columns],
                          self->benchmark->streams ? "Msg/sec" : "t[usec] t_avg[usec]") >= 0)
            self->figure_column = self->columns;
}

static void read_row(imb_log *self, const char *line)
{
    fc_log *log = &self->log;
    g_auto(fc_row) row = fc_row_read(line);
    const char *group = fc_curve_metadata(log->curve, "group");
    double bytes = self->has_sizes ? row.figures[0] : 0, figure = row.figures[self->figure_column],
           pairs = (group ? g_ascii_strtod(group, NULL) : self->ranks) / 2;
    if (row.count == 0)
        return;
    if (strstr(line, "time-out") || strstr(line, "out-of-mem") || strstr(line, "int-overflow"))
        fc_log_skip(log, "that IMB gave up for want of time or memory");
    else if (row.count != self->columns || row.word_count != row.count || !self->figure_column ||
             fc_log_cuts_row(log, &row))
        fc_log_skip(log, FC_BROKEN_ROW);
    else if (self->has_sizes && bytes == 0 && !self->benchmark->loops)
        fc_log_skip(log, "of size 0, for which a collective sends nothing");
    else
        fc_log_add(log, bytes,
                   self->benchmark->streams ? self->benchmark->streams * pairs / figure
                                            : figure / 1e6);
}

static void read_release(imb_log *self, const char *line)
{
    g_auto(GStrv) release = fc_log_match("MPI Benchmarks? +(?:Suite +)?V?(\\d+)", line);
    if (!release)
        return;
    self->release = g_ascii_strtod(release[1], NULL);
    self->is_on_device = strcasestr(line, "(GPU)");
}

/* The log repeats its command. The GPU build's buffers are on the device unless that says
 * otherwise. */
static void read_command(imb_log *self, const char *line)
{
    g_auto(GStrv) memory = fc_log_match("-mem_alloc_type +(\\w+)", line);
    self->is_on_device = memory ? fc_name_index(memory[1], "host cpu") < 0
                                : self->is_on_device || strstr(line, "IMB-MPI1-GPU");
}

static void read_log(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    imb_log self = {.log = fc_log_open(diagnostics, path, text, curves), .release = INFINITY};
    for (char *line; (line = fc_log_line(&self.log));)
        if (g_ascii_strncasecmp(line, HEADING, strlen(HEADING)) == 0)
            read_heading(&self, line);
        else if (strcasestr(line, "MPI Benchmark"))
            read_release(&self, line);
        else if (strstr(line, "IMB-MPI1") || strstr(line, "-mem_alloc_type"))
            read_command(&self, line);
        else if (self.log.curve && strcasestr(line, "#repetitions"))
            read_columns(&self, line);
        else if (self.log.curve && *line == '#' && strcasestr(line, "process"))
            read_ranks(&self, line);
        else if (self.log.curve && self.columns && g_ascii_isdigit(*line))
            read_row(&self, line);
    fc_log_close(&self.log);
}

const fc_log_format fc_log_imb = {"Intel MPI Benchmarks", true, recognise, read_log};
