/* A division of a job's workers into groups. Groups that lie on their nodes in the same way have
 * one shape, and share the plans of their calls. */
#pragma once

#include "models/platform/placement.h"

typedef struct {
    const int *members;
    int size, shape;
} fc_group;

typedef struct {
    int number; /* in its routine */
    int count, largest;
    fc_group *groups;
    int *group_of, *position_of; /* of each worker; -1 for one in no group */
    int *members;
    GPtrArray *shapes; /* the placement of the first group of each */
} fc_grouping;

fc_grouping *fc_grouping_new(const fc_location *locations, const int *colours, int workers);
void fc_grouping_free(void *grouping);
