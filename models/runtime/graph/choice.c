/* Reads which algorithms an application's workload names for its collectives. */
#include "base/names.h"
#include "models/collective/lua/written.h"
#include "models/collective/registry.h"
#include "models/runtime/graph/running.h"

const fc_value *fc_choice_for(const fc_value *algorithms, fc_collective_id id, bool under_nccl)
{
    if (algorithms && algorithms->text)
        return fc_algorithm_find(id, algorithms->text, under_nccl) ? algorithms : NULL;
    for (guint i = 0; i < fc_value_count(algorithms); i++)
        if (fc_collective_find(fc_value_key(algorithms, i)->text) == &fc_collectives[id])
            return fc_value_item(algorithms, i);
    return NULL;
}

fc_value *fc_choice_read(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_value *given = fc_value_get(workload, "algorithm");
    const fc_collective *collective =
        fc_is_lua_file(given) ? fc_written_collective(diagnostics, given) : NULL;
    fc_value *algorithms = collective ? NULL : fc_value_ref(given);
    if (collective)
        fc_value_set(&algorithms, collective->name, given);
    return algorithms;
}

void fc_application_check(fc_diagnostics *diagnostics, const fc_value *workload)
{
    g_autoptr(fc_value) algorithms = fc_choice_read(diagnostics, workload);
    fc_read_quantity(diagnostics, workload, "compute_scale", fc_parse_number, 1);
    for (guint i = 0; algorithms && algorithms->keys && i < fc_value_count(algorithms); i++) {
        const fc_collective *collective =
            fc_collective_read(diagnostics, fc_value_key(algorithms, i));
        const fc_value *name = fc_read_scalar(diagnostics, fc_value_item(algorithms, i), NULL);
        g_autoptr(fc_written) written = collective && fc_is_lua_file(name)
                                            ? fc_written_load(diagnostics, name, collective)
                                            : NULL;
        if (collective && name && !written && !fc_name_equal(name->text, "auto"))
            fc_algorithm_read(diagnostics, fc_collective_id_of(collective), name, false);
    }
    if (!algorithms || algorithms->keys || !fc_read_scalar(diagnostics, algorithms, NULL) ||
        fc_name_equal(algorithms->text, "auto"))
        return;
    if (fc_name_equal(algorithms->text, "all") || strchr(algorithms->text, ','))
        fc_fail(
            diagnostics, algorithms->at,
            "a program takes one algorithm; compare several with --vary algorithm=ring,binomial");
    for (int id = 0; id < FC_COLLECTIVE_COUNT; id++)
        if (fc_choice_for(algorithms, id, false))
            return;
    fc_algorithm_read(diagnostics, FC_ALLREDUCE, algorithms, false);
}

static void warn_if_unused(const fc_application *self, const bool *is_called, const fc_value *name)
{
    bool is_used = !name || fc_name_equal(name->text, "auto");
    for (int id = 0; id < FC_COLLECTIVE_COUNT; id++)
        is_used |= is_called[id] &&
                   fc_choice_for(self->algorithms, id,
                                 self->environment.platform->library.kind == FC_NCCL) == name;
    if (!is_used)
        fc_warn(self->diagnostics, name->at,
                "'%s' has no effect on the collectives that the program calls", name->text);
}

void fc_choice_warn_if_unused(const fc_application *self, const bool *is_called)
{
    if (self->algorithms && self->algorithms->text)
        warn_if_unused(self, is_called, self->algorithms);
    for (guint i = 0; i < fc_value_count(self->algorithms); i++)
        warn_if_unused(self, is_called, fc_value_item(self->algorithms, i));
}

bool fc_choice_may_be(const fc_application *self, bool (*test)(const fc_algorithm *algorithm))
{
    bool under_nccl = self->environment.platform->library.kind == FC_NCCL &&
                      !self->environment.platform->primitives.are_used;
    for (int id = 0; id < FC_COLLECTIVE_COUNT && !under_nccl; id++) {
        const fc_value *name = fc_choice_for(self->algorithms, id, false);
        const fc_algorithm *algorithm = name ? fc_algorithm_find(id, name->text, false) : NULL;
        if (algorithm && test(algorithm))
            return true;
    }
    return under_nccl;
}
