/* What the readers of benchmarks' printed output share: its lines without the launcher's marks, its
 * rows as figures, the hosts that it names, and the count of what was skipped. */
#pragma once

#include "validate/readers/curve.h"

typedef struct {
    fc_diagnostics *diagnostics;
    GPtrArray *curves;
    fc_position at;  /* of the current line */
    fc_curve *curve; /* NULL outside a test that can be read */
    char *cursor;
    GArray *skips;
    GHashTable *hosts;
    int ranks; /* that were named with their hosts */
} fc_log;

fc_log fc_log_open(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves);

/* Warns of what was skipped, once for each reason. */
void fc_log_close(fc_log *log);

/* The text without what launchers, terminals and CI systems add to lines. The caller frees it. */
char *fc_log_unmark(const char *text);

/* The next line that is not empty, or NULL. The title of any benchmark ends the curve. */
char *fc_log_line(fc_log *log);

/* The groups of the first match in any letter case, from 1, or NULL. */
GStrv fc_log_match(const char *pattern, const char *line);

/* Starts a curve of a collective, which may be NULL. */
void fc_log_begin(fc_log *log, const char *collective, const char *method);

/* A NULL `text` leaves the fact unknown. */
void fc_log_set(const fc_log *log, const char *key, const char *text);
void fc_log_set_number(const fc_log *log, const char *key, double number);

/* Notes the next rank's host. Rank 0 starts a new job. */
void fc_log_name_host(fc_log *log, int rank, const char *host);

/* Gives the curve the ranks and nodes that were named, if any. */
void fc_log_set_hosts(const fc_log *log);

/* `why` continues "skipped 3 rows", and is a literal: a log's own text may hold secrets. */
void fc_log_skip(fc_log *log, const char *why);

/* Adds a sample, or skips it when its size or time is none that can be compared with. */
void fc_log_add(fc_log *log, double bytes, double time_s);

enum { FC_MOST_FIGURES = 16 };

/* A line's words, and the numbers that it starts with. */
typedef struct {
    GStrv words;
    int word_count, count;
    double figures[FC_MOST_FIGURES];
} fc_row;

fc_row fc_row_read(const char *line);
void fc_row_clear(fc_row *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_row, fc_row_clear)

#define FC_BROKEN_ROW "cut short or mixed with other output"

/* Stands for a stream that is never waited for. */
#define FC_ENDLESS_WINDOW "512"
