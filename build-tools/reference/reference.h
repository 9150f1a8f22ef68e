/* Generates the JSON Schemas and docs/keys.md from the key tables. `make reference` writes them
 * into the source tree, and tests/schemas.c fails when they are stale. */
#pragma once

#include "base/keys.h"

/* Each returns the text of a file, which the caller frees. */
char *fc_reference_platform_schema(void);
char *fc_reference_scenario_schema(void);
char *fc_reference_page(void);

static const struct {
    const char *path;
    char *(*generate)(void);
} fc_reference_files[] = {{"schemas/platform.schema.json", fc_reference_platform_schema},
                          {"schemas/scenario.schema.json", fc_reference_scenario_schema},
                          {"docs/keys.md", fc_reference_page}};
