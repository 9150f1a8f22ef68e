/* Listens to the checker, and keeps what it hears as a story. */
#include "sim/analysis/teach/story.h"

typedef struct {
    int step;
    fc_traffic in_step, in_all;
} account;

typedef struct {
    fc_check_listener listener;
    fc_story *story;
    account *accounts;
} teller;

static void book(teller *self, int rank, int step, fc_traffic traffic)
{
    fc_story *story = self->story;
    if (rank >= story->ranks)
        return;
    account *own = &self->accounts[rank];
    if (own->step != step)
        *own = (account){.step = step, .in_all = own->in_all};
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
                  const fc_transfer *transfer)
{
    teller *self = (teller *)listener;
    fc_story *story = self->story;
    uint64_t bytes = transfer->received.bytes;
    story->messages++;
    story->smallest_bytes = MIN(story->smallest_bytes, bytes);
    g_array_set_size(story->steps, MAX(story->steps->len, (guint)transfer->round));
    book(self, transfer->received.peer, transfer->round, (fc_traffic){.sent = bytes});
    book(self, transfer->to, transfer->round,
         (fc_traffic){0, bytes, transfer->received.action == FC_RECV ? 0 : bytes});
}

static void note_start(fc_check_listener *listener, const fc_ledger *ledger)
{
    fc_story *story = ((teller *)listener)->story;
    story->cells = fc_ledger_cells(ledger);
    story->start = g_new(fc_cell, story->endpoints * story->cells + 1);
    for (size_t i = 0; i < story->endpoints * story->cells; i++)
        story->start[i] = fc_ledger_cell(ledger, (int)(i / story->cells), i % story->cells);
}

/* A barrier's message has no piece, and carries the one cell. */
static void note_move(fc_check_listener *listener, const fc_ledger *ledger,
                      const fc_transfer *transfer)
{
    fc_story *story = ((teller *)listener)->story;
    fc_move move = {transfer->to,        transfer->round, transfer->received, story->cargo->len,
                    transfer->load->len, transfer->send,  transfer->receive,  .start_s = 0};
    g_array_append_val(story->moves, move);
    size_t cell = 0, end = story->collective->size == FC_SIZE_NONE;
    const fc_piece *piece = transfer->pieces;
    for (guint i = 0; i < transfer->load->len; i++, cell++) {
        if (cell == end) {
            cell = fc_ledger_cell_at(ledger, piece->span.offset);
            end = fc_ledger_cell_at(ledger, piece->span.offset + piece->span.bytes);
            piece++;
        }
        fc_cargo cargo = {cell, g_array_index(transfer->load, uint64_t, i)};
        g_array_append_val(story->cargo, cargo);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const fc_move *a = left, *b = right;
    return a->step != b->step ? a->step - b->step : a->received.peer - b->received.peer;
}

fc_story *fc_story_new(fc_diagnostics *diagnostics, const fc_plan *plan, bool is_told)
{
    g_autoptr(fc_story) story = g_new(fc_story, 1);
    *story = (fc_story){.collective = &fc_collectives[plan->method.algorithm->collective],
                        .ranks = plan->call.ranks,
                        .endpoints = plan->call.ranks + fc_plan_switches(plan),
                        .smallest_bytes = UINT64_MAX,
                        .steps = g_array_new(FALSE, TRUE, sizeof(fc_traffic))};
    g_autofree account *accounts = g_new0(account, story->ranks);
    g_auto(fc_fault) fault = {0};
    teller counting = {{NULL, count}, story, accounts},
           telling = {{note_start, note_move}, story, NULL};
    fc_check_plan(diagnostics, plan, &counting.listener, &fault);
    if (is_told && story->ranks <= FC_MOST_TOLD_RANKS && story->messages <= FC_MOST_TOLD_MESSAGES) {
        story->moves = g_array_new(FALSE, FALSE, sizeof(fc_move));
        story->cargo = g_array_new(FALSE, FALSE, sizeof(fc_cargo));
        fc_fault_clear(&fault);
        fc_check_plan(diagnostics, plan, &telling.listener, &fault);
        g_array_sort(story->moves, compare_steps);
    }
    return fc_is_ok(diagnostics) ? g_steal_pointer(&story) : NULL;
}

void fc_story_free(fc_story *story)
{
    g_array_unref(story->steps);
    g_clear_pointer(&story->moves, g_array_unref);
    g_clear_pointer(&story->cargo, g_array_unref);
    g_free(story->start);
    g_free(story);
}
