/* What the attempts at a run have learnt about its calls. */
#include "models/runtime/condensing/history.h"

enum { MOST_CONDENSING_ATTEMPTS = 8 };

static void free_history(void *memory)
{
    fc_call_history *self = memory;
    g_hash_table_unref(self->rehearsals);
    g_hash_table_unref(self->in_full);
    g_free(self);
}

fc_call_history *fc_history_of(fc_attempt *attempt)
{
    if (!attempt->calls) {
        attempt->calls = g_new(fc_call_history, 1);
        *attempt->calls = (fc_call_history){
            .rehearsals = g_hash_table_new_full(NULL, NULL, NULL, fc_rehearsals_free),
            .in_full = g_hash_table_new(NULL, NULL),
            .first_exact_attempt = MOST_CONDENSING_ATTEMPTS};
        attempt->free_calls = free_history;
    }
    return attempt->calls;
}

fc_rehearsals *fc_history_rehearsals(fc_call_history *self, uint64_t key, int ranks)
{
    fc_rehearsals *found = g_hash_table_lookup(self->rehearsals, GSIZE_TO_POINTER(key));
    if (!found) {
        found = fc_rehearsals_new(ranks);
        g_hash_table_insert(self->rehearsals, GSIZE_TO_POINTER(key), found);
    }
    return found;
}

bool fc_history_allows(const fc_attempt *attempt, uint64_t key)
{
    const fc_call_history *self = attempt->calls;
    if (!self || attempt->number == 0)
        return true;
    int first = GPOINTER_TO_INT(g_hash_table_lookup(self->in_full, GSIZE_TO_POINTER(key)));
    return attempt->number < self->first_exact_attempt && (first == 0 || attempt->number < first);
}

bool fc_history_forbid(fc_attempt *attempt, uint64_t key)
{
    GHashTable *in_full = fc_history_of(attempt)->in_full;
    return !g_hash_table_contains(in_full, GSIZE_TO_POINTER(key)) &&
           g_hash_table_insert(in_full, GSIZE_TO_POINTER(key),
                               GINT_TO_POINTER(attempt->number + 1));
}
