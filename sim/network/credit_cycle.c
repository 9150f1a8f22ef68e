/* The error of a lossless fabric that has deadlocked. */
#include "sim/network/credit_cycle.h"

void fc_fail_with_credit_cycle(const fc_network_setup *setup, const GArray *links)
{
    enum { MOST_NAMED = 32 };
    if (!fc_is_ok(setup->diagnostics))
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(links->len, MOST_NAMED); i++) {
        g_autofree char *name = fc_fabric_link_name(setup->fabric, g_array_index(links, int, i));
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    if (links->len > MOST_NAMED)
        g_string_append_printf(names, " and %u more", links->len - MOST_NAMED);
    g_set_error(&setup->diagnostics->error, FC_ERROR, FC_ERROR_STUCK,
                "the network is deadlocked by a cycle of credits: each of the links %s waits for "
                "the next to free a buffer; if the fabric has virtual lanes, set "
                "network.virtual_lanes: true",
                names->str);
}
