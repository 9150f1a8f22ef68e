/* How busy the links of a run were. A link's load is its bytes over what it could have carried. */
#include "sim/engine/observe/loads.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

enum {
    LISTED_LINKS = 5,
    MOST_COUNTED_LINKS = 256,
    MOST_DRAWN_SWITCHES = 600,
    MOST_DRAWN_ARCS = 20000
};

enum {
    LEAF_SPINE,
    SPINE_CORE,
    IN_GROUP,
    BETWEEN_GROUPS,
    BETWEEN_SITES,
    SWITCHES,
    NICS,
    INSIDE,
    PCIE,
    MEMORY,
    TIERS
};
static const char *const tier_names[TIERS] = {
    "leaf to spine",    "spine to core", "inside groups", "between groups", "between sites",
    "between switches", "NICs",          "inside nodes",  "PCIe",           "memory"};

typedef struct {
    int links; /* that carried anything */
    double load_sum, most_load, usual_Bps;
} tier;

static double load_of(const fc_loads *self, int link)
{
    const fc_fabric *fabric = self->fabric;
    double bytes = self->link_bytes[fabric->stand_ins ? fabric->stand_ins[link].link : link];
    if (bytes == 0 || self->run_s == 0)
        return 0;
    /* Links that differ only by rounding tie, and are listed in their own order. */
    return round(1e9 * bytes / fc_fabric_capacity(fabric, link) / self->run_s) / 1e9;
}

GArray *fc_loads_busiest(const fc_loads *self, guint most)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(int));
    for (int link = 0; link < self->fabric->link_count; link++) {
        double load = load_of(self, link);
        guint place = links->len;
        while (place > 0 && load > load_of(self, g_array_index(links, int, place - 1)))
            place--;
        if (load > 0 && place < most)
            g_array_insert_val(links, place, link);
        g_array_set_size(links, MIN(links->len, most));
    }
    return links;
}

static int tier_of(const fc_fabric *fabric, const int *level, int link)
{
    if (link == fabric->backplane_link)
        return SWITCHES;
    if (link >= fabric->first_port_link)
        return link < fabric->first_internal_link || link >= fabric->first_duplex_link ? NICS
               : link < fabric->first_pcie_link                                        ? INSIDE
               : link < fabric->first_memory_link                                      ? PCIE
                                                                                       : MEMORY;
    const fc_arc *arc = &fabric->arcs[link];
    int group = fabric->platform->topology->group_size, top = MAX(level[arc->from], level[arc->to]);
    int site = fabric->platform->topology->site_switches;
    if (site && arc->from / site != arc->to / site)
        return BETWEEN_SITES;
    if (group)
        return arc->from / group == arc->to / group ? IN_GROUP : BETWEEN_GROUPS;
    return top == 1 ? LEAF_SPINE : top == 2 ? SPINE_CORE : SWITCHES;
}

/* A link that has failed, or a NIC's limit on both ways together, is no member of its tier. */
static void measure_tiers(const fc_loads *self, const int *level, tier tiers[TIERS])
{
    GArray *rates[TIERS];
    for (int i = 0; i < TIERS; i++)
        rates[i] = g_array_new(FALSE, FALSE, sizeof(double));
    for (int link = 0; link < self->fabric->first_duplex_link; link++) {
        double rate_Bps = fc_fabric_capacity(self->fabric, link);
        if (rate_Bps == 0)
            continue;
        int index = tier_of(self->fabric, level, link);
        double load = load_of(self, link);
        g_array_append_val(rates[index], rate_Bps);
        tiers[index].links += load > 0;
        tiers[index].load_sum += load;
        tiers[index].most_load = MAX(tiers[index].most_load, load);
    }
    for (int i = 0; i < TIERS; i++) {
        gsl_sort((double *)(void *)rates[i]->data, 1, rates[i]->len);
        tiers[i].usual_Bps = rates[i]->len ? g_array_index(rates[i], double, rates[i]->len / 2) : 0;
        g_array_unref(rates[i]);
    }
}

static bool is_slow(const fc_loads *self, const tier *tiers, const int *level, int link)
{
    return link < self->fabric->first_duplex_link &&
           fc_fabric_capacity(self->fabric, link) <
               tiers[tier_of(self->fabric, level, link)].usual_Bps * (1 - 1e-9);
}

static json_t *describe_link(const fc_loads *self, const tier *tiers, const int *level, int link)
{
    const fc_fabric *fabric = self->fabric;
    int index = tier_of(fabric, level, link);
    double rate_Bps = fc_fabric_capacity(fabric, link), usual_Bps = tiers[index].usual_Bps;
    g_autofree char *name = fc_fabric_link_name(fabric, link);
    return json_pack("{sosssfsfso*}", "link", fc_json_text(name), "tier", tier_names[index], "load",
                     load_of(self, link), "bandwidth_Bps", rate_Bps, "speed",
                     is_slow(self, tiers, level, link) ? json_real(rate_Bps / usual_Bps) : NULL);
}

/* Switches that routes pool are drawn as one. Each line has the load of its busiest cable. */
static json_t *describe_map(const fc_loads *self, const int *level)
{
    const fc_fabric *fabric = self->fabric;
    const fc_topology *topology = fabric->platform->topology;
    size_t count = topology->switches->len;
    if (count > MOST_DRAWN_SWITCHES || fabric->first_port_link > MOST_DRAWN_ARCS)
        return NULL;
    g_autofree double *loads =
        g_new0(double, count *count); /* the diagonal has each switch's NICs */
    g_autofree bool *joined = g_new0(bool, count *count);
    for (int link = 0; link < fabric->first_internal_link; link++) {
        int port = (link - fabric->first_port_link) / 2;
        bool is_arc = link < fabric->first_port_link;
        size_t from = is_arc ? fabric->arcs[link].from : fc_topology_switch_at(topology, port),
               to = is_arc ? (size_t)fabric->arcs[link].to : from,
               cell = MIN(from, to) * count + MAX(from, to);
        loads[cell] = MAX(loads[cell], load_of(self, link));
        joined[cell] |= fc_fabric_capacity(fabric, link) > 0;
    }
    json_t *switches = json_array(), *cables = json_array();
    for (size_t from = 0; from < count; from++) {
        g_autofree char *name = fc_fabric_switch_name(fabric, (int)from);
        json_array_append_new(switches,
                              json_pack("{sosisf}", "name", fc_json_text(name), "level",
                                        level[from], "nic_load", loads[from * count + from]));
        for (size_t to = from + 1; to < count; to++)
            if (joined[from * count + to])
                json_array_append_new(
                    cables, json_pack("[iif]", (int)from, (int)to, loads[from * count + to]));
    }
    return json_pack("{soso}", "switches", switches, "cables", cables);
}

/* Parallel cables have one name, and count together. NULL if too many links carried anything. */
static json_t *count_bytes(const fc_loads *self)
{
    g_autoptr(json_t) counts = json_object();
    for (int link = 0; link < self->fabric->first_internal_link; link++) {
        double bytes = load_of(self, link) * fc_fabric_capacity(self->fabric, link) * self->run_s *
                       self->result_share;
        g_autofree char *name = bytes > 0 ? fc_fabric_link_name(self->fabric, link) : NULL;
        if (name)
            json_object_set_new(counts, name,
                                fc_json_count(round(fc_json_get_number(counts, name) + bytes)));
        if (json_object_size(counts) > MOST_COUNTED_LINKS)
            return NULL;
    }
    return g_steal_pointer(&counts);
}

void fc_loads_report(const fc_loads *self, bool wants_map, json_t *explanation)
{
    g_autofree int *level = fc_topology_levels(self->fabric->platform->topology);
    tier tiers[TIERS] = {{0}};
    measure_tiers(self, level, tiers);
    json_t *used = json_array(), *busiest = json_array();
    for (int i = 0; i < TIERS; i++)
        if (tiers[i].most_load > 0)
            json_array_append_new(used, json_pack("{sssisfsf}", "tier", tier_names[i], "links",
                                                  tiers[i].links, "mean_load",
                                                  tiers[i].load_sum / tiers[i].links, "most_load",
                                                  tiers[i].most_load));
    g_autoptr(GArray) links = fc_loads_busiest(self, LISTED_LINKS);
    for (guint i = 0; i < links->len; i++)
        json_array_append_new(busiest,
                              describe_link(self, tiers, level, g_array_index(links, int, i)));
    int slowest = -1;
    for (int link = 0; link < self->fabric->link_count; link++)
        if (load_of(self, link) > (slowest < 0 ? 0 : load_of(self, slowest)) &&
            is_slow(self, tiers, level, link))
            slowest = link;
    json_object_set_new(explanation, "link_bytes", count_bytes(self));
    if (slowest >= 0)
        json_object_set_new(explanation, "slow_link", describe_link(self, tiers, level, slowest));
    json_object_update_new(explanation, json_pack("{sososfso*}", "busiest_links", busiest, "tiers",
                                                  used, "nic_load", tiers[NICS].most_load, "map",
                                                  wants_map ? describe_map(self, level) : NULL));
}
