/* Looks up the constants of a release for the case that a communicator is considering. */
#include "models/library/nccl/communicator.h"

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
