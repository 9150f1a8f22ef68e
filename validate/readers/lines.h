/* What the readers of benchmarks' printed output share: going through its lines, splitting rows
 * into numbers, collecting the hosts that it names, and counting the rows that were skipped. */
#pragma once

#include "validate/readers/curve.h"
#include "validate/readers/rank_list.h"

typedef struct {
    fc_diagnostics *diagnostics;
    GPtrArray *curves;
    fc_position at;  /* of the current line */
    fc_curve *curve; /* NULL outside a test that can be read */
    char *cursor;
    GArray *skips;
    fc_rank_list listed;
    int decimals; /* of the last figure in the row before */
} fc_log;

fc_log fc_log_open(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves);

/* Warns of what was skipped, once for each reason. */
void fc_log_close(fc_log *log);

/* The text without what launchers, terminals and CI systems add to lines, and with the # marks that
 * a web page has taken from its remarks. The caller frees it. */
char *fc_log_unmark(const char *text);

/* The next line that is not empty, or NULL. The title of any benchmark ends the curve, and so do
 * the names of perftest's and nccl-tests' columns. */
char *fc_log_line(fc_log *log);

/* Matches a regular expression in any letter case. Item i of the result is capture group i. NULL if
 * there is no match. */
GStrv fc_log_match(const char *pattern, const char *line);

/* Starts a curve of a collective, which may be NULL. */
void fc_log_begin(fc_log *log, const char *collective, const char *method);

/* Sets a key of the current curve's metadata, unless `text` is NULL. */
void fc_log_set(const fc_log *log, const char *key, const char *text);
void fc_log_set_number(const fc_log *log, const char *key, double number);

/* Gives the curve this many ranks, and the nodes and hosts that the rank list shows, if there is
 * one. */
void fc_log_set_ranks(const fc_log *log, int ranks);

/* Call it where a test ends. If the test has no rows, not even skipped ones, it has failed. */
void fc_log_check_rows(const fc_log *log);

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

/* Whether the text ends within this row's last figure, which then has lost its decimals. */
bool fc_log_cuts_row(fc_log *log, const fc_row *row);

#define FC_NO_ROWS "ended before its first row"
#define FC_BROKEN_ROW "cut short or mixed with other output"

/* The `window` that approximates a stream whose sender never waits. */
#define FC_ENDLESS_WINDOW "512"
