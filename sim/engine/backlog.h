/* A backlog holds unmatched requests in the order of their arrival. It is indexed by tag, so that a
 * match among many is found without a search. A NULL backlog is an empty one. */
#pragma once

#include "sim/engine/matching.h"

typedef struct fc_backlog fc_backlog;

void fc_backlog_add(fc_backlog **backlog, fc_request *request);

/* The earliest request that matches `op`, or NULL. */
fc_request *fc_backlog_find(const fc_backlog *backlog, const fc_op *op);

void fc_backlog_remove(fc_backlog *backlog, const fc_request *request);

/* Appends its requests to `all`, oldest first. */
void fc_backlog_list(const fc_backlog *backlog, GPtrArray *all);

void fc_backlog_free(fc_backlog *backlog);
