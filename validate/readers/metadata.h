/* A log's metadata says what was run. The log gives some of it, and the user the rest. */
#pragma once

#include "base/keys.h"
#include "validate/readers/curve.h"

extern const fc_key_table fc_metadata_keys;

/* Lays the user's metadata over a curve's own, except for its collective, nodes and ranks. */
void fc_metadata_add(fc_diagnostics *diagnostics, fc_curve *curve, const fc_value *metadata);

/* Deals with a collective, nodes or ranks in `metadata` that none of the curves from `first` on
 * needed, and that differs from their own. If it `corrects`, the nodes and ranks replace theirs
 * where they can. Otherwise it draws a warning. */
void fc_metadata_settle(fc_diagnostics *diagnostics, const GPtrArray *curves, guint first,
                        const fc_value *metadata, bool corrects);

/* The two hosts in a name such as "osu_bw_node01_node02.log", or NULL. The caller frees them. */
GStrv fc_hosts_in_file_name(const char *path);
