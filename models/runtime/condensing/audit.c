/* Winds up the condensed calls of a run, and notes for the next attempt which of them to simulate
 * message by message. */
#include "base/hash.h"
#include "models/runtime/condensing/series.h"

/* Where more than this share of a site's calls cannot be condensed, none is. */
static const double MOST_DISTURBED = 0.25;

/* Calls that share links take longer once they are simulated, and then meet their neighbours too.
 * Each attempt therefore looks further to both sides of a disturbed call. Returns whether any call
 * is new. */
static bool forbid_disturbed(fc_attempt *attempt, const fc_call_series *series)
{
    uint64_t reach = ((uint64_t)1 << attempt->number) - 1;
    bool is_new = false;
    for (guint i = 0; series->disturbed && i < series->disturbed->len; i++) {
        uint64_t number = g_array_index(series->disturbed, uint64_t, i);
        for (uint64_t near = number - MIN(reach, number); near <= number + 2 * reach; near++)
            is_new |= fc_history_forbid(attempt, fc_hash(series->key, near));
    }
    return is_new;
}

/* The next attempt leaves out the calls that were disturbed. If there are none, it rehearses every
 * pattern of entries, and if that was done already, it condenses nothing. */
static void prepare_next_attempt(const fc_condenser *self)
{
    const GPtrArray *all = self->series;
    fc_attempt *attempt = self->client.attempt;
    for (guint i = 0; i < all->len; i++) {
        const fc_call_series *series = all->pdata[i];
        series->site->counted_calls += (double)series->calls;
        series->site->disturbed_calls += (double)(series->calls - series->condensed_calls) +
                                         (series->disturbed ? series->disturbed->len : 0);
    }
    bool has_learnt = false;
    for (guint i = 0; i < all->len; i++) {
        const fc_call_series *series = all->pdata[i];
        if (series->site->disturbed_calls > MOST_DISTURBED * series->site->counted_calls)
            has_learnt |= fc_history_forbid(attempt, series->site->key);
        else
            has_learnt |= forbid_disturbed(attempt, series);
    }
    fc_call_history *history = fc_history_of(attempt);
    if (self->has_estimates && (!has_learnt || attempt->number > 0))
        history->insists = true;
    else if (!has_learnt)
        history->first_exact_attempt = attempt->number + 1;
}

static void report_traffic(fc_skip_listener *listener, const fc_call_series *series)
{
    const GArray *connections = series->call->connections;
    for (guint i = 0; i < connections->len; i++)
        listener->send_skipped(listener, &series->sends[i],
                               g_array_index(connections, fc_connection, i).messages *
                                   (double)series->condensed_calls);
}

void fc_condenser_finish(const fc_condenser *self)
{
    fc_skip_listener *listener = self->calls->program->skipped.listener;
    if (!self->series)
        return;
    for (guint i = 0; listener && i < self->series->len; i++)
        report_traffic(listener, self->series->pdata[i]);
    prepare_next_attempt(self);
}
