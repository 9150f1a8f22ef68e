/* Names the faults of a point's platform, and places them on the map of its network. */
#include "base/limits.h"
#include "sim/analysis/explain/explain.h"

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_platform *platform;
    const fc_placement *placement;
} context;

typedef struct {
    const char *part; /* "link", "nic", "switch" or "rank"; NULL if the fault has no effect */
    GString *text;
    int ends[2]; /* the switches that it lies between; the same one twice if it is at a switch */
    bool has_failed;
} fault_note;

static int switch_of_node(const fc_topology *topology, int node)
{
    return fc_topology_switch_at(topology, fc_topology_port(topology, node, 0));
}

static void describe_speed(const context *self, const fc_value *fault, bool is_plural,
                           fault_note *found)
{
    double speed = fc_read_bool(self->diagnostics, fault, "failed", false)
                       ? 0
                       : fc_read_quantity(self->diagnostics, fault, "speed", fc_parse_fraction, 1);
    found->has_failed = speed == 0;
    if (found->has_failed)
        g_string_append(found->text, is_plural ? " have failed" : " has failed");
    else if (speed < 1)
        g_string_append_printf(found->text, " %s at %g%% of full speed", is_plural ? "run" : "runs",
                               100 * speed);
    else
        found->part = NULL;
}

static void describe_link(const context *self, const fc_value *fault, fault_note *found)
{
    const fc_value *ends = fc_value_get(fault, "link");
    const char *from = fc_value_item(ends, 0)->text, *to = fc_value_item(ends, 1)->text;
    int first = fc_topology_find_switch(self->platform->topology, from),
        second = fc_topology_find_switch(self->platform->topology, to),
        cables = fc_read_int(self->diagnostics, fault, "cables", 1, INT_MAX, 0);
    found->part = first < 0 || second < 0 ? "nic" : "link";
    found->ends[0] = first < 0 ? second : first;
    found->ends[1] = second < 0 ? first : second;
    if (cables)
        g_string_printf(found->text, "%d cable%s", cables, cables == 1 ? "" : "s");
    g_string_append_printf(found->text, "%s between %s and %s", cables ? "" : "the link", from, to);
    describe_speed(self, fault, cables > 1, found);
}

static void describe_switch(const context *self, const fc_value *fault, fault_note *found)
{
    const char *name = fc_value_get(fault, "switch")->text;
    found->part = "switch";
    found->ends[0] = found->ends[1] = fc_topology_find_switch(self->platform->topology, name);
    g_string_printf(found->text, "the switch %s", name);
    describe_speed(self, fault, false, found);
}

/* A rank that the job does not have is no fault of this run. */
static void describe_rank(const context *self, const fc_value *fault, fault_note *found)
{
    int rank = fc_read_int(self->diagnostics, fault, "rank", 0, INT_MAX, 0);
    if (rank >= self->placement->ranks)
        return;
    int node = self->placement->locations[rank].node;
    double slowdown = fc_read_quantity(self->diagnostics, fault, "slowdown", fc_parse_number, 1),
           delay_s = fc_read_quantity(self->diagnostics, fault, "delay", fc_parse_time, 0);
    g_autofree char *name = fc_topology_node_name(self->platform->topology, node);
    found->part = slowdown > 1 || delay_s > 0 ? "rank" : NULL;
    found->ends[0] = found->ends[1] = switch_of_node(self->platform->topology, node);
    g_string_printf(found->text, "rank %d on %s", rank, name);
    if (slowdown > 1)
        g_string_append_printf(found->text, " computes %g times as long%s", slowdown,
                               delay_s > 0 ? " and" : "");
    if (delay_s > 0)
        g_string_append_printf(found->text, " starts %s late", fc_format_time(delay_s).text);
}

/* Under adaptive routing the map shows one switch for each pool. */
static int drawn_as(const fc_platform *platform, int index)
{
    return fc_routing_pools(platform->routing, platform->topology)
               ? fc_topology_switch(platform->topology, index)->pool
               : index;
}

void fc_explain_faults(const fc_point *point)
{
    const fc_value *faults = fc_value_get(point->platform, "faults");
    if (fc_value_count(faults) == 0)
        return;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
    int ranks = fc_read_int(&quiet, point->scenario, "ranks", 1, FC_MAX_RANKS, 1);
    g_autoptr(fc_placement) placement =
        platform ? fc_placement_read(&quiet, point->scenario, platform, ranks, point->seed) : NULL;
    context self = {&quiet, platform, placement};
    g_autoptr(json_t) texts = json_array();
    g_autoptr(json_t) marks = json_array();
    for (guint i = 0; placement && i < fc_value_count(faults); i++) {
        const fc_value *fault = fc_value_item(faults, i);
        g_autoptr(GString) text = g_string_new(NULL);
        fault_note found = {.text = text};
        if (fc_value_get(fault, "rank"))
            describe_rank(&self, fault, &found);
        else if (fc_value_get(fault, "link"))
            describe_link(&self, fault, &found);
        else
            describe_switch(&self, fault, &found);
        if (!found.part)
            continue;
        json_array_append_new(texts, fc_json_text(text->str));
        json_array_append_new(
            marks, json_pack("{sssos[ii]sb}", "part", found.part, "text", fc_json_text(text->str),
                             "ends", drawn_as(platform, found.ends[0]),
                             drawn_as(platform, found.ends[1]), "failed", found.has_failed));
    }
    if (json_array_size(texts))
        json_object_set(point->result, "faults", texts);
    json_object_set(json_object_get(point->result, "map"), "faults", marks);
}
