/* The table of link models. */
#include "sim/network/link_models.h"

#include "base/names.h"

#define LINK_MODELS(ROW)                                                                           \
    ROW(fc_flow_model)                                                                             \
    ROW(fc_packet_model)                                                                           \
    ROW(fc_loggp_model)                                                                            \
    ROW(fc_primitives_model)

#define DECLARE(row) extern const fc_link_model row; // NOLINT(readability-redundant-declaration)
#define ADDRESS(row) &(row),
LINK_MODELS(DECLARE)
static const fc_link_model *const models[] = {LINK_MODELS(ADDRESS) NULL};

const fc_link_model *fc_link_model_at(int index)
{
    g_assert(index >= 0 && index < (int)G_N_ELEMENTS(models));
    return models[index];
}

const fc_link_model *fc_link_model_named(const char *name)
{
    const fc_link_model *const *model = models;
    while (*model && !fc_name_equal(name, (*model)->name))
        model++;
    return *model;
}

char *fc_link_model_names(void)
{
    GString *names = g_string_new(models[0]->name);
    for (int i = 1; models[i]; i++)
        g_string_append_printf(names, " %s", models[i]->name);
    return g_string_free(names, FALSE);
}

char *fc_link_model_help(void)
{
    GString *help = g_string_new(NULL);
    for (int i = 0; models[i]; i++)
        g_string_append_printf(help, i == 0 ? "%s (the default): %s" : "; %s: %s", models[i]->name,
                               models[i]->summary);
    return g_string_free(help, FALSE);
}
