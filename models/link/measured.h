/* Keeps the measured costs of a link when its wire is changed.
 *
 * A link's size ranges hold what was measured, which is the cost of the wire plus that of the
 * software. Another wire changes the first part and leaves the second. docs/calibration.md has the
 * rules. */
#pragma once

#include "models/link/link.h"

/* Gives a link another bandwidth and latency, and moves its ranges with them. */
void fc_link_change_wire(fc_link *link, double bandwidth_Bps, double latency_s);

/* The two subtrees of a platform that describe one link. Either may be NULL. */
typedef struct {
    fc_value *link, *transport;
} fc_link_trees;

/* `after` is the result of merging the overrides `given` into the link `before`. Rewrites it so
 * that it keeps the software costs that were measured on `before`, on top of its new wire. Invalid
 * input is left as it is, for the platform's loader to refuse. */
void fc_link_keep_measured(fc_diagnostics *diagnostics, fc_link_trees before, fc_link_trees given,
                           fc_link_trees *after);

/* A rate that reaches this share of a wire's is taken to have been limited by that wire. */
#define FC_FILLS_WIRE 0.8
