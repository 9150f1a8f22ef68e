/* Reads Netgauge's patterns one_one, one_one_mpi_bidirect and loggp, as printed and as written to
 * its result files (spcl/netgauge, ptrn_one_one.cpp and ptrn_loggp.c). Times are in microseconds.
 */
#include <math.h>
#include <string.h>

#include "validate/readers/lines.h"

#define LOGGP_COLUMNS "PRTT(1,0,s)"
#define RAW_COLUMNS "#size\trtt"

enum { PINGPONG, GAP, SEND_OVERHEAD, RECEIVE_OVERHEAD, EXCHANGE, QUANTITY_COUNT };

typedef struct {
    fc_log log;
    fc_curve *curves[QUANTITY_COUNT];
    double ranks;
    bool below_mpi, is_known, exchanges, in_loggp_table;
    double tested_bytes;
} netgauge_log;

static bool recognise(const char *text)
{
    return strcasestr(text, "Netgauge v") || strstr(text, LOGGP_COLUMNS) ||
           g_str_has_prefix(text, RAW_COLUMNS);
}

static void add(netgauge_log *self, int quantity, double bytes, double time_us)
{
    static const char *const names[] = {"pingpong", "stream", "send-overhead", "receive-overhead",
                                        "stream"};
    fc_log *log = &self->log;
    log->curve = self->curves[quantity];
    if (!log->curve) {
        fc_log_begin(log, names[quantity], NULL);
        fc_log_set_number(log, "ranks", self->ranks);
        fc_log_set(log, "library", "mpi");
        fc_log_set(log, "buffers", "host");
        fc_log_set(log, "algorithm",
                   quantity == GAP        ? "one-way"
                   : quantity == EXCHANGE ? "two-way"
                                          : NULL);
        fc_log_set(log, "window",
                   quantity == GAP        ? FC_ENDLESS_WINDOW
                   : quantity == EXCHANGE ? "1"
                                          : NULL);
        log->curve->below_mpi = self->below_mpi;
        self->curves[quantity] = log->curve;
    }
    fc_log_add(log, bytes, time_us / 1e6);
}

static void read_banner(netgauge_log *self, const char *line)
{
    g_auto(GStrv) ranks = fc_log_match("(?|P=(\\d{1,8})|(\\d{1,8}) processes)", line);
    g_auto(GStrv) mode = fc_log_match("(?: -m|mode) +(\\w{1,20})", line);
    g_auto(GStrv) pattern = fc_log_match(" -x +(\\w{1,30})", line);
    const char *name = pattern ? pattern[1] : "one_one";
    *self = (netgauge_log){.log = self->log,
                           .ranks = ranks ? g_ascii_strtod(ranks[1], NULL) : 2,
                           .below_mpi = mode && g_ascii_strcasecmp(mode[1], "mpi") != 0,
                           .exchanges = !strcmp(name, "one_one_mpi_bidirect")};
    self->is_known = self->exchanges || !strcmp(name, "one_one") || !strcmp(name, "loggp");
    if (!self->is_known)
        fc_warn(self->log.diagnostics, self->log.at,
                "skipped %s, a pattern that Fabricast does not simulate", name);
    else if (self->below_mpi)
        fc_warn(self->log.diagnostics, self->log.at,
                "this ran over Netgauge's own transport '%s', and not over MPI", mode[1]);
}

/* The printed time is the minimum, but the bandwidth is computed from the median, which is wanted.
 * Below 1 Mbit/s the bandwidth has too few digits, so the time is used. */
static void read_printed_trip(netgauge_log *self, const char *line)
{
    g_auto(GStrv) row =
        fc_log_match("^(\\d+) bytes\\s+-> ([\\d.]+) us\\s+== ([\\d.]+) Mbit/s$", line);
    if (!row) {
        fc_log_skip(&self->log, FC_BROKEN_ROW);
        return;
    }
    double bytes = g_ascii_strtod(row[1], NULL), Mbps = g_ascii_strtod(row[3], NULL);
    add(self, self->exchanges ? EXCHANGE : PINGPONG, bytes,
        Mbps >= 1 ? 8 * bytes / Mbps : g_ascii_strtod(row[2], NULL));
}

/* "size - four blocking times (spread) - least, mean and median one-way time ..." */
static void read_written_trip(netgauge_log *self, const char *line)
{
    g_auto(GStrv) row = fc_log_match("^(\\d+) - [^-]+ - [\\d.]+ [\\d.]+ ([\\d.]+) [^-]+ - ", line);
    if (row)
        add(self, self->exchanges ? EXCHANGE : PINGPONG, g_ascii_strtod(row[1], NULL),
            g_ascii_strtod(row[2], NULL));
}

/* L is half the round trip of the first size. g and G are a fit to the sizes so far, so they are
 * evaluated at this line's size.
 * After a change of protocol the line comes twice. */
static void read_printed_parameters(netgauge_log *self, const char *line)
{
    g_auto(GStrv) row =
        fc_log_match("^L=(\\S+) +s=(\\d+) +o_s=(\\S+) +o_r=(\\S+) +g=(\\S+) +G=(\\S+) ", line);
    double figures[7] = {0};
    for (int i = 1; row && row[i]; i++)
        figures[i] = g_ascii_strtod(row[i], NULL);
    double bytes = figures[2], gap_us = figures[5] + bytes * figures[6];
    if (!row)
        fc_log_skip(&self->log, FC_BROKEN_ROW);
    if (!row || bytes == self->tested_bytes)
        return;
    if (!self->curves[PINGPONG])
        add(self, PINGPONG, 1, figures[1]);
    if (!isnan(gap_us))
        add(self, GAP, bytes, figures[6] < 0 ? -1 : gap_us);
    add(self, SEND_OVERHEAD, bytes, figures[3]);
    add(self, RECEIVE_OVERHEAD, bytes, figures[4]);
    self->tested_bytes = bytes;
}

/* "size n PRTT(1) PRTT(n) PRTT(n, delayed) L o_s o_r ..."; a round trip has n messages out. */
static void read_written_parameters(netgauge_log *self, const char *line)
{
    g_auto(fc_row) row = fc_row_read(line);
    const double *figures = row.figures;
    if (row.count < 6 || row.word_count < 11)
        fc_log_skip(&self->log, FC_BROKEN_ROW);
    if (row.count < 6 || row.word_count < 11 || figures[0] == self->tested_bytes)
        return;
    add(self, PINGPONG, figures[0], figures[2] / 2);
    add(self, GAP, figures[0], (figures[3] - figures[2]) / (figures[1] - 1));
    add(self, SEND_OVERHEAD, figures[0], g_ascii_strtod(row.words[6], NULL));
    add(self, RECEIVE_OVERHEAD, figures[0], g_ascii_strtod(row.words[7], NULL));
    self->tested_bytes = figures[0];
}

static void read_line(netgauge_log *self, const char *line)
{
    if (strcasestr(line, "Netgauge v"))
        read_banner(self, line);
    else if (strstr(line, LOGGP_COLUMNS))
        self->in_loggp_table = true;
    else if (self->is_known && g_str_has_prefix(line, "L="))
        read_printed_parameters(self, line);
    else if (!self->is_known || !g_ascii_isdigit(*line))
        return;
    else if (self->in_loggp_table)
        read_written_parameters(self, line);
    else if (strstr(line, " bytes"))
        read_printed_trip(self, line);
    else
        read_written_trip(self, line);
}

static void read_log(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    bool is_raw = g_str_has_prefix(text, RAW_COLUMNS);
    netgauge_log self = {
        .log = fc_log_open(diagnostics, path, text, curves), .ranks = 2, .is_known = !is_raw};
    if (is_raw)
        fc_warn(diagnostics, self.log.at,
                "these raw samples do not say whether 'rtt' is a round trip or one way; "
                "give what Netgauge printed");
    for (char *line; (line = fc_log_line(&self.log));)
        read_line(&self, line);
    fc_log_close(&self.log);
}

const fc_log_format fc_log_netgauge = {"Netgauge", true, recognise, read_log};
