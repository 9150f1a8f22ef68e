/* Reads the output of the OSU micro-benchmarks: a title, a line of column names, and rows. */
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "validate/readers/lines.h"

#define TITLE_START "# OSU "
#define COLUMNS "^ *# Size +(Bandwidth \\(MB/s\\)|(Avg )?Latency ?\\(us\\))"

typedef struct {
    const char *title; /* between the library's name and "Test" */
    const char *collective, *algorithm;
    int streams; /* for each pair; 0 if a time is given, not a bandwidth */
    bool one_pair, reduces, sizes_are_totals;
} osu_test;

static const osu_test tests[] = {
    {"latency", "pingpong", .one_pair = true},
    {"multi latency", .collective = "pingpong"},
    {"bandwidth", "stream", "one-way", 1, .one_pair = true},
    {"bi-directional bandwidth", "stream", "two-way", 2, .one_pair = true},
    {"multiple bandwidth / message rate", "stream", "one-way", .streams = 1},
    {"allreduce latency", "allreduce", .reduces = true},
    {"reduce latency", "reduce", .reduces = true},
    {"reduce_scatter latency", "reduce-scatter", .reduces = true, .sizes_are_totals = true},
    {"reduce_scatter_block latency", "reduce-scatter", .reduces = true, .sizes_are_totals = true},
    {"broadcast latency", .collective = "bcast"},
    {"allgather latency", .collective = "allgather"},
    {"allgatherv latency", .collective = "allgatherv"},
    {"all-to-all personalized exchange latency", .collective = "alltoall"},
    {"all-to-allv personalized exchange latency", .collective = "alltoallv"},
    {"gather latency", .collective = "gather"},
    {"scatter latency", .collective = "scatter"},
    {"barrier latency", .collective = "barrier"},
};

static const osu_test UNNAMED = {0};

typedef struct {
    fc_log log;
    const osu_test *test;
    double pairs;
    int columns;                  /* of the first row */
    bool has_title;               /* the next line of column names belongs to one */
    bool uses_nccl, is_on_device; /* from the lines above a table that has none */
} osu_log;

static bool recognise(const char *text)
{
    return strcasestr(text, TITLE_START) ||
           g_regex_match_simple(COLUMNS, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static const osu_test *test_of(const char *title)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        if (fc_name_equal(title, tests[i].title))
            return &tests[i];
    return NULL;
}

static bool is_barrier(const osu_test *test)
{
    return g_strcmp0(test->collective, "barrier") == 0;
}

static void begin(osu_log *self, const osu_test *test, const char *library, bool on_device)
{
    fc_log *log = &self->log;
    *self = (osu_log){*log, test, test->one_pair, .has_title = true};
    fc_log_begin(log, test->collective, "osu");
    fc_log_set(log, "algorithm", test->algorithm);
    fc_log_set(log, "library", fc_name_equal(library, "mpi") ? "mpi" : "nccl");
    fc_log_set(log, "buffers", on_device || !fc_name_equal(library, "mpi") ? "device" : "host");
    if (!test->reduces && test->collective && !is_barrier(test))
        fc_log_set(log, "datatype", "char");
    fc_log_set(log, "ranks", test->one_pair ? "2" : NULL);
    fc_log_set_ranks(log, log->listed.ranks);
    fc_rank_list_empty(&log->listed);
    log->curve->ranks_are_sure = test->one_pair;
    log->curve->assumes_one_pair = g_strcmp0(test->collective, "pingpong") == 0;
    log->curve->sizes_are_totals = test->sizes_are_totals;
}

static void read_title(osu_log *self, const char *title)
{
    g_auto(GStrv) parts = fc_log_match("^# OSU (MPI|[NR]CCL)(-\\w+)? +(.*?) +Test", title);
    self->log.curve = NULL;
    self->test = &UNNAMED;
    self->has_title = true;
    if (parts && test_of(parts[3])) {
        begin(self, test_of(parts[3]), parts[1], *parts[2]);
        return;
    }
    const char *end = strcasestr(title, " Test");
    fc_warn(self->log.diagnostics, self->log.at,
            "skipped '%.*s', a test that Fabricast does not simulate",
            end ? (int)MIN(end - title - 2, 80) : 3, title + 2);
}

/* The point-to-point tests of osu_xccl print no title, and people leave it out when they paste. */
static void read_columns_without_title(osu_log *self, const char *line)
{
    const osu_test *test = strstr(line, "Bandwidth") ? test_of("bandwidth")
                           : strstr(line, "Avg")     ? &UNNAMED
                                                     : test_of("latency");
    begin(self, test, self->uses_nccl ? "nccl" : "mpi", self->is_on_device);
    if (test->streams)
        fc_warn(self->log.diagnostics, self->log.at,
                "this table has no title, so its bandwidth is taken to be that of one direction");
}

/* With several datatypes, each has its table under the one title. */
static void read_datatype(osu_log *self, const char *name)
{
    fc_log *log = &self->log;
    if (log->curve->samples->len) {
        const fc_curve *last = log->curve;
        log->curve = fc_curve_add(log->curves, log->at);
        fc_value_unref(log->curve->metadata);
        log->curve->metadata = fc_value_ref(last->metadata);
        log->curve->hosts = g_strdupv(last->hosts);
        log->curve->ranks_are_sure = last->ranks_are_sure;
        log->curve->assumes_one_pair = last->assumes_one_pair;
        log->curve->sizes_are_totals = last->sizes_are_totals;
    }
    fc_log_set(log, "datatype", name);
}

static void read_remark(osu_log *self, const char *line)
{
    g_auto(GStrv) pairs = fc_log_match("pairs: *(\\d+) *\\] *\\[ *window size: *(\\d+)", line);
    g_auto(GStrv) datatype = fc_log_match("Datatype: MPI_(CHAR|INT|FLOAT)\\b", line);
    if (pairs) {
        self->pairs = g_ascii_strtod(pairs[1], NULL);
        fc_log_set_number(&self->log, "ranks", 2 * self->pairs);
        self->log.curve->ranks_are_sure = true;
        fc_log_set(&self->log, "window", pairs[2]);
    }
    if (datatype && !is_barrier(self->test))
        read_datatype(self, datatype[1]);
    if (strcasestr(line, "Buffer on "))
        fc_log_set(&self->log, "buffers", strcasestr(line, "on DEVICE") ? "device" : "host");
}

/* A row is a size and a figure, and perhaps more figures and a verdict. MB is 10^6 bytes. */
static void read_row(osu_log *self, const char *line)
{
    g_auto(fc_row) row = fc_row_read(line);
    int sizes = !is_barrier(self->test),
        verdict =
            row.count + 1 == row.word_count ? fc_name_index(row.words[row.count], "pass fail") : -1;
    if (row.count == 0)
        return;
    bool is_whole = row.count + (verdict >= 0) == row.word_count && row.count > sizes;
    if (self->columns == 0 && is_whole)
        self->columns = row.word_count;
    double bytes = sizes ? row.figures[0] : 0, figure = row.figures[sizes];
    if (!is_whole || row.word_count != self->columns || fc_log_cuts_row(&self->log, &row))
        fc_log_skip(&self->log, FC_BROKEN_ROW);
    else if (self->test->streams && self->pairs == 0)
        fc_log_skip(&self->log, "without a line above that gives the pairs and one window size");
    else if (verdict == 1)
        fc_log_skip(&self->log, "that failed OSU's validation");
    else
        fc_log_add(&self->log, bytes,
                   1e-6 * (self->test->streams ? self->test->streams * self->pairs * bytes / figure
                                               : figure));
}

/* Intel MPI lists the ranks' hosts when it is asked for debugging output. */
static void read_startup(fc_log *log, const char *line)
{
    g_auto(GStrv) rank = fc_log_match("^MPI startup\\(\\): +(\\d{1,8}) +\\d+ +(\\S+)", line);
    if (rank && g_str_equal(rank[1], "0"))
        fc_rank_list_empty(&log->listed);
    if (rank)
        fc_rank_list_add(&log->listed, (int)strtol(rank[1], NULL, 10), rank[2], 0);
}

/* A table whose title is lost ends the one before it, so what stands above it is kept apart. */
static void read_heading(osu_log *self, const char *line)
{
    if (g_regex_match_simple(COLUMNS, line, G_REGEX_RAW, 0) && !self->has_title)
        read_columns_without_title(self, line);
    else if (self->log.curve && (self->has_title || !strcasestr(line, "Buffer on ")))
        read_remark(self, line);
    self->uses_nccl |= strstr(line, "Using NCCL") || strstr(line, "Using RCCL");
    self->is_on_device |= strcasestr(line, "on DEVICE") != NULL;
    if (g_str_has_prefix(line, "# Size"))
        self->has_title = false;
    else if (self->test && strstr(line, "Datatype: ")) /* several share a title */
        self->has_title = true;
}

static void read_log(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    osu_log self = {.log = fc_log_open(diagnostics, path, text, curves)};
    for (char *line; (line = fc_log_line(&self.log));) {
        const char *title = strcasestr(line, TITLE_START);
        if (title)
            read_title(&self, title);
        else if (g_str_has_prefix(line, "MPI startup"))
            read_startup(&self.log, line);
        else if (*line == '#')
            read_heading(&self, line);
        else if (self.log.curve && g_ascii_isdigit(*line))
            read_row(&self, line);
    }
    fc_log_check_rows(&self.log);
    fc_log_close(&self.log);
}

const fc_log_format fc_log_osu = {"OSU micro-benchmarks", true, recognise, read_log};
