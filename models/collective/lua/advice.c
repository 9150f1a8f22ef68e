/* Tells the author of a Lua algorithm how a fault is usually fixed. */
#include "models/collective/lua/recording.h"

/* Only so many messages of a step are compared with one another. */
enum { MOST_COMPARED = 256 };

static const char *const ADVICE[FC_FAULT_KINDS] = {
    [FC_FAULT_MISMATCH] = "Both ends of a message must name the same blocks, in the same order: "
                          "work out what the peer sends in this step, and receive that.",
    [FC_FAULT_DEADLOCK] =
        "A send ends only once its receive is posted. Put a rank's send and its "
        "receive before the same wait(), and check that the two ends name each other.",
    [FC_FAULT_UNANSWERED] =
        "Every send needs one receive on its peer. Check that the two ends name "
        "each other, and that their loops run equally often.",
    [FC_FAULT_NOT_HELD] = "A rank can send only what it started with, or has received before its "
                          "last wait().",
    [FC_FAULT_ADDED_TWICE] =
        "What arrives overlaps what the rank has. Take a finished sum with recv, "
        "which replaces the block, or check whether the loop runs once too often.",
    [FC_FAULT_OVERWRITTEN] =
        "recv replaces a block. Use recv_add while a sum is being collected; if "
        "this should be the finished sum, the loop that collects it ends too soon.",
    [FC_FAULT_WRONG_RESULT] = "Check how often each loop runs, and which block each step moves.",
};

static bool overlap(const fc_recording *recording, const fc_posting *a, const fc_posting *b)
{
    for (const fc_block_run *one = fc_posting_runs(recording, a);
         one < fc_posting_runs(recording, a + 1); one++)
        for (const fc_block_run *other = fc_posting_runs(recording, b);
             other < fc_posting_runs(recording, b + 1); other++)
            if (one->first < other->first + other->count && other->first < one->first + one->count)
                return true;
    return false;
}

/* Looks for a step that sends a block which it also receives, and says so in the fault. Returns
 * whether a wait() is certainly missing: it is if the step has an earlier send too. Otherwise the
 * step may be a plain exchange with the receive first. */
static bool find_missing_wait(const fc_recording *recording, fc_fault *fault)
{
    const fc_posting *first = NULL;
    for (int step = 0, count;
         (count = fc_recording_step(recording, fault->place.rank, step, &first)); step++) {
        bool has_sent = false;
        for (const fc_posting *send = first; send < first + MIN(count, MOST_COMPARED); send++) {
            for (const fc_posting *receive = first; send->action == FC_SEND && receive < send;
                 receive++) {
                if (receive->action == FC_SEND || !overlap(recording, send, receive) ||
                    (!has_sent && receive->peer == send->peer))
                    continue;
                g_string_append_printf(
                    fault->text,
                    " Line %d sends a block in the very step in which line %d receives "
                    "it, before it has arrived; to send what arrives, put wait() between the two.",
                    send->line, receive->line);
                return has_sent;
            }
            has_sent |= send->action == FC_SEND;
        }
    }
    return false;
}

void fc_recording_advise(const fc_recording *recording, fc_fault *fault)
{
    g_string_append_c(fault->text, '.');
    bool is_certain = fault->kind >= FC_FAULT_NOT_HELD && find_missing_wait(recording, fault);
    if (!is_certain && ADVICE[fault->kind])
        g_string_append_printf(fault->text, " %s", ADVICE[fault->kind]);
}
