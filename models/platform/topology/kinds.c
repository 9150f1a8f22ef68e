/* The table of the kinds of topology. */
#include "models/platform/topology/kinds.h"

#include "base/names.h"

/* The first is the default. */
#define TOPOLOGIES(ROW)                                                                            \
    ROW(fc_topology_one_switch)                                                                    \
    ROW(fc_topology_fat_tree)                                                                      \
    ROW(fc_topology_dragonfly)                                                                     \
    ROW(fc_topology_dragonfly_plus)                                                                \
    ROW(fc_topology_torus)                                                                         \
    ROW(fc_topology_listed)

#define DECLARE(kind) extern const fc_topology_kind kind;
#define ADDRESS(kind) &(kind),
TOPOLOGIES(DECLARE)
static const fc_topology_kind *const kinds[] = {TOPOLOGIES(ADDRESS) NULL};

static char *list_kinds(void)
{
    GString *names = g_string_new(NULL);
    for (int i = 0; kinds[i]; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", kinds[i]->name);
    return g_string_free(names, FALSE);
}

static const fc_key_table *kind_table(int index)
{
    return kinds[index] ? &kinds[index]->keys : NULL;
}

#define INCLUDE_KEYS(kind) {FC_INCLUDE((kind).keys)},
static const fc_key rows[] = {{"kind", FC_KEY_TEXT, .list_choices = list_kinds,
                               .default_text = "required", .meaning = "The shape of the network"},
                              TOPOLOGIES(INCLUDE_KEYS){0}};
const fc_key_table fc_topology_keys = {
    "topology",
    "the topology",
    rows,
    .may_be_name = true,
    .kind_table = kind_table,
    .summary = "A kind's name, or a mapping with a `kind` and that kind's keys. A key of another "
               "kind gives only a warning, so that a study can vary the kind alone."};

static const fc_topology_kind *find_kind(fc_diagnostics *diagnostics, const fc_value *name)
{
    for (int i = 0; kinds[i]; i++)
        if (fc_name_equal(name->text, kinds[i]->name) ||
            (kinds[i]->alias && fc_name_equal(name->text, kinds[i]->alias)))
            return kinds[i];
    g_autofree char *names = list_kinds();
    fc_fail_unknown(diagnostics, name, "topology", names);
    return NULL;
}

fc_topology *fc_topology_read(fc_diagnostics *diagnostics, const fc_value *value, int nodes,
                              int nics, const fc_link *nic_link)
{
    const fc_value *name = fc_keys_read_name(diagnostics, value, &fc_topology_keys);
    if (value && !name)
        fc_read_required(diagnostics, value, "kind", "fat-tree");
    const fc_topology_kind *kind = name ? find_kind(diagnostics, name) : kinds[0];
    if (!kind || !fc_is_ok(diagnostics))
        return NULL;
    for (guint i = 0; value && value->keys && i < value->keys->len; i++) {
        const char *key = fc_value_key(value, i)->text;
        if (*key && !fc_name_equal(key, "kind") && !fc_keys_find(&kind->keys, key))
            fc_warn(diagnostics, fc_value_item(value, i)->at,
                    "'%s' has no effect on a topology of kind %s", key, kind->name);
    }
    return fc_topology_build(diagnostics, kind, value, nodes, nics, nic_link);
}
