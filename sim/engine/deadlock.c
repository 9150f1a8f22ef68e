/* Explains why a program that has run out of events has not finished. */
#include "sim/engine/deadlock.h"

enum { MOST_NAMED = 12 };

static void describe(const fc_executor *executor, const fc_op *op, GString *text)
{
    g_string_append_printf(text, "%s of %s %s ", op->kind == FC_OP_SEND ? "send" : "recv",
                           fc_format_size(op->bytes).text, op->kind == FC_OP_SEND ? "to" : "from");
    if (op->peer == FC_ANY_SOURCE)
        g_string_append(text, "any rank");
    else
        g_string_append_printf(text, "rank %d", op->peer);
    if (op->tag == FC_ANY_TAG)
        g_string_append(text, " with any tag");
    else
        g_string_append_printf(text, " with tag %u", op->tag);
    g_autofree char *place = executor->program->locate(executor->program, op);
    g_string_append_printf(text, " (%s)", place);
}

static void list(const fc_executor *executor, const GPtrArray *ops, const char *verb, GString *text)
{
    for (guint i = 0; i < MIN(ops->len, MOST_NAMED); i++) {
        const fc_op *op = ops->pdata[i];
        g_string_append_printf(text, "\n  rank %d %s ", op->rank, verb);
        describe(executor, op, text);
    }
    if (ops->len > MOST_NAMED)
        g_string_append_printf(text, "\n  and %u more", ops->len - MOST_NAMED);
}

/* Searches depth first for a cycle of ranks that each wait for the next. Returns its operations, or
 * an empty array. */
static GPtrArray *find_cycle(int ranks, const GPtrArray *waiting)
{
    enum { NEW, ON_PATH, DONE };
    g_autofree int *first = g_new0(int, ranks); /* chains of each rank's operations, by index + 1 */
    g_autofree int *next = g_new0(int, waiting->len + 1);
    g_autofree char *state = g_new0(char, ranks);
    for (int i = (int)waiting->len; i > 0; i--) {
        const fc_op *op = waiting->pdata[i - 1];
        if (op->peer != FC_ANY_SOURCE) {
            next[i] = first[op->rank];
            first[op->rank] = i;
        }
    }
    GPtrArray *path = g_ptr_array_new();
    for (int root = 0; root < ranks; root++)
        for (int rank = root; state[root] != DONE;) {
            state[rank] = first[rank] ? ON_PATH : DONE;
            if (!first[rank]) {
                rank = path->len ? ((fc_op *)g_ptr_array_steal_index(path, path->len - 1))->rank
                                 : root;
                continue;
            }
            fc_op *op = waiting->pdata[first[rank] - 1];
            first[rank] = next[first[rank]];
            if (state[op->peer] == DONE)
                continue;
            g_ptr_array_add(path, op);
            if (state[op->peer] == ON_PATH) {
                guint start = 0;
                while (((fc_op *)path->pdata[start])->rank != op->peer)
                    start++;
                return g_ptr_array_remove_range(path, 0, start);
            }
            rank = op->peer;
        }
    return path;
}

/* Without a cycle, the cause is the operations whose peer waits for nothing. This lists those
 * first. */
static GPtrArray *find_unmatched(int ranks, const GPtrArray *waiting)
{
    g_autofree bool *blocked = g_new0(bool, ranks);
    for (guint i = 0; i < waiting->len; i++)
        blocked[((const fc_op *)waiting->pdata[i])->rank] = true;
    GPtrArray *unmatched = g_ptr_array_new();
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < waiting->len; i++) {
            fc_op *op = waiting->pdata[i];
            if ((op->peer != FC_ANY_SOURCE && blocked[op->peer]) == pass)
                g_ptr_array_add(unmatched, op);
        }
    return unmatched;
}

void fc_deadlock_check(fc_executor *executor)
{
    g_autoptr(GPtrArray) leftovers = fc_matcher_leftovers(&executor->matcher);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) unreceived = g_ptr_array_new();
    for (guint i = 0; i < leftovers->len; i++) {
        fc_request *request = leftovers->pdata[i];
        bool waits =
            request->op.kind == FC_OP_RECV || executor->scheduler->blocks_sender(executor, request);
        g_ptr_array_add(waits ? waiting : unreceived, &request->op);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (waiting->len) {
        g_autoptr(GPtrArray) cycle = find_cycle(fc_program_endpoints(executor->program), waiting);
        g_autoptr(GPtrArray) unmatched =
            find_unmatched(fc_program_endpoints(executor->program), waiting);
        g_string_append(text, cycle->len
                                  ? "deadlock: these operations wait for each other in a cycle:"
                                  : "deadlock: nothing matches these operations:");
        list(executor, cycle->len ? cycle : unmatched, "waits in", text);
    }
    if (unreceived->len) {
        g_string_append_printf(text, "%sno receive matched these messages:", text->len ? "\n" : "");
        list(executor, unreceived, "made a", text);
    }
    if (waiting->len && !executor->in_flight)
        g_set_error_literal(&executor->diagnostics->error, FC_ERROR, FC_ERROR_STUCK, text->str);
    else if (executor->unfinished || executor->in_flight)
        g_set_error(
            &executor->diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM,
            "the simulation stopped with transfers under way; this is a fault in Fabricast");
    else if (unreceived->len)
        fc_warn(executor->diagnostics, FC_NOWHERE, "%s", text->str);
}
