/* Matches the files of a trace with one another. The nth call of a group is the same call in each
 * of its members' files, and the nth send to a peer meets that peer's nth receive with its tag. */
#include "models/workload/replay/gpu/matching.h"

#include <math.h>

#include "models/workload/replay/gpu/trace/numbers.h"

/* PyTorch's reader tells unnamed groups apart by names that start with '#'. */
const char *fc_group_name(const fc_traced_group *group)
{
    return *group->name == '#' ? "" : group->name;
}

char *fc_group_text(const fc_traced_group *group)
{
    g_autofree char *ranks = fc_ranks_text(group->members);
    return *fc_group_name(group) ? g_strdup_printf("the group '%s' of ranks %s", group->name, ranks)
                                 : g_strdup_printf("the group of ranks %s", ranks);
}

GArray *fc_calls_of_member(const fc_rank_graph *graph, const fc_traced_group *group)
{
    GArray *calls = g_array_sized_new(FALSE, FALSE, sizeof(fc_job_call), group->calls->len);
    for (guint i = 0; i < group->calls->len; i++) {
        const fc_traced_call *call = fc_group_call_at(graph, group, i);
        fc_job_call own = {call->collective, call->bytes, 0};
        g_array_append_val(calls, own);
    }
    return calls;
}

/* Only in an all-to-all, a gather or a scatter may the members' sizes differ. */
void fc_match_calls(fc_diagnostics *diagnostics, const fc_gpu_trace *trace, fc_job_group *group,
                    const fc_rank_graph *graph, const fc_traced_group *own)
{
    static const double NOTABLY_UNEVEN = 1.25;
    static const char advice[] = "give whole files of one run, or one rank's file to stand for all";
    g_autofree char *name = fc_group_text(own);
    for (guint i = 0; i < MIN(own->calls->len, group->calls->len) && fc_is_ok(diagnostics); i++) {
        const fc_traced_call *call = fc_group_call_at(graph, own, i);
        fc_job_call *known = fc_job_call_at(group, i);
        bool may_differ = call->collective == FC_ALLTOALL || call->collective == FC_GATHER ||
                          call->collective == FC_SCATTER;
        if (call->collective != known->collective || (call->bytes != known->bytes && !may_differ))
            fc_fail(diagnostics, trace->at,
                    "call %u of %s is %s of %s on rank %d, but %s of %s on rank %d; %s", i + 1,
                    name, fc_collectives[known->collective].name, fc_format_size(known->bytes).text,
                    group->graph->rank, fc_collectives[call->collective].name,
                    fc_format_size(call->bytes).text, graph->rank, advice);
        if (call->collective == FC_ALLTOALL &&
            (double)MAX(call->bytes, known->bytes) >
                NOTABLY_UNEVEN * (double)MIN(call->bytes, known->bytes))
            fc_warn(diagnostics, trace->at,
                    "the ranks give different amounts to an all-to-all; it is simulated as if all "
                    "gave the most, so it may be too slow");
        known->bytes = MAX(known->bytes, call->bytes);
    }
    if (own->calls->len != group->calls->len)
        fc_fail(diagnostics, trace->at, "rank %d makes %u call%s on %s, but rank %d makes %u; %s",
                group->graph->rank, group->calls->len, group->calls->len == 1 ? "" : "s", name,
                graph->rank, own->calls->len, advice);
}

static const fc_traced_call *call_of(const fc_gpu_trace *trace, const fc_job_group *group,
                                     guint member, guint serial)
{
    fc_filed_member filed = g_array_index(group->filed, fc_filed_member, member);
    return fc_group_call_at(fc_gpu_trace_graph(trace, filed.graph), filed.group, serial);
}

void fc_match_least_times(const fc_gpu_trace *trace, const fc_job_group *group)
{
    for (guint i = 0; i < group->calls->len; i++) {
        double least_s =
            group->filed->len
                ? INFINITY
                : fc_group_call_at(group->graph, fc_graph_group_at(group->graph, group->index), i)
                      ->recorded_s;
        for (guint member = 0; member < group->filed->len; member++)
            least_s = MIN(least_s, call_of(trace, group, member, i)->recorded_s);
        fc_job_call_at(group, i)->least_s = least_s;
    }
}

typedef struct {
    int sender, receiver;
    fc_traced_message *message;
} message_end;

static int compare_connections(const void *left, const void *right)
{
    const message_end *a = left, *b = right;
    return a->sender != b->sender       ? a->sender - b->sender
           : a->receiver != b->receiver ? a->receiver - b->receiver
                                        : fc_order_of(a->message->tag, b->message->tag);
}

static GArray *list_ends(const fc_gpu_trace *trace, bool are_sends)
{
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(message_end));
    for (int i = 0; i < (int)trace->graphs->len; i++) {
        const fc_rank_graph *graph = fc_gpu_trace_graph(trace, i);
        for (guint j = 0; j < graph->messages->len; j++) {
            fc_traced_message *message = fc_graph_message_at(graph, j);
            message_end end = {are_sends ? graph->rank : message->peer,
                               are_sends ? message->peer : graph->rank, message};
            if (message->is_send == are_sends)
                g_array_append_val(ends, end);
        }
    }
    g_array_sort(ends, compare_connections);
    return ends;
}

void fc_match_messages(fc_diagnostics *diagnostics, const fc_gpu_trace *trace)
{
    g_autoptr(GArray) sends = list_ends(trace, true), receives = list_ends(trace, false);
    for (guint i = 0; i < MAX(sends->len, receives->len); i++) {
        const message_end *send = i < sends->len ? &g_array_index(sends, message_end, i) : NULL,
                          *receive =
                              i < receives->len ? &g_array_index(receives, message_end, i) : NULL;
        if (send && (!receive || compare_connections(send, receive) < 0)) {
            fc_fail(diagnostics, trace->at,
                    "rank %d sends %s to rank %d, which has no receive for it", send->sender,
                    fc_format_size(send->message->bytes).text, send->receiver);
            return;
        }
        g_assert(receive);
        if (!send || compare_connections(send, receive) > 0) {
            fc_fail(diagnostics, trace->at,
                    "rank %d receives %s from rank %d, which has no send for it", receive->receiver,
                    fc_format_size(receive->message->bytes).text, receive->sender);
            return;
        }
        send->message->peer_node = receive->message->node;
        receive->message->peer_node = send->message->node;
        receive->message->is_synchronous = send->message->is_synchronous;
        receive->message->bytes = send->message->bytes;
    }
}

/* How much later than the member `known` another began, given that a call ends on both at once.
 * NAN if the group has no such call. */
static double lag_of(const fc_gpu_trace *trace, const fc_job_group *group, guint known, guint other)
{
    g_autoptr(GArray) lags = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < group->calls->len; i++) {
        double lag_s =
            call_of(trace, group, known, i)->end_s - call_of(trace, group, other, i)->end_s;
        if (fc_collective_keeps_in_step(&fc_collectives[fc_job_call_at(group, i)->collective]))
            g_array_append_val(lags, lag_s);
    }
    return fc_median_of(lags, NAN);
}

/* Places the group's other members by one whose start is known. True if it has placed any. */
static bool align_group(const fc_gpu_trace *trace, const fc_job_group *group, double *starts_s)
{
    const fc_filed_member *filed = (const fc_filed_member *)(void *)group->filed->data;
    guint known = 0;
    while (known < group->filed->len && isnan(starts_s[filed[known].graph]))
        known++;
    bool has_placed = false;
    for (guint i = 0; known < group->filed->len && i < group->filed->len; i++)
        if (isnan(starts_s[filed[i].graph])) {
            starts_s[filed[i].graph] =
                starts_s[filed[known].graph] + lag_of(trace, group, known, i);
            has_placed |= !isnan(starts_s[filed[i].graph]);
        }
    return has_placed;
}

/* The clocks of different nodes disagree. So a rank counts as late only as far as both its clock
 * and the ends of its collectives say so. */
void fc_match_clocks(const fc_gpu_trace *trace, const fc_gpu_job *job)
{
    int count = (int)trace->graphs->len;
    g_autofree double *starts_s = g_new0(double, count);
    for (int i = 1; i < count; i++)
        starts_s[i] = NAN;
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (int i = 0; i < (int)job->groups->len; i++)
            goes_on |= align_group(trace, fc_gpu_job_group(job, i), starts_s);
    }
    double first_s = 0;
    for (int i = 0; i < count; i++) {
        double by_clock_s =
            fc_gpu_trace_graph(trace, i)->clock_s - fc_gpu_trace_graph(trace, 0)->clock_s;
        starts_s[i] = isnan(starts_s[i])                     ? 0
                      : fabs(by_clock_s) < fabs(starts_s[i]) ? by_clock_s
                                                             : starts_s[i];
        first_s = MIN(first_s, starts_s[i]);
    }
    for (int i = 0; i < count; i++)
        fc_gpu_trace_graph(trace, i)->late_s = starts_s[i] - first_s;
}
