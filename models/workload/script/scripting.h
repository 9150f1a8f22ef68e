/* The state of a script: script.c runs its ranks, and verbs.c has the functions that they call. */
#pragma once

#include "base/sandbox.h"
#include "models/workload/script/script.h"

typedef struct {
    lua_State *thread;
    int64_t allowance;
    GArray *tasks; /* that its last call stands for */
    guint given;
    int calls;
    uint32_t requests;
    bool gives_request, has_ended;
    struct fc_split *split; /* that it is in */
    int position;           /* in the group that is split */
} fc_script_rank;

typedef struct {
    fc_source source;
    fc_sandbox *sandbox;
    fc_script_rank *ranks;
    int rank_count, most_calls, ended;
    int rank;                 /* that is running */
    fc_task_details *details; /* of the task that it is asked for */
    GArray *blocks;
    fc_value *params, *algorithm;
    GHashTable *params_read;
    GHashTable *splits;      /* the set of those under way, which it owns */
    GHashTable *open_splits; /* by the communicator, those that some members have yet to enter */
    guint contexts;
} fc_script;

void fc_script_add_verbs(fc_script *self);

/* Pushes the group that a rank's split has given it, or nil. */
void fc_script_finish_split(fc_script *self, fc_script_rank *rank);
