/* Walks the key tables of platforms and scenarios. */
#include "build-tools/reference/tables.h"

#include "models/library/request.h"
#include "models/platform/platform.h"
#include "models/workload/md/system.h"
#include "models/workload/training/exchange.h"
#include "models/workload/training/profiles.h"
#include "sim/study/scenario_keys.h"
#include "validate/readers/logs.h"

static gboolean has_name(const void *key, const void *name)
{
    return g_str_equal(((const fc_key *)key)->name, name);
}

static void add_keys(GPtrArray *keys, const fc_key_table *table)
{
    for (const fc_key *key = table->rows; key->name; key++)
        if (key->type == FC_KEY_INCLUDE)
            add_keys(keys, key->table);
        else if (!g_ptr_array_find_with_equal_func(keys, key->name, has_name, NULL))
            g_ptr_array_add(keys, (void *)key);
}

GPtrArray *fc_reference_keys(const fc_key_table *table)
{
    GPtrArray *keys = g_ptr_array_new();
    add_keys(keys, table);
    return keys;
}

/* Two keys of a platform have tables that belong to workloads, which a platform cannot refer to. */
const fc_key_table *fc_reference_table_of(const fc_key *key)
{
    if (key == fc_keys_find(&fc_platform_keys, "training"))
        return &fc_training_profile_keys;
    if (key == fc_keys_find(&fc_platform_keys, "md"))
        return &fc_md_system_keys;
    return key->table;
}

static void add_tables(GPtrArray *tables, const fc_key_table *table)
{
    if (!table || g_ptr_array_find(tables, table, NULL))
        return;
    g_assert(table->id && table->summary);
    for (guint i = 0; i < tables->len; i++)
        g_assert_cmpstr(((const fc_key_table *)tables->pdata[i])->id, !=, table->id);
    g_ptr_array_add(tables, (void *)table);
    for (int i = 0; table->kind_table && table->kind_table(i); i++)
        add_tables(tables, table->kind_table(i));
    g_autoptr(GPtrArray) keys = fc_reference_keys(table);
    for (guint i = 0; i < keys->len; i++)
        add_tables(tables, fc_reference_table_of(keys->pdata[i]));
}

GPtrArray *fc_reference_tables(fc_reference_part last)
{
    GPtrArray *tables = g_ptr_array_new();
    add_tables(tables, &fc_platform_keys);
    if (last >= FC_SCENARIO_TABLES)
        add_tables(tables, &fc_scenario_keys);
    if (last >= FC_OTHER_TABLES) {
        add_tables(tables, &fc_exchange_keys);
        add_tables(tables, &fc_rule_keys);
        add_tables(tables, &fc_manifest_keys);
    }
    return tables;
}
