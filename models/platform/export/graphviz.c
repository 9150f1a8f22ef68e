/* Draws a platform's wiring in Graphviz's language. Parallel cables are one edge with a count. */
#include <string.h>

#include "models/platform/export/export.h"

/* Names appear only in labels, never as identifiers, so this is the one place that escapes them. */
static void append_label(GString *out, const char *text)
{
    g_string_append(out, "label=\"");
    for (; *text; text++)
        if (*text == '&')
            g_string_append(out, "&amp;");
        else
            g_string_append_c(strchr("\"\\", *text) ? g_string_append_c(out, '\\') : out, *text);
    g_string_append_c(out, '"');
}

static void end_edge(GString *out, int count, double rate_Bps, double usual_Bps)
{
    g_autofree char *times = count > 1 ? g_strdup_printf("%d x ", count) : g_strdup("");
    if (rate_Bps == 0)
        g_string_append_printf(out, " [label=\"%sfailed\", color=red, style=dashed]", times);
    else if (count > 1 || rate_Bps != usual_Bps)
        g_string_append_printf(out, " [label=\"%s%s\"]", times, fc_format_link_rate(rate_Bps).text);
    g_string_append(out, ";\n");
}

/* A box around the nodes of each scale-up domain. */
static void draw_domains(GString *out, const fc_platform *platform)
{
    int size = platform->node.domain_size;
    for (int first = 0; size > 1 && first < platform->nodes; first += size) {
        g_autofree char *name =
            g_strdup_printf("domain %d, %s", first / size, platform->node.internal->name);
        g_string_append_printf(out, "  subgraph cluster%d {", first / size);
        append_label(out, name);
        for (int node = first; node < MIN(first + size, platform->nodes); node++)
            g_string_append_printf(out, "; n%d", node);
        g_string_append(out, "}\n");
    }
}

void fc_export_graphviz(GString *out, const fc_platform *platform)
{
    const fc_topology *topology = platform->topology;
    const fc_graph *graph = topology->graph;
    g_autofree char *title = g_strdup_printf("%s: unlabelled cables are %s", platform->name,
                                             fc_format_link_rate(topology->nic_Bps).text);
    append_label(g_string_append(out, "graph fabric {\n  "), title);
    g_string_append(out, ";\n  rankdir=BT;\n  overlap=false;\n");
    for (int i = 0; i < graph->switch_count; i++) {
        g_string_append_printf(out, "  s%d [shape=box, style=filled, fillcolor=lightblue, ", i);
        append_label(out, fc_topology_switch(topology, i)->name);
        g_string_append(out, "];\n");
    }
    for (int node = 0; node < topology->nodes; node++) {
        g_autofree char *name = fc_topology_node_name(topology, node);
        g_string_append_printf(out, "  n%d [", node);
        append_label(out, name);
        g_string_append(out, "];\n");
        for (int nic = 0; nic < fc_topology_nics_of(topology, node); nic++) {
            int port = fc_topology_port(topology, node, nic);
            g_string_append_printf(out, "  n%d -- s%d", node,
                                   fc_topology_switch_at(topology, port));
            end_edge(out, 1, fc_topology_port_Bps(topology, port), topology->nic_Bps);
        }
    }
    draw_domains(out, platform);
    for (const fc_arc *arc = graph->arcs, *end = arc + graph->arc_count, *next; arc < end;
         arc = next) {
        for (next = arc; next < end && next->from == arc->from && next->to == arc->to &&
                         next->bandwidth_Bps == arc->bandwidth_Bps;)
            next++;
        if (arc->from > arc->to)
            continue;
        g_string_append_printf(out, "  s%d -- s%d", arc->from, arc->to);
        end_edge(out, (int)(next - arc), arc->bandwidth_Bps, topology->nic_Bps);
    }
    g_string_append(out, "}\n");
}
