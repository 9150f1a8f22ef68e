/* Builds a story by following a run of the checker. */
#include "sim/analysis/teach/story.h"

typedef struct {
    int step;
    fc_traffic in_step, in_all;
} rank_traffic;

typedef struct {
    fc_check_listener listener;
    fc_story *story;
    rank_traffic *traffic_of;
} recorder;

static void add_traffic(recorder *self, int rank, int step, fc_traffic traffic)
{
    fc_story *story = self->story;
    if (rank >= story->ranks)
        return;
    rank_traffic *own = &self->traffic_of[rank];
    if (own->step != step)
        *own = (rank_traffic){.step = step, .in_all = own->in_all};
    fc_traffic *sums[] = {&own->in_step, &own->in_all};
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        *sums[i] = (fc_traffic){sums[i]->sent + traffic.sent, sums[i]->received + traffic.received,
                                sums[i]->added + traffic.added};
    fc_traffic *most = &g_array_index(story->steps, fc_traffic, step - 1);
    *most =
        (fc_traffic){MAX(most->sent, own->in_step.sent), MAX(most->received, own->in_step.received),
                     MAX(most->added, own->in_step.added)};
    story->busiest_bytes = MAX(story->busiest_bytes, MAX(own->in_all.sent, own->in_all.received));
}

static void count(fc_check_listener *listener, const fc_ledger *ledger G_GNUC_UNUSED,
                  const fc_matched_message *matched)
{
    recorder *self = (recorder *)listener;
    fc_story *story = self->story;
    uint64_t bytes = matched->received.bytes;
    story->message_count++;
    story->smallest_bytes = MIN(story->smallest_bytes, bytes);
    g_array_set_size(story->steps, MAX(story->steps->len, (guint)matched->round));
    add_traffic(self, matched->received.peer, matched->round, (fc_traffic){.sent = bytes});
    add_traffic(self, matched->to, matched->round,
                (fc_traffic){0, bytes, matched->received.action == FC_RECV ? 0 : bytes});
}

static void record_start(fc_check_listener *listener, const fc_ledger *ledger)
{
    fc_story *story = ((recorder *)listener)->story;
    story->cells = fc_ledger_cells(ledger);
    story->start = g_new(fc_cell, story->endpoints * story->cells + 1);
    for (size_t i = 0; i < story->endpoints * story->cells; i++)
        story->start[i] = fc_ledger_cell(ledger, (int)(i / story->cells), i % story->cells);
}

/* The payload has a value for each cell of each piece. A barrier's message has no piece, and
 * carries the barrier's one cell. */
static void record_message(fc_check_listener *listener, const fc_ledger *ledger,
                           const fc_matched_message *matched)
{
    fc_story *story = ((recorder *)listener)->story;
    fc_story_message message = {matched->to,         matched->round,        matched->received,
                                story->carried->len, matched->payload->len, matched->send,
                                matched->receive,    .start_s = 0};
    g_array_append_val(story->messages, message);
    size_t cell = 0, end = story->collective->size == FC_SIZE_NONE;
    const fc_piece *piece = matched->pieces;
    for (guint i = 0; i < matched->payload->len; i++, cell++) {
        if (cell == end) {
            cell = fc_ledger_cell_at(ledger, piece->span.offset);
            end = fc_ledger_cell_at(ledger, piece->span.offset + piece->span.bytes);
            piece++;
        }
        fc_cell_value carried = {cell, g_array_index(matched->payload, uint64_t, i)};
        g_array_append_val(story->carried, carried);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const fc_story_message *a = left, *b = right;
    return a->step != b->step ? a->step - b->step : a->received.peer - b->received.peer;
}

fc_story *fc_story_new(fc_diagnostics *diagnostics, const fc_call *call, bool with_messages)
{
    g_autoptr(fc_story) story = g_new(fc_story, 1);
    *story = (fc_story){.collective = &fc_collectives[call->method->algorithm->collective],
                        .ranks = call->ranks,
                        .endpoints = call->ranks + fc_call_switches(call),
                        .smallest_bytes = UINT64_MAX,
                        .steps = g_array_new(FALSE, TRUE, sizeof(fc_traffic))};
    g_autofree rank_traffic *traffic_of = g_new0(rank_traffic, story->ranks);
    g_auto(fc_fault) fault = {0};
    recorder counting = {{NULL, count}, story, traffic_of},
             recording = {{record_start, record_message}, story, NULL};
    fc_check_call(diagnostics, call, &counting.listener, &fault);
    if (with_messages && story->ranks <= FC_MOST_TOLD_RANKS &&
        story->message_count <= FC_MOST_TOLD_MESSAGES) {
        story->messages = g_array_new(FALSE, FALSE, sizeof(fc_story_message));
        story->carried = g_array_new(FALSE, FALSE, sizeof(fc_cell_value));
        fc_fault_clear(&fault);
        fc_check_call(diagnostics, call, &recording.listener, &fault);
        g_array_sort(story->messages, compare_steps);
    }
    return fc_is_ok(diagnostics) ? g_steal_pointer(&story) : NULL;
}

void fc_story_free(fc_story *story)
{
    g_array_unref(story->steps);
    g_clear_pointer(&story->messages, g_array_unref);
    g_clear_pointer(&story->carried, g_array_unref);
    g_free(story->start);
    g_free(story);
}
