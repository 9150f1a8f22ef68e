/* The results of `run`, as a table for people. */
#pragma once

#include "base/json.h"

void fc_results_write(GString *out, const json_t *document);

/* Appends a caveat when any of `rows` was slowed by heavy congestion. */
void fc_results_note_congestion(GString *out, const json_t *rows);

/* Says so where the prices are examples. */
void fc_results_note_prices(GString *out, const json_t *rows);
