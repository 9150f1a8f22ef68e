/* A division of a job's workers into groups, as MPI_Comm_split makes it. */
#pragma once

#include "models/runtime/collective/communicator.h"

typedef struct {
    const int *members; /* workers, by their numbers in the job */
    int size;
    fc_communicator *communicator; /* the same, as the program's ranks */
} fc_group;

typedef struct {
    int number; /* in its routine */
    int count, largest;
    fc_group *groups;
    int *group_of, *position_of; /* of each worker; -1 for one in no group */
    int *members;                /* of all the groups, one after another */
} fc_grouping;

/* Each worker has a rank in the program, and a colour: the number of its group, or -1 for none. */
fc_grouping *fc_grouping_new(const int *ranks, const int *colours, int workers);
void fc_grouping_free(void *grouping);
