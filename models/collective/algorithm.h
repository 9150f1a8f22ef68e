/* What an algorithm is: a function that says what a rank sends and receives in each step.
 * A step starts when the rank's previous one has finished its sends, receives and reductions.
 *
 * A collective works on one array, which every rank numbers alike: the vector, or the ranks' blocks
 * in order. Messages name the part that they carry. */
#pragma once

#include "models/collective/collective.h"
#include "models/collective/layout.h"

typedef struct fc_algorithm fc_algorithm;

enum { FC_MOST_PHASES = 5, FC_LARGEST_RADIX = 32, FC_MOST_CHANNELS = 64 };
#define FC_ALL_AT_ONCE INT_MAX

/* An algorithm with its parameters. */
typedef struct fc_method {
    const fc_algorithm *algorithm;
    uint64_t segment_bytes; /* 0 when the data goes whole */
    int radix;
    int window;           /* the peers, or messages, that are served at a time */
    int channels, slices; /* NCCL's */
    bool relayed;         /* a sender uses the NIC on its receiver's rail */
    struct fc_method *parts[FC_MOST_PHASES];
} fc_method;

typedef struct {
    const fc_method *method;
    const fc_layout *layout; /* for an algorithm that is `by_node` */
    int ranks, root;
    int lane;       /* which of the rank's independent sequences of steps is meant */
    uint64_t count; /* the elements of the array; for all-to-all, of one rank's P blocks */
    uint64_t element_bytes;
    /* Where uneven blocks start, in units of `unit` elements, and then where the last ends. */
    const uint64_t *starts;
    uint64_t unit;
} fc_call;

/* Bytes of the array. */
typedef struct {
    uint64_t offset, bytes;
} fc_span;

typedef enum {
    FC_SEND,
    FC_RECV,
    FC_RECV_AND_REDUCE,
    FC_RECV_TO_PASS_ON, /* reduced into what the rank sends, but not into its own result */
} fc_action;

typedef struct {
    uint64_t bytes;
    int peer;
    uint8_t action;
    uint8_t channel, tag; /* as in fc_op */
} fc_message;

typedef struct {
    fc_span span;
    int message;
} fc_piece;

typedef struct {
    fc_message *messages;
    int count, capacity;
    uint8_t channel, tag, nic; /* for the messages that are added next */
    int64_t next;              /* the step that follows; an algorithm may jump */
    int64_t alike;             /* how many of the following steps differ only in their blocks */
    GArray *pieces;            /* of fc_piece; NULL unless someone asks what the messages carry */
} fc_step;

/* Fills `out` for one step of one rank, or returns false when the rank has finished; what it has
 * added then is ignored. Switches that take part are ranks too, numbered after the real ones. */
typedef bool fc_step_function(const fc_call *call, int rank, int64_t step, fc_step *out);

/* The ranks among which one phase of a composed algorithm runs; layout.h describes them. */
typedef enum { FC_AMONG_ALL = 1, FC_IN_TEAM, FC_IN_NODE, FC_IN_ROOT_NODE, FC_ON_RAIL } fc_level;

/* The most ranks that run a phase together. */
static inline int fc_level_size(const fc_layout *layout, fc_level level, int ranks)
{
    return level == FC_AMONG_ALL ? ranks
           : level == FC_ON_RAIL ? layout->nodes
           : level == FC_IN_TEAM ? fc_divide_up(layout->most, layout->width)
                                 : layout->width;
}

typedef struct {
    fc_level level;
    fc_collective_id collective;
    const char *algorithm; /* NULL for the library's choice */
} fc_phase;

enum { FC_USES_SEGMENT = 1, FC_USES_RADIX = 2, FC_USES_WINDOW = 4 };

/* Formulas are those of base/formula.h, over the terms of fc_plan_define. A cost takes every
 * message to wait for its receive, on a link with only latency and bandwidth. */
struct fc_algorithm {
    fc_collective_id collective;
    const char *name, *aliases;
    int openmpi_number;
    const char *summary;
    const char *idea;  /* two sentences for a student: how it works, and what that is good for */
    const char *needs; /* its precondition; NULL when it runs anywhere */
    const char *cost, *exact; /* and when that is exact; NULL for never */
    int uses;                 /* its parameters */
    fc_method usual;          /* and their defaults */
    fc_step_function *step;
    /* Of one in Lua: the line that posts a message of a step, counted from 1. */
    int (*line_of)(const fc_call *call, int rank, int step, int message);
    fc_phase phases[FC_MOST_PHASES + 1]; /* for fc_composed_step */
    bool by_node, leaders_only;
    bool in_network, in_nvswitch; /* these switches take part */
    bool rotates;     /* its channels are copies of one another, as folding.c describes */
    const char *nccl; /* its name in NCCL's rules, if it is one of NCCL's */
    int lanes;        /* on each of NCCL's channels and slices; 0 counts as 1 */
};

fc_step_function fc_composed_step;

/* Runs one step of the call's algorithm into an emptied `out`. */
static inline bool fc_call_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    out->count = out->channel = out->tag = out->nic = 0;
    out->next = step + 1;
    out->alike = 0;
    if (out->pieces)
        g_array_set_size(out->pieces, 0);
    return call->method->algorithm->step(call, rank, step, out);
}

/* Adds a message whose parts are named afterwards, with fc_step_name. */
static inline void fc_step_open(fc_step *out, fc_action action, int peer, uint64_t bytes)
{
    if (out->count == out->capacity) {
        out->capacity = 2 * out->capacity + 16;
        out->messages = g_renew(fc_message, out->messages, out->capacity);
    }
    out->messages[out->count++] = (fc_message){bytes, peer, action, out->channel, out->tag};
}

static inline void fc_step_name(fc_step *out, fc_span span)
{
    fc_piece piece = {span, out->count - 1};
    if (out->pieces && span.bytes)
        g_array_append_val(out->pieces, piece);
}

static inline void fc_step_add(fc_step *out, fc_action action, int peer, fc_span span)
{
    fc_step_open(out, action, peer, span.bytes);
    fc_step_name(out, span);
}

static inline void fc_step_send(fc_step *out, int peer, fc_span span)
{
    fc_step_add(out, FC_SEND, peer, span);
}

static inline void fc_step_recv(fc_step *out, int peer, fc_span span)
{
    fc_step_add(out, FC_RECV, peer, span);
}

/* Receives the span and adds it to the rank's own. */
static inline void fc_step_reduce(fc_step *out, int peer, fc_span span)
{
    fc_step_add(out, FC_RECV_AND_REDUCE, peer, span);
}
