/* A long call, condensed to one flow on each of its connections. docs/performance.md has the
 * method.
 *
 * The call is rehearsed once, alone and message by message. What its flows do not account for
 * becomes a pause before them. Alone on its links, a condensed call therefore takes the rehearsed
 * time, and it takes longer as its flows meet other traffic. */
#pragma once

#include "models/collective/plan.h"
#include "models/setting.h"

typedef struct {
    double messages, network_bytes;
} fc_tally;

/* What a call sends, by a dry run. */
fc_tally fc_plan_tally(const fc_plan *plan);

typedef struct {
    double pause_s; /* from when the last rank enters until the flows start */
    GArray *flows;  /* their sends, as fc_op between the call's ranks */
    double least_s; /* that they take: the time of those that are left out, inside the nodes */
    fc_causes pause_causes, least_causes;
} fc_condensed;

/* NULL where that would save little. A call inside one node keeps flows only if it `overlaps` with
 * others. */
fc_condensed *fc_condensed_new(fc_reader *reader, const fc_setting *setting, fc_plan *plan,
                               const fc_placement *placement, bool overlaps);
void fc_condensed_free(fc_condensed *condensed);

/* Adds the sends and receives of flows. */
void fc_flows_issue(const GArray *flows, fc_ops *ready);
