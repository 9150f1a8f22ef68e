/* Writes a platform as SimGrid XML, on which smpirun runs a real MPI program.
 *
 * Each direction of a cable is a link, at its payload rate and with no latency. A route's latency
 * is one more link that shares nothing. The settings turn SMPI's own corrections off. */
#include "base/limits.h"
#include "models/platform/export/export.h"

/* The routes grow with the square of this. */
enum { MOST_RANKS = 1024 };

typedef struct {
    fc_fabric *fabric;
    GString *links, *routes;
    GHashTable *declared;
    fc_route route;
} document;

static void write_settings(GString *out, const fc_link *link)
{
    const fc_link_range *costs = &link->ranges[0];
    g_string_append_printf(
        out,
        "<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
        "<platform version=\"4.1\">\n  <config>\n"
        "    <prop id=\"smpi/bw-factor\" value=\"0:1\"/>\n    <prop id=\"smpi/lat-factor\" "
        "value=\"0:1\"/>\n"
        "    <prop id=\"network/crosstraffic\" value=\"0\"/>\n    <prop id=\"network/weight-S\" "
        "value=\"0\"/>\n"
        "    <prop id=\"network/TCP-gamma\" value=\"0\"/>\n"
        "    <prop id=\"smpi/os\" value=\"0:%.15g:0\"/>\n    <prop id=\"smpi/ois\" "
        "value=\"0:%.15g:0\"/>\n"
        "    <prop id=\"smpi/or\" value=\"0:%.15g:0\"/>\n"
        "    <prop id=\"smpi/send-is-detached-thresh\" value=\"%d\"/>\n  </config>\n",
        costs->send_overhead_s, costs->send_overhead_s, costs->receive_overhead_s,
        (int)MIN(link->eager_limit_bytes, INT_MAX - 1) + 1);
}

/* Adds a link to the route being written, and declares it at its first use. Takes `name`. */
static void use_link(document *self, char *name, double rate_Bps, double latency_s,
                     const char *policy)
{
    g_string_append_printf(self->routes, "<link_ctn id=\"%s\"/>", name);
    if (!g_hash_table_contains(self->declared, name))
        g_string_append_printf(self->links,
                               "    <link id=\"%s\" bandwidth=\"%.15gBps\" latency=\"%.15gs\" "
                               "sharing_policy=\"%s\"/>\n",
                               name, rate_Bps, latency_s, policy);
    g_hash_table_add(self->declared, name);
}

static void write_route(document *self, int from, int to, GError **error)
{
    const fc_link *link = fc_fabric_link(self->fabric, from, to);
    fc_subflow subflow = {.from = from, .to = to, .stripes = 1};
    if (!fc_fabric_route(self->fabric, &subflow, 0, &self->route, error))
        return;
    double payload_share =
        (double)FC_MAX_MESSAGE_BYTES / fc_link_wire_bytes(link, FC_MAX_MESSAGE_BYTES);
    double latency_s = link->ranges[0].latency_s + self->route.delay_s;
    g_string_append_printf(
        self->routes, "    <route src=\"rank%04d\" dst=\"rank%04d\" symmetrical=\"NO\">", from, to);
    for (int i = 0; i < self->route.count; i++)
        use_link(self, g_strdup_printf("l%d", self->route.hops[i].link),
                 fc_fabric_capacity(self->fabric, self->route.hops[i].link) * payload_share, 0,
                 "SHARED");
    use_link(self,
             g_strdup_printf("%s-%.0fps",
                             link == self->fabric->platform->link ? "network" : "internal",
                             latency_s * 1e12),
             fc_link_payload_rate(link), latency_s, "FATPIPE");
    g_string_append(self->routes, "</route>\n");
}

/* SimGrid has one route for a pair of hosts. */
static fc_platform with_single_routes(fc_diagnostics *diagnostics, const fc_platform *platform)
{
    fc_platform single = *platform;
    if (fc_routing_divides(platform->routing, platform->topology)) {
        fc_warn(diagnostics, FC_NOWHERE,
                "SimGrid cannot spread a message over paths, so the routes are the static ones");
        single.routing = FC_ROUTING_STATIC;
    }
    if (platform->node.stripes > 1 || platform->connections > 1)
        fc_warn(diagnostics, FC_NOWHERE,
                "SimGrid cannot stripe a message, so each rank uses one NIC and one connection");
    if (platform->slow_ranks->len || fc_noise_is_on(&platform->noise))
        fc_warn(diagnostics, FC_NOWHERE, "slow ranks and noise are not exported");
    return single;
}

void fc_export_simgrid(fc_diagnostics *diagnostics, GString *out, const fc_platform *platform,
                       const fc_placement *placement, uint64_t seed)
{
    if (placement->ranks > MOST_RANKS) {
        fc_fail(diagnostics, FC_NOWHERE,
                "SimGrid's file lists a route for every pair of ranks, so the limit is %d; "
                "give --ranks to export the first of these %d",
                MOST_RANKS, placement->ranks);
        return;
    }
    fc_platform single = with_single_routes(diagnostics, platform);
    g_autoptr(fc_fabric) fabric = fc_fabric_new(&single, placement, seed);
    g_autoptr(GString) routes = g_string_new(NULL);
    g_autoptr(GHashTable) declared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    document self = {fabric, out, routes, declared, {0}};
    write_settings(out, platform->link);
    g_string_append(out, "  <zone id=\"fabric\" routing=\"Full\">\n");
    /* smpirun takes the hosts in the order of their names, hence the leading zeros. 20000f is the
     * speed that it assumes for the real machine, so computation takes its real time. */
    for (int rank = 0; rank < placement->ranks; rank++)
        g_string_append_printf(out, "    <host id=\"rank%04d\" speed=\"20000f\"/>\n", rank);
    for (int from = 0; from < placement->ranks; from++)
        for (int to = 0; to < placement->ranks && fc_is_ok(diagnostics); to++)
            if (from != to)
                write_route(&self, from, to, &diagnostics->error);
    g_string_append_printf(out, "%s  </zone>\n</platform>\n", routes->str);
    fc_route_clear(&self.route);
}
