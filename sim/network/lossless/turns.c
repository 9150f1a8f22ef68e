/* The storage of a balance, and the graph that it iterates over. */
#include <math.h>

#include "sim/network/lossless/balance.h"

static GArray *array_of(size_t item_bytes)
{
    return g_array_new(FALSE, FALSE, item_bytes);
}

void fc_balance_init(fc_balance *self)
{
    *self = (fc_balance){.queues = array_of(sizeof(fc_queue)),
                         .flows = array_of(sizeof(fc_demand)),
                         .passages = array_of(sizeof(fc_passage)),
                         .draws = array_of(sizeof(fc_draw)),
                         .order = array_of(sizeof(int)),
                         .turns = array_of(sizeof(fc_turn)),
                         .draws_by_queue = array_of(sizeof(int)),
                         .most_steps = INFINITY,
                         .scratch = {array_of(sizeof(int)), array_of(sizeof(int))}};
}

void fc_balance_clear(fc_balance *self)
{
    GArray *all[] = {self->queues,         self->flows,      self->passages,
                     self->draws,          self->order,      self->turns,
                     self->draws_by_queue, self->scratch[0], self->scratch[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_array_unref(all[i]);
}

void fc_balance_reset(fc_balance *self)
{
    self->queues->len = self->flows->len = self->passages->len = self->draws->len = 0;
}

static int *resized(GArray *numbers, guint count)
{
    return FC_ITEMS(g_array_set_size(numbers, count), int);
}

/* A counting sort of the passages by their outputs, and of the draws by their queues. */
static void sort_by_queue(fc_balance *self, int *passages_by_queue)
{
    fc_queue *queues = FC_ITEMS(self->queues, fc_queue);
    const fc_passage *passages = FC_ITEMS(self->passages, fc_passage);
    const fc_draw *draws = FC_ITEMS(self->draws, fc_draw);
    int *draws_by_queue = resized(self->draws_by_queue, self->draws->len), placed[2] = {0};
    for (guint i = 0; i < self->queues->len; i++)
        queues[i].count = 0;
    for (guint i = 0; i < self->passages->len; i++)
        queues[passages[i].to].count++;
    for (guint i = 0; i < self->draws->len; i++)
        queues[draws[i].queue].count++;
    for (guint i = 0; i < self->queues->len; i++)
        queues[i].first = placed[queues[i].is_output] += queues[i].count;
    for (int i = (int)self->passages->len - 1; i >= 0; i--)
        passages_by_queue[--queues[passages[i].to].first] = i;
    for (int i = (int)self->draws->len - 1; i >= 0; i--)
        draws_by_queue[--queues[draws[i].queue].first] = i;
}

static void find_turns(fc_balance *self, const int *passages_by_queue)
{
    int *latest_turn = resized(self->scratch[1], self->queues->len), count = 0;
    for (guint i = 0; i < self->queues->len; i++)
        latest_turn[i] = -1;
    fc_turn *turns = FC_ITEMS(g_array_set_size(self->turns, self->passages->len), fc_turn);
    for (guint i = 0; i < self->queues->len; i++) {
        fc_queue *output = fc_balance_queue(self, (int)i);
        if (!output->is_output)
            continue;
        int first_turn = count;
        for (int j = output->first; j < output->first + output->count; j++) {
            fc_passage *passage = &FC_ITEMS(self->passages, fc_passage)[passages_by_queue[j]];
            if (latest_turn[passage->from] < first_turn) {
                latest_turn[passage->from] = count;
                turns[count++].from = passage->from;
            }
            passage->turn = latest_turn[passage->from];
        }
        output->first = first_turn;
        output->count = count - first_turn;
    }
    self->turns->len = count;
}

/* Kahn's topological sort. Where only cycles and what feeds them are left, it takes any output. */
static void find_order(fc_balance *self)
{
    int count = (int)self->queues->len, placed = 0, unplaced = 0;
    int *outputs_left = resized(self->scratch[1], count), *order = resized(self->order, count);
    const fc_turn *turns = FC_ITEMS(self->turns, fc_turn);
    for (int i = 0; i < count; i++)
        outputs_left[i] = 0;
    for (guint i = 0; i < self->turns->len; i++)
        outputs_left[turns[i].from]++;
    for (int i = 0; i < count; i++)
        if (outputs_left[i] == 0)
            order[placed++] = i;
    self->has_cycle = false;
    for (int i = 0; i < count; i++) {
        if (i == placed) {
            while (outputs_left[unplaced] <= 0 || !fc_balance_queue(self, unplaced)->is_output)
                unplaced++;
            outputs_left[order[placed++] = unplaced] = 0;
            self->has_cycle = true;
        }
        const fc_queue *queue = fc_balance_queue(self, order[i]);
        for (int j = queue->first; queue->is_output && j < queue->first + queue->count; j++)
            if (--outputs_left[turns[j].from] == 0)
                order[placed++] = turns[j].from;
    }
}

void fc_balance_connect(fc_balance *self)
{
    int *passages_by_queue = resized(self->scratch[0], self->passages->len);
    sort_by_queue(self, passages_by_queue);
    find_turns(self, passages_by_queue);
    find_order(self);
}
