/* What the readers of benchmarks' printed output share: going through its lines, splitting rows
 * into numbers, collecting the hosts that it names, and counting the rows that were skipped. */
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
    int ranks; /* how many the log has listed with their hosts */
} fc_log;

fc_log fc_log_open(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves);

/* Warns of what was skipped, once for each reason. */
void fc_log_close(fc_log *log);

/* The text without what launchers, terminals and CI systems add to lines. The caller frees it. */
char *fc_log_unmark(const char *text);

/* The next line that is not empty, or NULL. The title of any benchmark ends the curve. */
char *fc_log_line(fc_log *log);

/* Matches a regular expression in any letter case. Item i of the result is capture group i. NULL if
 * there is no match. */
GStrv fc_log_match(const char *pattern, const char *line);

/* Starts a curve of a collective, which may be NULL. */
void fc_log_begin(fc_log *log, const char *collective, const char *method);

/* Sets a key of the current curve's metadata, unless `text` is NULL. */
void fc_log_set(const fc_log *log, const char *key, const char *text);
void fc_log_set_number(const fc_log *log, const char *key, double number);

/* Notes the next rank's host. Rank 0 starts a new list. */
void fc_log_name_host(fc_log *log, int rank, const char *host);

/* Gives the curve the ranks and nodes that were named, if any. */
void fc_log_set_hosts(const fc_log *log);

/* `why` continues "skipped 3 rows", and is a literal: a log's own text may hold secrets. */
void fc_log_skip(fc_log *log, const char *why);

/* Adds a sample, or counts the row as skipped if its size or time is unusable. */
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

/* The `window` that approximates a stream whose sender never waits. */
#define FC_ENDLESS_WINDOW "512"
