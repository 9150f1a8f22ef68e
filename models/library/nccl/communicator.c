/* Describes a plan's ranks and links to NCCL, and looks up the constants of its release. */
#include "models/library/nccl/communicator.h"

fc_nccl_communicator fc_nccl_communicator_of(fc_diagnostics *diagnostics, const fc_plan *plan,
                                             fc_link_rates links)
{
    const fc_platform *platform = plan->platform;
    const fc_layout *layout = plan->layout;
    fc_nccl_communicator self = {.diagnostics = diagnostics,
                                 .platform = platform,
                                 .which = {.nodes = layout->nodes,
                                           .is_lone_gpu = layout->most == 1,
                                           .over_pcie = !links.has_nvlink && layout->most > 1,
                                           .host = platform->node.host,
                                           .stack = fc_network_stack_of(platform->link),
                                           .architecture = platform->node.device.architecture},
                                 .ranks = layout->ranks,
                                 .nodes = layout->nodes,
                                 .ranks_per_node = layout->most,
                                 .nics = fc_layout_fewest_heads(layout) * layout->nics_per_rank,
                                 .links = links};
    fc_nccl_search_channels(&self);
    return self;
}

void fc_nccl_consider(fc_nccl_communicator *self, const fc_algorithm *algorithm,
                      fc_nccl_protocol protocol)
{
    static const char *const names[] = {
        [FC_NCCL_LL] = "ll", [FC_NCCL_LL128] = "ll128", [FC_NCCL_SIMPLE] = "simple"};
    self->which.algorithm = algorithm->nccl;
    self->which.collective = fc_collectives[algorithm->collective].name;
    self->which.protocol = names[protocol];
}

const fc_value *fc_nccl_constant(const fc_nccl_communicator *self, const char *name)
{
    const fc_value *constants = fc_value_get(self->platform->library.nccl, "constants");
    return fc_nccl_select(&self->which, fc_value_get(constants, name));
}

double fc_nccl_number(const fc_nccl_communicator *self, const char *name)
{
    return fc_read_quantity(self->diagnostics, fc_nccl_constant(self, name), NULL, fc_parse_number,
                            0);
}

bool fc_nccl_flag(const fc_nccl_communicator *self, const char *name)
{
    return fc_read_bool(self->diagnostics, fc_nccl_constant(self, name), NULL, false);
}
