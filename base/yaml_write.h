/* Turns a tree of values into YAML. */
#pragma once

#include "base/value.h"

/* The tree has no FC_BASE_KEY. */
GString *fc_yaml_write(const fc_value *tree);
