/* Reads the output of perftest (ib_write_bw, ib_send_lat and the like). The units are those of
 * linux-rdma/perftest, src/perftest_parameters.c, where "MB" is 2^20 bytes. */
#include <string.h>

#include "validate/readers/lines.h"

typedef struct {
    fc_log log;
    bool is_bandwidth, is_two_way, is_read, is_known;
    bool is_on_device;
    bool has_rows;      /* since the last title or GPU buffer */
    int shift;          /* 1 where a column of service levels follows the size */
    int column;         /* of the figure; 0 until the names are read */
    double bytes_per_s; /* in a unit of bandwidth */
    double first_trip_s, last_bytes, last_time_s;
} perftest_log;

static bool recognise(const char *text)
{
    return strcasestr(text, "#bytes") && strcasestr(text, "#iterations");
}

/* A run announces its GPU buffer just before or just after its title. */
static void start_run(perftest_log *self)
{
    self->is_on_device &= !self->has_rows;
    self->has_rows = false;
}

static void read_buffer(perftest_log *self)
{
    start_run(self);
    self->is_on_device = true;
}

static void read_title(perftest_log *self, const char *line)
{
    start_run(self);
    self->is_two_way = strcasestr(line, "Bidirectional");
    self->is_read = strcasestr(line, "Read");
    self->is_known = !strcasestr(line, "Atomic") && !strcasestr(line, "Multicast");
    if (!self->is_known)
        fc_warn(self->log.diagnostics, self->log.at,
                "skipped a test of atomics or multicast, which Fabricast does not simulate");
}

static void begin(perftest_log *self)
{
    fc_log *log = &self->log;
    fc_log_begin(log, self->is_bandwidth ? "stream" : "pingpong", NULL);
    fc_log_set(log, "ranks", "2");
    fc_log_set(log, "library", "mpi");
    fc_log_set(log, "buffers", self->is_on_device ? "device" : "host");
    log->curve->ranks_are_sure = true;
    if (self->is_bandwidth) {
        fc_log_set(log, "algorithm", self->is_two_way ? "two-way" : "one-way");
        fc_log_set(log, "window", FC_ENDLESS_WINDOW);
    }
    log->curve->below_mpi = true;
    self->first_trip_s = 0;
    if (self->is_read && !self->is_bandwidth)
        fc_warn(log->diagnostics, log->at,
                "a read is a round trip, so half of the first size's time is taken off each "
                "for the request");
}

static void read_columns(perftest_log *self, const char *line)
{
    bool is_bandwidth = strcasestr(line, "BW average");
    if (self->has_rows && is_bandwidth != self->is_bandwidth) /* another test, without its title */
        read_title(self, "");
    self->is_bandwidth = is_bandwidth;
    self->bytes_per_s = strcasestr(line, "Gb/sec") ? 1e9 / 8 : 1 << 20;
    self->shift = strcasestr(line, "#sl") != NULL;
    /* The typical time is the median. A run of a given duration has only the mean. */
    self->column = self->shift + (self->is_bandwidth ? 3 : strcasestr(line, "t_typical") ? 4 : 2);
    if (self->is_known)
        begin(self);
}

/* A server and its client may both print a row. */
static void add(perftest_log *self, double bytes, double time_s)
{
    if (self->last_bytes != bytes || self->last_time_s != time_s)
        fc_log_add(&self->log, bytes, time_s);
    self->last_bytes = bytes;
    self->last_time_s = time_s;
}

/* The bandwidth has two decimals and the message rate six. Whichever has more digits is used. */
static void read_row(perftest_log *self, const char *line)
{
    g_auto(fc_row) row = fc_row_read(line);
    double bytes = row.figures[0], figure = row.figures[self->column],
           rate_Mpps = row.figures[4 + self->shift];
    if (row.count == 0)
        return;
    self->has_rows = true;
    if (row.count <= self->column || row.count < row.word_count ||
        fc_log_cuts_row(&self->log, &row)) {
        fc_log_skip(&self->log, FC_BROKEN_ROW);
    } else if (self->is_bandwidth) {
        double time_s =
            rate_Mpps * 1e4 > figure ? 1e-6 / rate_Mpps : bytes / (figure * self->bytes_per_s);
        add(self, bytes, self->is_two_way ? 2 * time_s : time_s);
    } else {
        self->first_trip_s = self->first_trip_s > 0 ? self->first_trip_s : figure / 1e6;
        add(self, bytes, figure / 1e6 - (self->is_read ? self->first_trip_s / 2 : 0));
    }
}

static void read_log(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    perftest_log self = {.log = fc_log_open(diagnostics, path, text, curves), .is_known = true};
    for (char *line; (line = fc_log_line(&self.log));)
        if (strcasestr(line, "BW Test") || strcasestr(line, "Latency Test"))
            read_title(&self, line);
        else if (strstr(line, "GPU buffer"))
            read_buffer(&self);
        else if (strcasestr(line, "#iterations"))
            read_columns(&self, line);
        else if (self.log.curve && g_ascii_isdigit(*line))
            read_row(&self, line);
    if (!self.has_rows)
        fc_log_check_rows(&self.log);
    fc_log_close(&self.log);
}

const fc_log_format fc_log_perftest = {"perftest", true, recognise, read_log};
