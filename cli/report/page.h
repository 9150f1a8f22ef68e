/* Writes results as one HTML page that needs nothing else. Its parts are the files in page/. */
#pragma once

#include "base/json.h"

/* The scripts that draw a page from its data. */
extern const char fc_page_validation[];

GString *fc_page_write(const char *script, const json_t *data);
