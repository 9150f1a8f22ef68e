/* Finds the cables of a subnet that have come up narrower or slower than their neighbours. */
#include "models/platform/import/subnet.h"

enum { MOST_NAMED = 10 };

static bool joins_switches(const fc_subnet_cable *cable)
{
    return cable->ends[0]->is_switch && cable->ends[1]->is_switch;
}

/* The switch or the node at one end; NULL for an adapter that is left out. */
static const char *name_at(const fc_subnet *subnet, const fc_subnet_cable *cable, int end)
{
    const fc_subnet_device *device = cable->ends[end];
    return device->is_switch ? subnet->inventory->switches->pdata[device->number] : device->node;
}

/* A cable's neighbours share a switch or a node with it, and join the same kinds of device. Returns
 * one that is faster, if at least half of them are. */
static const fc_subnet_cable *faster_neighbour(const fc_subnet *subnet, GHashTable *cables_at,
                                               const fc_subnet_cable *cable)
{
    const fc_subnet_cable *found = NULL;
    int neighbours = 0, faster = 0;
    for (int end = 0; end < 2; end++) {
        const GPtrArray *all = g_hash_table_lookup(cables_at, name_at(subnet, cable, end));
        for (guint i = 0; i < all->len; i++) {
            const fc_subnet_cable *other = all->pdata[i];
            if (other == cable || joins_switches(other) != joins_switches(cable))
                continue;
            neighbours++;
            if (other->rate_Bps <= cable->rate_Bps)
                continue;
            faster++;
            found = found && found->rate_Bps <= other->rate_Bps ? found : other;
        }
    }
    return 2 * faster >= neighbours ? found : NULL;
}

static void warn(const fc_subnet *subnet, const fc_subnet_cable *cable,
                 const fc_subnet_cable *neighbour)
{
    g_autoptr(GString) text = g_string_new("the link");
    for (int end = 0; end < 2; end++)
        g_string_append_printf(text, " %s %s port %d", end ? "and" : "between",
                               cable->ends[end]->is_switch ? name_at(subnet, cable, end)
                                                           : cable->ends[end]->description,
                               cable->ports[end]);
    g_string_append_printf(text, " runs at %dx %s, ", cable->lanes, cable->speed);
    if (neighbour)
        g_string_append_printf(text, "below its neighbours' %dx %s", neighbour->lanes,
                               neighbour->speed);
    else
        g_string_append_printf(text, "but could be %s", cable->could_be);
    fc_warn(subnet->inventory->diagnostics, subnet->inventory->at, "%s", text->str);
}

void fc_subnet_warn_of_slow_cables(const fc_subnet *subnet)
{
    g_autoptr(GHashTable) cables_at =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) cables = g_ptr_array_new();
    for (guint i = 0; i < subnet->cables->len; i++) {
        fc_subnet_cable *cable = &g_array_index(subnet->cables, fc_subnet_cable, i);
        if (cable->rate_Bps == 0 || !name_at(subnet, cable, 0) || !name_at(subnet, cable, 1))
            continue;
        g_ptr_array_add(cables, cable);
        for (int end = 0; end < 2; end++) {
            char *name = (char *)name_at(subnet, cable, end); /* equal names are one string */
            if (!g_hash_table_contains(cables_at, name))
                g_hash_table_insert(cables_at, name, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(cables_at, name), cable);
        }
    }
    int count = 0;
    for (guint i = 0; i < cables->len; i++) {
        const fc_subnet_cable *cable = cables->pdata[i],
                              *neighbour = faster_neighbour(subnet, cables_at, cable);
        if ((neighbour || cable->could_be) && count++ < MOST_NAMED)
            warn(subnet, cable, neighbour);
    }
    if (count > MOST_NAMED)
        fc_warn(subnet->inventory->diagnostics, subnet->inventory->at,
                "%d more links run below their neighbours; the platform gives each its own 'link'",
                count - MOST_NAMED);
}
