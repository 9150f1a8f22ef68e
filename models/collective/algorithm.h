/* An algorithm is a function that says what a rank sends and receives in each step. It knows no
 * network. A rank starts a step when the sends, receives and reductions of its last one have ended.
 *
 * A collective works on one array, which every rank numbers alike: the vector, or the ranks' blocks
 * in order. Each message names the parts of the array that it carries, for the checker.
 *
 * A lane is a sequence of steps. Most algorithms have one lane for each rank. Those with channels
 * have several, which advance independently: one may go up a tree while another comes down. */
#pragma once

#include "models/collective/collective.h"
#include "models/collective/layout.h"

typedef struct fc_algorithm fc_algorithm;

enum { FC_MOST_PHASES = 5, FC_LARGEST_RADIX = 32, FC_MOST_CHANNELS = 64 };
#define FC_ALL_AT_ONCE INT_MAX

/* An algorithm with values for its parameters. */
typedef struct fc_method {
    const fc_algorithm *algorithm;
    uint64_t segment_bytes; /* 0 when the data goes whole */
    int radix;
    int window;   /* how many peers, or messages, are served at a time */
    int channels; /* copies of the algorithm, each with a share of the data; 0 for none */
    int slices;   /* the parts of a segment that travel independently on one channel */
    bool relayed; /* a message crosses its own node first, to the NIC on its receiver's rail */
    struct fc_method *parts[FC_MOST_PHASES]; /* the method of each phase of a composed algorithm */
} fc_method;

/* All that a step function may know about a call. */
typedef struct {
    const fc_method *method;
    const fc_layout *layout; /* may be NULL unless the algorithm is `by_node` */
    int ranks, root;
    int lane;       /* the lane whose step is asked for */
    uint64_t count; /* the elements of the array; for all-to-all, of one rank's P blocks */
    uint64_t element_bytes;
    /* NULL for even blocks. Else where each block starts and then where the last one ends, in
     * units of `unit` elements. */
    const uint64_t *starts;
    uint64_t unit;
    bool is_folded; /* of ranks that are alike, only the first of each node takes part */
    /* For timing: every channel moves as much as the first, which has at most an element more.
     * Those few bytes would otherwise set channels drifting that are copies of one another. */
    bool pads_channels;
} fc_call;

/* Consecutive bytes of the array. */
typedef struct {
    uint64_t offset, bytes;
} fc_span;

typedef enum {
    FC_SEND,
    FC_RECV,
    FC_RECV_AND_REDUCE,
    FC_RECV_TO_PASS_ON, /* in a scan: added to what the rank sends later, but not to its result */
} fc_action;

/* One end of a message: a send or a receive. */
typedef struct {
    uint64_t bytes;
    int peer;
    uint8_t action;
    uint8_t channel, tag; /* a send matches only a receive with the same two */
} fc_message;

/* A span that a message carries. A message may have several. */
typedef struct {
    fc_span span;
    int message; /* its index in the step */
} fc_piece;

typedef struct {
    fc_message *messages;
    int count, capacity;
    uint8_t channel, tag; /* given to the messages that are added next */
    uint8_t nic;          /* which of its NICs the rank uses, if it has several */
    int64_t next;         /* the number of the following step; an algorithm may jump */
    /* How many of the following steps have the same peers and sizes, and differ only in their
     * blocks. The runtime may skip such steps once they repeat at a steady pace. */
    int64_t alike;
    GArray *pieces; /* of fc_piece; NULL unless the caller wants to know what messages carry */
} fc_step;

/* Fills `out` for one step of one rank. Returns false when the rank has finished, and what it has
 * added is then ignored. Switches that take part are ranks too, numbered after the real ones.
 * If a rank can have more than 64 steps, this must also return false for any number beyond its
 * last, because the estimate of a run finds the last by bisection. */
typedef bool fc_step_function(const fc_call *call, int rank, int64_t step, fc_step *out);

/* The ranks that run a phase of a composed algorithm together. layout.h has teams and rails. */
typedef enum {
    FC_AMONG_ALL = 1,
    FC_IN_TEAM,
    FC_IN_NODE,      /* the team leaders of each node */
    FC_IN_ROOT_NODE, /* the same, in the root's node only */
    FC_ON_RAIL,
} fc_level;

/* The size of the largest group at a level. */
static inline int fc_level_size(const fc_layout *layout, fc_level level, int ranks)
{
    return level == FC_AMONG_ALL ? ranks
           : level == FC_ON_RAIL ? layout->nodes
           : level == FC_IN_TEAM ? (layout->most + layout->width - 1) / layout->width
                                 : layout->width;
}

typedef struct {
    fc_level level;
    fc_collective_id collective;
    const char *algorithm; /* NULL for the library's choice */
} fc_phase;

enum { FC_USES_SEGMENT = 1, FC_USES_RADIX = 2, FC_USES_WINDOW = 4 };

/* In a symmetric algorithm with even blocks, rank r has the steps of rank 0, with messages of the
 * same sizes and none to itself. It has r added to each peer, or on a power of two of ranks XORed.
 */
typedef enum { FC_ASYMMETRIC, FC_SYMMETRIC_BY_SHIFT, FC_SYMMETRIC_BY_XOR } fc_symmetry;

/* A row of the registry. Formulas are those of base/formula.h, over the terms of fc_plan_define. */
struct fc_algorithm {
    fc_collective_id collective;
    const char *name, *aliases;
    int openmpi_number; /* in Open MPI's tuned component; 0 if it has none */
    const char *summary;
    const char *idea;  /* two sentences for a student: how it works, and what that is good for */
    const char *needs; /* a formula for its precondition; NULL when it runs anywhere */
    /* A formula for its time, on links with only a latency and a bandwidth, if every send waits
     * for its receive. */
    const char *cost;
    const char *exact;  /* a formula for when `cost` is exact; NULL for never */
    int uses;           /* FC_USES flags: the parameters that a user may set */
    fc_method defaults; /* of its parameters */
    fc_step_function *step;
    fc_symmetry symmetry;
    /* Only for a Lua algorithm: the line that posts a message. Steps count from 1 here. */
    int (*line_of)(const fc_call *call, int rank, int step, int message);
    fc_phase phases[FC_MOST_PHASES + 1]; /* for fc_composed_step */
    bool by_node;                        /* it looks at the layout */
    bool leaders_only; /* each node is one team, so one rank a node uses the network */
    bool packs_blocks; /* it copies every block in each round, as Bruck's all-to-all does */
    bool in_network, in_nvswitch; /* these switches take part */
    /* Each channel is channel 0 with the ranks of every node rotated, so that the runtime may
     * simulate one channel for several. */
    bool rotates;
    /* Instead, each rank of a node does what the first does, with its peers moved on alike. */
    bool has_alike_ranks;
    const char *nccl; /* its name in NCCL's rules; NULL for an algorithm of MPI libraries */
    int lanes;        /* for each channel and slice; 0 counts as 1 */
};

/* The step of an algorithm that consists of `phases`. */
fc_step_function fc_composed_step;

/* Empties `out`, and fills it with one step of one of those phases, in the ranks and spans of the
 * whole call. Returns false when the rank has finished the phase, or has no part in it. */
bool fc_phase_step(const fc_call *call, int phase, int rank, int64_t step, fc_step *out);

static inline bool fc_algorithm_has_channels(const fc_algorithm *algorithm)
{
    return algorithm->nccl && algorithm->by_node;
}

/* Whether it has LL and LL128 besides the protocol Simple. */
static inline bool fc_algorithm_has_protocols(const fc_algorithm *algorithm)
{
    return !g_strcmp0(algorithm->nccl, "ring") || !g_strcmp0(algorithm->nccl, "tree");
}

/* Whether the key `between` can name the algorithm of one of its phases. */
static inline bool fc_algorithm_has_choice_between_nodes(const fc_algorithm *algorithm)
{
    for (const fc_phase *phase = algorithm->phases; phase->level; phase++)
        if (phase->level == FC_ON_RAIL && !phase->algorithm)
            return true;
    return false;
}

/* A rank's lanes are numbered channel by channel. */
static inline int fc_lanes_per_channel(const fc_method *method)
{
    return MAX(method->algorithm->lanes, 1) * MAX(method->slices, 1);
}

static inline int fc_call_lanes(const fc_call *call)
{
    return fc_lanes_per_channel(call->method) * MAX(call->method->channels, 1);
}

/* The network's switches that take part: one for each rail if they reduce in a phase. */
static inline int fc_call_network_switches(const fc_call *call)
{
    for (int i = 0; i < FC_MOST_PHASES && call->method->parts[i]; i++)
        if (call->method->parts[i]->algorithm->in_network)
            return call->layout->width;
    return call->method->algorithm->in_network;
}

/* All switches that take part: those of the network, and then each node's NVSwitch. */
static inline int fc_call_switches(const fc_call *call)
{
    return fc_call_network_switches(call) +
           (call->method->algorithm->in_nvswitch ? call->layout->nodes : 0);
}

/* Empties `out`, and fills it with one step of the call's algorithm. */
static inline bool fc_call_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    out->count = out->channel = out->tag = out->nic = 0;
    out->next = step + 1;
    out->alike = 0;
    if (out->pieces)
        g_array_set_size(out->pieces, 0);
    return call->method->algorithm->step(call, rank, step, out);
}

/* Adds a message of several pieces, which fc_step_add_piece then names. */
static inline void fc_step_add_message(fc_step *out, fc_action action, int peer, uint64_t bytes)
{
    if (out->count == out->capacity) {
        out->capacity = 2 * out->capacity + 16;
        out->messages = g_renew(fc_message, out->messages, out->capacity);
    }
    out->messages[out->count++] =
        (fc_message){bytes, peer, (uint8_t)action, out->channel, out->tag};
}

static inline void fc_step_add_piece(fc_step *out, fc_span span)
{
    fc_piece piece = {span, out->count - 1};
    if (out->pieces && span.bytes)
        g_array_append_val(out->pieces, piece);
}

/* Adds a message of one piece. */
static inline void fc_step_add(fc_step *out, fc_action action, int peer, fc_span span)
{
    fc_step_add_message(out, action, peer, span.bytes);
    fc_step_add_piece(out, span);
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
