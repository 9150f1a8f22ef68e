/* What the checker finds wrong with an algorithm. */
#pragma once

#include <glib.h>

typedef enum {
    FC_FAULT_PROGRAM,  /* it names a rank or a block that does not exist, or its Lua code fails */
    FC_FAULT_MISMATCH, /* a send and its receive name different blocks */
    FC_FAULT_DEADLOCK,
    FC_FAULT_UNANSWERED, /* a rank waits for a peer that has finished */
    FC_FAULT_NOT_HELD,   /* a rank sends a block that it does not have */
    FC_FAULT_ADDED_TWICE,
    FC_FAULT_OVERWRITTEN, /* a receive replaces a sum, and a contribution is lost */
    FC_FAULT_WRONG_RESULT,
    FC_FAULT_KINDS
} fc_fault_kind;

/* Which message of which step. Steps count from 1, empty ones are not counted, and 0 means none. */
typedef struct {
    int rank, step, message;
} fc_message_place;

typedef struct {
    fc_fault_kind kind;
    fc_message_place place;
    int line;      /* of an algorithm in Lua, or 0 */
    GString *text; /* NULL while there is no fault */
} fc_fault;

/* Starts a fault, and returns its text to write to. */
static inline GString *fc_fault_begin(fc_fault *fault, fc_fault_kind kind, fc_message_place place)
{
    fault->kind = kind;
    fault->place = place;
    return fault->text = fault->text ? g_string_truncate(fault->text, 0) : g_string_new(NULL);
}

static inline void fc_fault_clear(fc_fault *fault)
{
    if (fault->text)
        g_string_free(g_steal_pointer(&fault->text), TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_fault, fc_fault_clear)
