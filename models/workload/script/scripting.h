/* The state of a script: script.c runs its ranks, and verbs.c has the functions that they call. */
#pragma once

#include "base/sandbox.h"
#include "models/workload/script/script.h"

typedef struct {
    lua_State *thread;
    int64_t allowance; /* the Lua instructions that it may still run */
    GArray *tasks;     /* of the function that it called last; sendrecv, for example, has three */
    guint next_task;   /* the index of the first of those that the runtime has not taken */
    int calls;         /* how many functions it has called, for max_calls */
    uint32_t last_request; /* a request is the `id` of a send, receive or collective, from 1 */
    bool returns_request;  /* the function is not blocking, so it returns `last_request` */
    bool has_ended;
    struct fc_split *split; /* the split that it has called and not yet returned from, or NULL */
    int position;           /* its position in the group that is split */
} fc_script_rank;

typedef struct {
    fc_source source;
    fc_sandbox *sandbox;
    fc_script_rank *ranks;
    int rank_count, most_calls, ended;
    int rank;                 /* the rank whose coroutine is running */
    fc_task_details *details; /* of the task that the runtime is asking for */
    GArray *blocks;           /* the list of sizes of the latest uneven collective */
    fc_value *workload;       /* these two open it again, for a preview */
    uint64_t seed;
    fc_value *params, *algorithm;
    GHashTable *params_read;
    GHashTable *splits;      /* the set of those under way, which it owns */
    GHashTable *open_splits; /* by the communicator, those that some members have yet to enter */
    guint contexts; /* one for each split so far; its groups share it, since they are disjoint */
} fc_script;

void fc_script_add_verbs(fc_script *self);

/* Pushes the group that a rank's split has given it, or nil. */
void fc_script_finish_split(fc_script *self, fc_script_rank *rank);
