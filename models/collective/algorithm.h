/* What an algorithm is: a function that says what a rank sends and receives in each step.
 * A step starts when the rank's previous one has finished its sends, receives and reductions.
 *
 * A collective works on one array, which every rank numbers alike: the vector, or the ranks' blocks
 * in order. Messages name the part that they carry. */
#pragma once

#include "models/collective/collective.h"

typedef struct fc_algorithm fc_algorithm;

typedef struct {
    int ranks, root;
    uint64_t count; /* the elements of the array; for all-to-all, of one rank's P blocks */
    uint64_t element_bytes;
} fc_call;

/* Bytes of the array; a span that passes its end goes on at its start. */
typedef struct {
    uint64_t offset, bytes;
} fc_span;

typedef enum { FC_SEND, FC_RECV, FC_RECV_AND_REDUCE } fc_action;

typedef struct {
    fc_action action;
    int peer;
    fc_span span;
} fc_message;

typedef struct {
    fc_message *messages;
    int count, capacity;
} fc_step;

/* Fills `out` for one step of one rank, or returns false when the rank has finished. */
typedef bool fc_step_function(const fc_call *call, int rank, int64_t step, fc_step *out);

struct fc_algorithm {
    fc_collective_id collective;
    const char *name;
    const char *summary;
    fc_step_function *step;
};

static inline void fc_step_add(fc_step *out, fc_action action, int peer, fc_span span)
{
    if (out->count == out->capacity) {
        out->capacity = 2 * out->capacity + 16;
        out->messages = g_renew(fc_message, out->messages, out->capacity);
    }
    out->messages[out->count++] = (fc_message){action, peer, span};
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
