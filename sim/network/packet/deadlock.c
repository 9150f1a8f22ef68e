/* Looks for a cycle of credits. A lane can move if its first chunk has credits, or will get them
 * back from a chunk that is being sent or whose own lane can move. The rest never will. */
#include "sim/network/credit_cycle.h"
#include "sim/network/packet/state.h"

static GPtrArray *list_lanes(const fc_packets *self)
{
    GPtrArray *lanes = g_ptr_array_new();
    for (guint i = 0; i < self->used_links->len; i++) {
        fc_packet_lane *first = &((fc_packet_link *)self->used_links->pdata[i])->first_lane,
                       *lane = first;
        do {
            lane->can_move = false;
            g_ptr_array_add(lanes, lane);
        } while ((lane = lane->next) != first);
    }
    return lanes;
}

static void mark(GPtrArray *moving, fc_packet_lane *lane)
{
    if (lane && !lane->can_move) {
        lane->can_move = true;
        g_ptr_array_add(moving, lane);
    }
}

static void mark_moving(const GPtrArray *lanes)
{
    g_autoptr(GPtrArray) moving = g_ptr_array_new();
    for (guint i = 0; i < lanes->len; i++) {
        fc_packet_lane *lane = lanes->pdata[i];
        if (!lane->first || lane->first->bytes <= lane->credit_bytes)
            mark(moving, lane);
        if (lane->link->is_busy)
            mark(moving, lane->link->sending.input);
    }
    for (guint i = 0; i < moving->len; i++)
        for (fc_chunk *chunk = ((fc_packet_lane *)moving->pdata[i])->first; chunk;
             chunk = chunk->next)
            mark(moving, chunk->input);
}

void fc_packets_check_deadlock(fc_packets *self)
{
    g_autoptr(GPtrArray) lanes = list_lanes(self);
    mark_moving(lanes);
    g_autoptr(GHashTable) waits_for = g_hash_table_new(NULL, NULL);
    fc_packet_lane *stuck = NULL;
    for (guint i = 0; i < lanes->len; i++) {
        fc_packet_lane *lane = lanes->pdata[i];
        for (fc_chunk *chunk = lane->first; chunk && !lane->can_move; chunk = chunk->next)
            g_hash_table_insert(waits_for, chunk->input, stuck = lane);
    }
    if (!stuck)
        return;
    /* After as many steps as there are lanes, a walk is inside its cycle. */
    for (guint i = 0; i < g_hash_table_size(waits_for); i++)
        stuck = g_hash_table_lookup(waits_for, stuck);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(int));
    for (const fc_packet_lane *lane = stuck; links->len == 0 || lane != stuck;
         lane = g_hash_table_lookup(waits_for, lane))
        g_array_append_val(links, lane->link->number);
    fc_fail_with_credit_cycle(&self->setup, links);
}
