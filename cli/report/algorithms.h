/* The registry of algorithms, as JSON and as the reference page. */
#pragma once

#include "base/json.h"

json_t *fc_algorithms_list(void);

/* Writes docs/algorithms.md from that list. */
void fc_algorithms_write_page(GString *out, const json_t *rows);
