/* Turns YAML into a tree of values, within the limits on size, depth and aliases. */
#pragma once

#include "base/diagnostics.h"

fc_value *fc_yaml_load(fc_diagnostics *diagnostics, const char *path);

/* The value of a flag, which is YAML too: `--set network.link={preset: edr, mtu: 2048}`. */
fc_value *fc_yaml_parse(fc_diagnostics *diagnostics, const char *text, const char *flag);

/* The same with lines and columns, as if it were a file of that name in the current folder. */
fc_value *fc_yaml_parse_as_file(fc_diagnostics *diagnostics, const char *text, const char *name);
