/* Finds groups of hosts whose pairs are fast within a group and slow across. */
#pragma once

#include "validate/diagnose/peers.h"

/* Each host's group, numbered from 0, or -1 for a host that is in none. NULL unless the runs are of
 * pairs and show two groups or more. The caller frees it. */
int *fc_groups_find(const fc_run_kind *kind, int hosts);
