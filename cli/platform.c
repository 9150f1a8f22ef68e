/* fabricast platform: shows, imports and exports a platform. */
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/report/platform.h"
#include "models/platform/export/export.h"
#include "models/platform/import/import.h"
#include "models/platform/survey.h"
#include "sim/study/allocation.h"

static const fc_flag flags[] = {
    {"route", "A,B", "show: the route from rank A to rank B (default: first to last)", NULL},
    {"link", "L", "import: the link, when the file gives no speeds", NULL},
    {"oversubscription", "R", "import: that of the leaves, when the file counts no cables", NULL},
    {"ranks", "N", "export: the ranks to write hosts for (default all)", "ranks"},
    {"placement", "P", "block (the default), cyclic, random or a host file", "placement"},
    {"seed", "N", "For hashed routes and random placement (default 1)", "seed"},
    {"format", "F", "show: table, csv or json; export: graphviz or simgrid", NULL},
    {"output", "FILE", "Write to a file instead of standard output", NULL},
    {0},
};

static bool load(fc_invocation *invocation, fc_allocation *self)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    fc_read_unused(diagnostics, invocation->flags, "link oversubscription",
                   "except on import; use --set");
    g_autoptr(fc_value) scenario = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autoptr(fc_value) name = invocation->operands[1] ? fc_command_operand(invocation, 1) : NULL;
    if (name && fc_value_get(invocation->flags, "platform"))
        fc_fail(diagnostics, FC_NOWHERE,
                "the platform is named twice; keep the argument or --platform");
    fc_value_set(&scenario, "platform", name);
    g_auto(fc_case) one = fc_case_only(diagnostics, scenario, invocation->settings);
    return fc_allocation_read(diagnostics, &one, self);
}

static fc_subflow read_pair(fc_invocation *invocation, int ranks)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    const fc_value *given = fc_value_get(invocation->flags, "route");
    g_auto(GStrv) words = fc_text_words(fc_read_text(diagnostics, given, NULL, ""), ",:- ");
    if (given && g_strv_length(words) != 2)
        fc_fail(diagnostics, given->at, "give two ranks, as in --route 0,63");
    int ends[2] = {0, ranks - 1};
    for (int i = 0; i < 2 && given && fc_is_ok(diagnostics); i++) {
        g_autoptr(fc_value) rank = fc_value_scalar(words[i], given->at);
        ends[i] = fc_read_int(diagnostics, rank, NULL, 0, ranks - 1, 0);
    }
    return (fc_subflow){.from = ends[0], .to = ends[1], .stripes = 1};
}

static json_t *describe_route(fc_invocation *invocation, const fc_allocation *self)
{
    fc_subflow subflow = read_pair(invocation, self->placement->ranks);
    g_autoptr(fc_fabric) fabric = fc_fabric_new(self->platform, self->placement, self->seed);
    g_auto(fc_route) route = {0};
    bool asked = fc_value_get(invocation->flags, "route");
    if (!fc_is_ok(&invocation->diagnostics) || subflow.from == subflow.to ||
        !fc_fabric_route(fabric, &subflow, 0, &route,
                         asked ? &invocation->diagnostics.error : NULL))
        return NULL;
    json_t *links = json_array();
    for (int i = 0; i < route.count; i++) {
        g_autofree char *name = fc_fabric_link_name(fabric, route.hops[i].link);
        json_array_append_new(
            links, json_pack("{sosisfsf}", "link", fc_json_text(name), "number", route.hops[i].link,
                             "bandwidth_Bps", fc_fabric_capacity(fabric, route.hops[i].link),
                             "share", (double)route.hops[i].units / fabric->units));
    }
    const fc_link *link = fc_fabric_link(fabric, subflow.from, subflow.to);
    return json_pack("{sisisisfsIsIso}", "from", subflow.from, "to", subflow.to, "switches",
                     route.switches, "latency_s", link->ranges[0].latency_s + route.delay_s,
                     "packet_payload_bytes", (json_int_t)link->mtu_bytes, "packet_overhead_bytes",
                     (json_int_t)link->packet_overhead_bytes, "links", links);
}

static void show(fc_invocation *invocation)
{
    g_auto(fc_allocation) self = {0};
    if (!fc_command_check_format(invocation) || !load(invocation, &self))
        return;
    const fc_platform *platform = self.platform;
    fc_survey survey = fc_survey_of(platform->topology);
    fc_parts parts = platform->topology->parts;
    g_auto(GStrv) routings = g_strsplit(FC_ROUTING_NAMES, " ", -1);
    json_t *row = json_pack(
        "{soso sisisi ss*ss* sosssf ssss sisisisisi sfsf sisb}", "name",
        fc_json_text(platform->name), "description", fc_json_text(platform->description), "nodes",
        platform->nodes, "ranks", fc_platform_ranks(platform), "nics", parts.nics, "device",
        platform->node.device.name, "internal",
        platform->node.internal ? platform->node.internal->name : NULL, "link",
        fc_json_text(platform->link->name), "transport", platform->link->transport, "bandwidth_Bps",
        platform->link->bandwidth_Bps, "topology", platform->topology->summary, "routing",
        routings[platform->routing], "switches", parts.switches, "cables",
        parts.nic_cables + parts.switch_cables + parts.long_cables, "switch_cables",
        parts.switch_cables + parts.long_cables, "failed_cables", survey.failed_cables, "islands",
        survey.islands, "bisection_Bps", survey.bisection_Bps, "full_bisection_Bps",
        survey.full_bisection_Bps, "diameter", survey.diameter, "diameter_is_sampled",
        survey.diameter_is_sampled);
    int domain_size = platform->node.domain_size;
    if (domain_size > 1)
        json_object_update_new(row, json_pack("{sisi}", "domain_size", domain_size, "domains",
                                              fc_divide_up(platform->nodes, domain_size)));
    json_object_update(row, platform->cost);
    g_autoptr(json_t) document = json_pack("{siso so*}", "version", 1, "platform", row, "route",
                                           describe_route(invocation, &self));
    if (fc_is_ok(&invocation->diagnostics))
        fc_command_print(invocation, document, "platform", fc_platform_write);
}

/* Loads the imported platform to check it, and warns if its network is disconnected. */
static void check_import(fc_diagnostics *diagnostics, const fc_value *tree)
{
    g_autoptr(fc_platform) platform = fc_platform_read(diagnostics, tree);
    int islands = platform ? fc_survey_of(platform->topology).islands : 1;
    /* Nodes with several NICs may have one in each piece. */
    if (platform && islands > platform->node.nics)
        fc_warn(
            diagnostics, tree->at,
            "the network is in %d pieces that no cable joins; a run across them ends with status 3",
            islands);
}

static void import(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    fc_read_unused(diagnostics, invocation->flags, "route ranks placement seed format platform",
                   "on import");
    if (fc_value_count(invocation->settings) && fc_is_ok(diagnostics))
        fc_fail(diagnostics, FC_NOWHERE, "import takes no settings; edit the file that it writes");
    if (!fc_command_expect(invocation, 2, 2, "the file to import"))
        return;
    fc_import_options options = {
        fc_read_text(diagnostics, invocation->flags, "link", NULL),
        fc_read_quantity(diagnostics, invocation->flags, "oversubscription", fc_parse_ratio, 0)};
    g_autoptr(fc_value) tree = fc_platform_import(diagnostics, invocation->operands[1], options);
    if (tree)
        check_import(diagnostics, tree);
    g_autoptr(GString) text = fc_is_ok(diagnostics) ? fc_imported_text(tree) : NULL;
    if (text)
        fc_command_emit(invocation, text);
}

static void export(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    bool xml_file =
        g_str_has_suffix(fc_read_text(diagnostics, invocation->flags, "output", ""), ".xml");
    bool simgrid = fc_read_choice(diagnostics, invocation->flags, "format",
                                  "graphviz simgrid dot xml", xml_file) %
                   2;
    fc_read_unused(diagnostics, invocation->flags, "route", "on export");
    g_auto(fc_allocation) self = {0};
    if (!load(invocation, &self))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (simgrid)
        fc_export_simgrid(diagnostics, text, self.platform, self.placement, self.seed);
    else
        fc_export_graphviz(text, self.platform);
    if (fc_is_ok(diagnostics))
        fc_command_emit(invocation, text);
}

static void run(fc_invocation *invocation)
{
    static const struct {
        const char *name;
        void (*run)(fc_invocation *invocation);
    } actions[] = {{"show", show}, {"import", import}, {"export", export}};
    if (!fc_command_expect(invocation, 1, 2, "show, import or export, and a file"))
        return;
    g_autofree char *names = FC_NAMES_OF(actions);
    g_autoptr(fc_value) name = fc_command_operand(invocation, 0);
    int action = fc_read_choice(&invocation->diagnostics, name, NULL, names, -1);
    if (action >= 0)
        actions[action].run(invocation);
}

const fc_command fc_command_platform = {
    .name = "platform",
    .operands = "show|import|export FILE",
    .summary = "Describe a platform, or convert one from or for another tool",
    .examples = "import reads a fabric from the output of ibnetdiscover, iblinkinfo or scontrol "
                "show topology,\n"
                "from Slurm's topology.conf or topology.yaml, or from a cluster in SimGrid's XML.\n"
                "It drafts a node from NCCL's topology XML or the output of nvidia-smi topo "
                "-m.\n\nExamples:\n"
                "  fabricast platform show h100-ndr --route 0,1023\n"
                "  fabricast platform import fabric.txt -o cluster.yaml\n"
                "  fabricast platform export teaching | dot -Tsvg -o teaching.svg\n"
                "  fabricast platform export edr-64 --format simgrid -o edr-64.xml\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, flags, NULL},
    .has_own_formats = true,
    .run = run,
};
