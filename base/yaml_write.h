/* Turns a tree of values into YAML. */
#pragma once

#include "base/value.h"

/* The tree must have no FC_BASE_KEY. */
GString *fc_yaml_write(const fc_value *tree);

/* The same, but with quotes around the values of the space-separated `keys`. That keeps other YAML
 * readers from taking a name such as 007 or "no" for a number or a boolean. */
GString *fc_yaml_write_quoting(const fc_value *tree, const char *keys);
