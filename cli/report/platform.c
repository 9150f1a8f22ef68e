/* The figures of `platform show`, for people. */
#include "cli/report/platform.h"

#include "base/units.h"
#include "cli/report/table.h"

/* Appends `before`, a key's value and `after`, unless the key is missing or empty. */
static void add(GString *out, const json_t *row, const char *before, const char *key, fc_show show,
                const char *after)
{
    g_autofree char *cell = fc_table_cell(json_object_get(row, key), show);
    if (*cell)
        g_string_append_printf(out, "%s%s%s", before, cell, after);
}

static void write_route(GString *out, const json_t *route)
{
    static const fc_column columns[] = {{"link", "link", FC_SHOW_TEXT},
                                        {"bandwidth_Bps", "bandwidth", FC_SHOW_LINK_RATE},
                                        {"share", "share of the bytes", FC_SHOW_SHARE}};
    add(out, route, "\nFrom rank ", "from", FC_SHOW_TEXT, "");
    add(out, route, " to rank ", "to", FC_SHOW_TEXT, "");
    add(out, route, ": ", "latency_s", FC_SHOW_TIME, " of latency");
    add(out, route, ", through ", "switches", FC_SHOW_COUNT,
        fc_json_get_number(route, "switches") == 1 ? " switch\n\n" : " switches\n\n");
    fc_table_write(out, json_object_get(route, "links"), columns, G_N_ELEMENTS(columns));
}

void fc_platform_write(GString *out, const json_t *document)
{
    const json_t *row = json_object_get(document, "platform");
    add(out, row, "", "name", FC_SHOW_TEXT, "");
    add(out, row, ": ", "description", FC_SHOW_TEXT, "");
    add(out, row, "\n\nnodes      ", "nodes", FC_SHOW_COUNT, "");
    add(out, row, "\nranks      ", "ranks", FC_SHOW_COUNT, "");
    add(out, row, ", on ", "device", FC_SHOW_TEXT, "");
    add(out, row, ", joined in a node by ", "internal", FC_SHOW_TEXT, "");
    add(out, row, "\ndomains    ", "domains", FC_SHOW_COUNT, "");
    add(out, row, ", in each of which that link joins ", "domain_size", FC_SHOW_COUNT, " nodes");
    add(out, row, "\nNICs       ", "nics", FC_SHOW_COUNT, "");
    add(out, row, ", ", "link", FC_SHOW_TEXT, "");
    add(out, row, " at ", "bandwidth_Bps", FC_SHOW_LINK_RATE, "");
    add(out, row, " over ", "transport", FC_SHOW_TEXT, "");
    add(out, row, "\ntopology   ", "topology", FC_SHOW_TEXT, "");
    add(out, row, "\nrouting    ", "routing", FC_SHOW_TEXT, "");
    add(out, row, "\nswitches   ", "switches", FC_SHOW_COUNT, "");
    add(out, row, "\ncables     ", "cables", FC_SHOW_COUNT, "");
    add(out, row, ", of which ", "switch_cables", FC_SHOW_COUNT, " join switches");
    if (fc_json_get_number(row, "failed_cables") > 0)
        add(out, row, " and ", "failed_cables", FC_SHOW_COUNT, " failed");
    double full_Bps = fc_json_get_number(row, "full_bisection_Bps"),
           bisection_Bps = fc_json_get_number(row, "bisection_Bps");
    if (full_Bps > 0)
        g_string_append_printf(
            out, "\nbisection  %s each way, %.0f%% of what half the NICs can send",
            fc_format_link_rate(bisection_Bps).text, 100 * bisection_Bps / full_Bps);
    add(out, row,
        json_is_true(json_object_get(row, "diameter_is_sampled")) ? "\ndiameter   at least "
                                                                  : "\ndiameter   ",
        "diameter", FC_SHOW_COUNT, " cables from NIC to NIC\n");
    if (json_object_get(row, "cost")) {
        add(out, row, "cost       ", "cost", FC_SHOW_MONEY, "");
        add(out, row, " ", "currency", FC_SHOW_TEXT, "");
        g_string_append(out, json_is_true(json_object_get(row, "example_prices"))
                                 ? ", at example prices\n"
                                 : "\n");
    }
    if (fc_json_get_number(row, "islands") > 1)
        add(out, row, "\nThe network is in ", "islands", FC_SHOW_COUNT,
            " pieces that cannot reach each other.\n");
    if (json_object_get(document, "route"))
        write_route(out, json_object_get(document, "route"));
}
