/* Finds ties: uses of one clock by several events of an instant in which it moves. */
#include "sim/engine/ties.h"

#include <glib.h>

/* The latest instant in which a clock was used. */
typedef struct {
    fc_ticks instant, first_reading;
    uint64_t first_event;
    bool is_shared; /* another event has used it since */
} clock_use;

struct fc_ties {
    GHashTable *uses; /* by the address of the clock */
    uint64_t event;
    bool has_tie;
};

fc_ties *fc_ties_new(void)
{
    fc_ties *self = g_new0(fc_ties, 1);
    self->uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return self;
}

void fc_ties_free(fc_ties *self)
{
    g_hash_table_unref(self->uses);
    g_free(self);
}

void fc_ties_next_event(fc_ties *self)
{
    self->event++;
}

/* A clock that has only caught up with the present delays nothing. */
static gboolean was_tie(void *clock, void *its_use, void *unused G_GNUC_UNUSED)
{
    const clock_use *use = its_use;
    return use->is_shared && *(const fc_ticks *)clock > MAX(use->first_reading, use->instant);
}

void fc_ties_note_use(fc_ties *self, fc_ticks *clock, fc_ticks now)
{
    clock_use *use = g_hash_table_lookup(self->uses, clock);
    if (use && use->instant == now) {
        use->is_shared |= use->first_event != self->event;
        return;
    }
    if (use)
        self->has_tie |= was_tie(clock, use, NULL);
    else
        g_hash_table_insert(self->uses, clock, use = g_new(clock_use, 1));
    *use = (clock_use){now, *clock, self->event, false};
}

bool fc_ties_were_found(const fc_ties *self)
{
    return self->has_tie || g_hash_table_find(self->uses, was_tie, NULL);
}
