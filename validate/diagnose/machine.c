/* Chooses the platform for a set of logs, and sets each log on it. */
#include "validate/diagnose/machine.h"

#include "base/names.h"
#include "sim/study/scenario.h"
#include "validate/diagnose/draft.h"
#include "validate/readers/lines.h"
#include "validate/readers/nccl_debug.h"

/* Another GPU has another NVLink, so an H800 cannot be judged as an H100. A calibration holds only
 * for the GPU that it was made on, and so does not change. */
static void match_gpu(fc_diagnostics *diagnostics, const fc_machine *self, const fc_value *tree,
                      fc_curve *curve, const char *found, const char *own_preset)
{
    const fc_device *own = &self->read->node.device;
    const fc_link *internal = self->read->node.internal;
    if (fc_gpu_is_card(curve->device) && internal && fc_name_equal(internal->family, "nvlink") &&
        !self->assumptions && fc_curve_ranks(curve) > fc_curve_nodes(curve))
        fc_warn(diagnostics, FC_NOWHERE,
                "the log's GPU is %s, a PCIe card, but %s joins the platform's GPUs; check "
                "nodes.internal",
                curve->device, internal->name);
    if (!own_preset || !g_strcmp0(found, own_preset))
        return;
    bool replaces = found && own->is_gpu && !fc_value_get(tree, "calibration") &&
                    !fc_value_get(self->settings, "nodes.device");
    if (replaces)
        fc_settings_add(&curve->variables, "nodes.device", found);
    fc_warn(diagnostics, FC_NOWHERE, "the log's GPU is %s, and not the platform's %s; %s%s",
            curve->device, own->name,
            replaces ? "it is judged with nodes.device: " : "the verdict may be wrong for it",
            replaces ? found : "");
}

/* NCCL uses switches that reduce only if it is told to, which few logs show. But without them, an
 * allreduce on n nodes sends 2 (n - 1) / n times its size out of each. */
static void infer_collnet(const fc_machine *self, fc_curve *curve)
{
    int nodes = fc_curve_nodes(curve) / self->read->node.domain_size;
    if (!self->read->sharp || !curve->device || nodes <= 2 ||
        fc_curve_collective(curve) != &fc_collectives[FC_ALLREDUCE] ||
        (curve->debug && curve->debug->enables_collnet != FC_NOT_LOGGED))
        return;
    fc_sample last = fc_curve_sample(curve, curve->samples->len - 1);
    if (2.0 * (nodes - 1) / nodes * (double)last.bytes / last.time_s >
        self->read->node.domain_size * self->read->node.nics * self->read->link->bandwidth_Bps)
        fc_settings_add(&curve->variables, "nccl.collnet", "true");
}

/* OSU's point-to-point tests over NCCL launch a kernel for each message, as sendrecv_perf does. */
static void run_pair_as_nccl(fc_curve *curve)
{
    const fc_collective *collective = fc_curve_collective(curve);
    if (!collective || !collective->paired || !curve->ranks_are_sure ||
        fc_curve_ranks(curve) != 2 || g_strcmp0(fc_curve_metadata(curve, "library"), "nccl") != 0)
        return;
    fc_value_set(&curve->metadata, "algorithm", NULL);
    fc_settings_add(&curve->variables, "collective", "sendrecv");
}

static void add_network(fc_diagnostics *diagnostics, const fc_value *network, fc_value **settings)
{
    g_auto(GStrv) parts =
        fc_log_match("^ *(?:(\\d+) *(?:x(?!dr *$|gmi)|\\*) *)?(\\S.*?) *$", network->text);
    if (!parts) {
        fc_fail(diagnostics, network->at,
                "give a link, or the NICs of a node and their link, as in 8xndr");
        return;
    }
    g_autoptr(fc_value) nics = fc_value_scalar(parts[1], network->at);
    g_autoptr(fc_value) link = fc_value_scalar(parts[2], network->at);
    fc_settings_put(settings, "network.link", link);
    if (*parts[1])
        fc_settings_put(settings, "nodes.nics", nics);
}

static void assume_platform(fc_diagnostics *diagnostics, fc_machine *self, const GPtrArray *curves)
{
    g_auto(fc_diagnostics) guesses = {0}; /* its warnings are about calibrating */
    bool is_usual = false;
    self->platform =
        fc_is_ok(diagnostics) ? fc_draft_usual_platform(&guesses, curves, &is_usual) : NULL;
    fc_diagnostics_take_error(diagnostics, &guesses);
    self->is_interior_assumed = !is_usual && !fc_value_get(self->settings, "nodes.internal");
    self->is_network_assumed = !fc_value_get(self->settings, "network.link");
    self->assumptions =
        g_strdup(!self->is_network_assumed ? ""
                 : is_usual ? "That is the network that this GPU is usually sold with."
                            : "That is the slowest network that carries what was measured, so a "
                              "faulty faster one would look the same.");
}

static void describe_assumptions(fc_machine *self, bool crosses_network)
{
    const fc_platform *platform = self->read;
    const fc_node *node = &platform->node;
    GString *text = g_string_new("No platform was given, so ");
    g_string_append_printf(text, "a node is taken to have %d %s", node->ranks,
                           node->device.is_gpu ? "x "
                           : node->ranks == 1  ? "rank"
                                               : "ranks");
    if (node->device.is_gpu)
        g_string_append(text, g_str_equal(node->device.name, "custom") ? "an unknown GPU"
                                                                       : node->device.name);
    if (node->device.is_gpu && node->internal)
        g_string_append_printf(text, " on %s", node->internal->name);
    if (node->domain_size > 1)
        g_string_append_printf(text, ", which joins racks of %d nodes", node->domain_size);
    if (crosses_network)
        g_string_append_printf(text, ", and %d x %s to one switch", node->nics,
                               platform->link->name);
    g_string_append_c(text, '.');
    if (node->device.is_gpu && node->internal && self->is_interior_assumed)
        g_string_append(text, " The link between the GPUs is a guess, so a faulty faster one may "
                              "look the same; give yours with --set nodes.internal=LINK.");
    if (crosses_network && self->is_network_assumed)
        g_string_append_printf(text, " %s Give yours in the form --network %dx%s.",
                               self->assumptions, node->nics, platform->link->name);
    g_free(self->assumptions);
    self->assumptions = g_string_free(text, FALSE);
}

fc_machine fc_machine_new(fc_diagnostics *diagnostics, const fc_logs *logs,
                          const fc_value *settings, const fc_value *network)
{
    fc_machine self = {fc_value_ref(logs->platform), .settings = fc_value_ref(settings)};
    if (network)
        add_network(diagnostics, network, &self.settings);
    if (!self.platform && !fc_value_get(settings, "platform") && logs->curves->len)
        assume_platform(diagnostics, &self, logs->curves);
    g_autoptr(fc_value) scenario = fc_value_new(FC_MAP, FC_NOWHERE);
    fc_value_set(&scenario, "platform", self.platform);
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_case) one =
        fc_is_ok(diagnostics) ? fc_case_only(&quiet, scenario, self.settings) : (fc_case){0};
    self.read = one.platform ? fc_platform_read(&quiet, one.platform) : NULL;
    self.hosts = fc_host_map_new(self.assumptions ? NULL : self.read, logs->curves);
    if (!self.read)
        return self;
    if (!fc_value_get(one.scenario, "placement"))
        fc_host_map_place(diagnostics, &self.hosts, logs->curves);
    bool crosses_network = false;
    const char *gpu = NULL;
    g_autofree char *preset = NULL;
    g_autofree char *own_preset = fc_draft_find_device(self.read->node.device.name);
    for (guint i = 0; i < logs->curves->len; i++) {
        fc_curve *curve = logs->curves->pdata[i];
        if (curve->workload || fc_curve_metadata(curve, "schedule"))
            continue;
        crosses_network |=
            fc_curve_nodes(curve) > (curve->device ? self.read->node.domain_size : 1);
        if (curve->device && g_strcmp0(gpu, curve->device) != 0) {
            g_free(preset);
            preset = fc_draft_find_device(gpu = curve->device);
        }
        if (curve->device && *curve->device)
            match_gpu(diagnostics, &self, one.platform, curve, preset, own_preset);
        infer_collnet(&self, curve);
        run_pair_as_nccl(curve);
    }
    if (self.assumptions)
        describe_assumptions(&self, crosses_network);
    return self;
}

void fc_machine_clear(fc_machine *machine)
{
    fc_value_unref(machine->platform);
    fc_value_unref(machine->settings);
    fc_platform_free(machine->read);
    fc_host_map_clear(&machine->hosts);
    g_free(machine->assumptions);
}
