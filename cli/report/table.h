/* Writes an array of JSON objects as a table for people or as CSV. */
#pragma once

#include "base/rows.h"

/* Leaves out the columns that no row has. */
void fc_table_write(GString *out, const json_t *rows, const fc_column *columns, size_t count);

/* A value as a table shows it. The caller frees it. */
char *fc_table_cell(const json_t *value, fc_show show);

/* The same for a row's cell in a column. */
char *fc_table_cell_in(const json_t *row, const fc_column *column);

/* Copies of the results, with one for each job where a result has several. */
json_t *fc_rows_of_jobs(const json_t *results);

/* Has a column for every key; those of a nested object get their own, and arrays are joined. */
void fc_csv_write(GString *out, const json_t *results);

/* Appends text with anything that would steer a terminal made visible. */
void fc_append_printable(GString *out, const char *text);

/* The same, broken into lines. */
void fc_append_paragraph(GString *out, const char *text);
void fc_append_sentences(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
