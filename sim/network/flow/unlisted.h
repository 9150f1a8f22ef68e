/* The loads of links whose flows sharing.c does not list.
 *
 * A joined flow puts a small part of its bytes on each of dozens of cables, which seldom fill. A
 * link that has room for the limits of all its flows slows none of them, so their sum is all that
 * must be known of it. A link's flows are either all listed or all unlisted. */
#pragma once

#include "sim/network/flow/sharing.h"

typedef struct {
    double load; /* the sum of its flows' limits, multiplied by their units */
    float capacity;
    uint32_t flows : 31, is_listed : 1;
} fc_unlisted_link;

typedef struct {
    const fc_solver_setup *setup;
    fc_unlisted_link *links;
    GPtrArray *flows; /* of fc_share; each has its index as the place of its first unlisted link */
} fc_unlisted;

fc_unlisted *fc_unlisted_new(const fc_solver_setup *setup);
void fc_unlisted_free(fc_unlisted *self);

/* Adds a flow to its unlisted links, unless one is listed or has no room. Returns whether it did.
 */
bool fc_unlisted_add(fc_unlisted *self, fc_share *flow);
void fc_unlisted_remove(fc_unlisted *self, fc_share *flow);

/* Whether a link that the flow is to be listed on has unlisted flows. */
bool fc_unlisted_meets(const fc_unlisted *self, const fc_share *flow);
