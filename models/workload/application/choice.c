/* Reads which algorithms an application's workload names for its collectives. */
#include "models/workload/application/choice.h"

#include "base/names.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/registry.h"

static const fc_value *name_for(const fc_value *algorithms, fc_collective_id id, bool under_nccl)
{
    if (algorithms && algorithms->text)
        return fc_algorithm_find(id, algorithms->text, under_nccl) ? algorithms : NULL;
    for (guint i = 0; i < fc_value_count(algorithms); i++)
        if (fc_collective_find(fc_value_key(algorithms, i)->text) == &fc_collectives[id])
            return fc_value_item(algorithms, i);
    return NULL;
}

/* A Lua file becomes a mapping from the collective that it is for. */
static fc_value *read_names(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_value *given = fc_value_get(workload, "algorithm");
    const fc_collective *collective =
        fc_is_lua_file(given) ? fc_lua_file_collective(diagnostics, given) : NULL;
    fc_value *algorithms = collective ? NULL : fc_value_ref(given);
    if (collective)
        fc_value_set(&algorithms, collective->name, given);
    return algorithms;
}

void fc_choice_check(fc_diagnostics *diagnostics, const fc_value *workload)
{
    g_autoptr(fc_value) algorithms = read_names(diagnostics, workload);
    for (guint i = 0; algorithms && algorithms->keys && i < fc_value_count(algorithms); i++) {
        const fc_collective *collective =
            fc_collective_read(diagnostics, fc_value_key(algorithms, i));
        const fc_value *name = fc_read_scalar(diagnostics, fc_value_item(algorithms, i), NULL);
        g_autoptr(fc_lua_algorithm) loaded =
            collective && fc_is_lua_file(name)
                ? fc_lua_algorithm_load(diagnostics, name, collective)
                : NULL;
        if (collective && name && !loaded && !fc_name_equal(name->text, "auto"))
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
        if (name_for(algorithms, id, false))
            return;
    fc_algorithm_read(diagnostics, FC_ALLREDUCE, algorithms, false);
}

fc_choice fc_choice_read(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_platform *platform)
{
    fc_choice self = {.given = read_names(diagnostics, workload), .platform = platform};
    for (int id = 0; id < FC_COLLECTIVE_COUNT; id++)
        self.named[id] = name_for(self.given, id, platform->library.kind == FC_NCCL);
    return self;
}

void fc_choice_clear(fc_choice *self)
{
    g_clear_pointer(&self->given, fc_value_unref);
}

static void warn_if_unused(fc_diagnostics *diagnostics, const fc_choice *self, const fc_value *name)
{
    bool is_used = !name || fc_name_equal(name->text, "auto");
    for (int id = 0; id < FC_COLLECTIVE_COUNT; id++)
        is_used |= self->is_called[id] && self->named[id] == name;
    if (!is_used)
        fc_warn(diagnostics, name->at,
                "'%s' has no effect on the collectives that the program calls", name->text);
}

void fc_choice_warn_if_unused(fc_diagnostics *diagnostics, const fc_choice *self)
{
    if (self->given && self->given->text)
        warn_if_unused(diagnostics, self, self->given);
    for (guint i = 0; i < fc_value_count(self->given); i++)
        warn_if_unused(diagnostics, self, fc_value_item(self->given, i));
}

/* NCCL may choose any of its algorithms by itself. */
bool fc_choice_may_be(const fc_choice *self, bool (*test)(const fc_algorithm *algorithm))
{
    if (self->platform->library.kind == FC_NCCL && !self->platform->primitives.are_used)
        return true;
    for (int id = 0; id < FC_COLLECTIVE_COUNT; id++) {
        const fc_value *name = name_for(self->given, id, false);
        const fc_algorithm *algorithm = name ? fc_algorithm_find(id, name->text, false) : NULL;
        if (algorithm && test(algorithm))
            return true;
    }
    return false;
}
