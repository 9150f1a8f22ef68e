/* Reads the rows of a CSV file, as typed or as a spreadsheet saves it. */
#pragma once

#include "validate/readers/curve.h"

/* The lists are of space-separated names. */
typedef struct {
    const char *header_columns;  /* the header is the first line that has one of these columns */
    const char *columns;         /* all that are known */
    const char *whole, *decimal; /* the columns of integers, and of other numbers */
    const char *const (*aliases)[2]; /* {another name, the column}, and then {NULL} */
    /* Each gets a mapping from column names to cells, without the empty cells. */
    void (*check_header)(fc_diagnostics *diagnostics, const fc_value *header);
    void (*read_row)(fc_diagnostics *diagnostics, const fc_value *row, GPtrArray *curves,
                     guint first_curve);
} fc_sheet_format;

bool fc_sheet_recognise(const fc_sheet_format *format, const char *text);
void fc_sheet_read(const fc_sheet_format *format, fc_diagnostics *diagnostics, const char *path,
                   const char *text, GPtrArray *curves);
