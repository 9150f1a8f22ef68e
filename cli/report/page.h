/* Writes results as one HTML page that needs nothing else. Its parts are the files in page/. */
#pragma once

#include "base/json.h"

typedef enum { FC_PAGE_VALIDATION, FC_PAGE_STUDY, FC_PAGE_LESSON } fc_page;

GString *fc_page_write(fc_page page_kind, const json_t *data);
