/* Keeps the flows of the stepping solver, and the list of each link's. */
#include "sim/network/flow/crowd.h"

#include <string.h>

#include "base/prefetch.h"

void fc_crowd_init(fc_crowd *self, const fc_solver_setup *setup)
{
    g_assert(setup->link_count <= 1 << FC_CROWD_LINK_BITS);
    *self = (fc_crowd){.setup = *setup,
                       .has_ended = g_new0(uint64_t, 1),
                       .links = g_new0(fc_crowd_link, setup->link_count),
                       .used = g_array_new(FALSE, FALSE, sizeof(int))};
}

void fc_crowd_clear(fc_crowd *self)
{
    for (guint i = 0; i < self->used->len; i++)
        g_free(self->links[fc_crowd_used_link(self, i)].flows);
    g_array_unref(self->used);
    g_free(self->links);
    g_free(self->has_ended);
    g_aligned_free(self->cells);
}

static void grow(fc_crowd *self, uint32_t cells)
{
    size_t words = fc_bit_words(self->cell_room);
    self->cell_room = cells + cells / 2;
    fc_crowd_flow *larger = g_aligned_alloc(self->cell_room, sizeof *larger, FC_CACHE_LINE_BYTES);
    if (self->cells)
        memcpy(larger, self->cells, self->cell_count * sizeof *larger);
    g_aligned_free(self->cells);
    self->cells = larger;
    self->has_ended = g_renew(uint64_t, self->has_ended, fc_bit_words(self->cell_room));
    memset(self->has_ended + words, 0, (fc_bit_words(self->cell_room) - words) * sizeof(uint64_t));
}

static inline void list_on(fc_crowd_link *link, uint32_t cell)
{
    if (link->length == link->room) {
        link->room += link->room / 2 + 4;
        link->flows = g_renew(uint32_t, link->flows, link->room);
    }
    link->flows[link->length++] = cell;
}

uint32_t fc_crowd_add(fc_crowd *self, const fc_flow *flow)
{
    fc_crowd_flow added = {flow->owner, (float)flow->bytes, (float)(1 / flow->bytes),
                           .limit = (float)(flow->limit_Bps / FC_TICKS_PER_S),
                           .hop_count = flow->route->count};
    uint32_t cell = self->cell_count, end = cell + fc_crowd_cells_of(&added);
    if (end > self->cell_room)
        grow(self, end);
    self->cell_count = end;
    self->cells[cell] = added;
    self->count++;
    for (int i = 0; i < flow->route->count; i++) {
        fc_hop hop = flow->route->hops[i];
        fc_crowd_link *link = &self->links[hop.link];
        if (!link->flows) {
            link->capacity = self->setup.capacity_Bps(self->setup.links, hop.link) *
                             self->setup.route_units / FC_TICKS_PER_S;
            g_array_append_val(self->used, hop.link);
        }
        self->cells[cell].hops[i] = (fc_crowd_hop){hop.link, hop.units};
        link->units += hop.units;
        list_on(link, cell);
    }
    return cell;
}

void fc_crowd_remove(fc_crowd *self, uint32_t cell)
{
    const fc_crowd_flow *flow = &self->cells[cell];
    for (uint32_t i = 0; i < flow->hop_count; i++)
        self->links[flow->hops[i].link].units -= flow->hops[i].units;
    fc_set_bit(self->has_ended, cell);
    self->ended_cells += fc_crowd_cells_of(flow);
    self->count--;
}

uint32_t fc_crowd_next(const fc_crowd *self, uint32_t cell)
{
    while (cell < self->cell_count && fc_bit(self->has_ended, cell))
        cell += fc_crowd_cells_of(&self->cells[cell]);
    return cell;
}

bool fc_crowd_compact(fc_crowd *self)
{
    if (self->ended_cells < self->cell_count / 3)
        return false;
    for (guint i = 0; i < self->used->len; i++)
        self->links[fc_crowd_used_link(self, i)].length = 0;
    uint32_t kept = 0;
    for (uint32_t cell = fc_crowd_next(self, 0); cell < self->cell_count;) {
        uint32_t cells = fc_crowd_cells_of(&self->cells[cell]);
        const fc_crowd_flow *flow =
            memmove(&self->cells[kept], &self->cells[cell], cells * sizeof *flow);
        for (uint32_t i = 0; i < flow->hop_count; i++)
            list_on(&self->links[flow->hops[i].link], kept);
        kept += cells;
        cell = fc_crowd_next(self, cell + cells);
    }
    memset(self->has_ended, 0, fc_bit_words(self->cell_count) * sizeof(uint64_t));
    self->cell_count = kept;
    self->ended_cells = 0;
    return true;
}
