/* The search for a transformer's fastest layouts. docs/transformers.md has its rules. */
#pragma once

#include "models/runtime/environment.h"

enum { FC_MOST_LAYOUTS = 1000 };

/* Appends to `found` a copy of the workload for each of the `layouts` layouts that fit in memory
 * and that a formula expects to be fastest. */
void fc_layouts_search(fc_diagnostics *diagnostics, const fc_value *workload,
                       const fc_environment *environment, GPtrArray *found);

/* Whether a workload trains a transformer, and gives neither a degree of parallelism nor `layouts`.
 */
bool fc_layout_is_open(const fc_value *workload);
