/* Applies settings to a scenario and its platform. */
#include "sim/study/settings.h"

#include <string.h>

#include "base/names.h"
#include "models/platform/override.h"
#include "models/workload/workload.h"
#include "sim/study/scenario_keys.h"

void fc_settings_put(fc_value **settings, const char *key, const fc_value *value)
{
    g_autoptr(fc_value) old = *settings;
    *settings = fc_value_new(FC_MAP, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(old); i++)
        if (!fc_name_equal(fc_value_key(old, i)->text, key))
            fc_value_append(*settings, fc_value_ref(fc_value_key(old, i)),
                            fc_value_ref(fc_value_item(old, i)));
    fc_value_append(*settings, fc_value_scalar(key, FC_NOWHERE), fc_value_ref(value));
}

void fc_settings_add(fc_value **settings, const char *key, const char *text)
{
    g_autoptr(fc_value) value = fc_value_scalar(text, FC_NOWHERE);
    fc_settings_put(settings, key, value);
}

char *fc_settings_full_key(fc_diagnostics *diagnostics, const fc_value *key)
{
    g_autofree char *first = g_strndup(key->text, strcspn(key->text, "."));
    if (g_str_has_suffix(key->text, ".") || strstr(key->text, "..") || !*first)
        fc_fail(diagnostics, key->at, "'%s' is no key; write one such as network.link.latency",
                key->text);
    if (fc_name_equal(key->text, "extends") || fc_name_equal(key->text, "platform.extends"))
        fc_fail(diagnostics, key->at,
                "'extends' belongs in a platform's file; set 'platform' instead");
    if (fc_keys_find(&fc_settable_keys, first))
        return g_strdup(key->text);
    if (fc_keys_find(&fc_platform_keys, first))
        return g_strconcat("platform.", key->text, NULL);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if (fc_keys_find((*kind)->key_table, first))
            return g_strconcat("workload.", key->text, NULL);
    g_autoptr(fc_value) word = fc_value_scalar(first, key->at);
    if (fc_name_index(first,
                      "link topology routing transport oversubscription latency bandwidth") >= 0)
        fc_fail(
            diagnostics, key->at,
            "'%s' needs its path, as in network.link.latency or network.topology.oversubscription",
            first);
    g_autofree char *own = fc_keys_names(&fc_settable_keys);
    g_autofree char *known = g_strconcat(
        own, " nodes network buffers library libraries nccl faults noise adjust prices", NULL);
    fc_fail_unknown(diagnostics, word, "key", known);
    return g_strdup(key->text);
}

static int depth_of(const char *key)
{
    int depth = 0;
    for (; *key; key++)
        depth += *key == '.';
    return depth;
}

/* A setting of `total_size` replaces the file's `size`, and the other way round. */
static void drop_alternatives(fc_value **scenario, const fc_value *settings)
{
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++) {
        const char *const *keys = (*kind)->alternative_keys;
        for (int i = 0; keys[0] && i < 2; i++) {
            g_autofree char *given = g_strconcat("workload.", keys[i], NULL),
                            *other = g_strconcat("workload.", keys[1 - i], NULL);
            if (fc_value_get(settings, given))
                fc_value_set(scenario, other, NULL);
        }
    }
}

static int part_of(const char *key)
{
    return !fc_name_is_under(key, "platform") || !strchr(key, '.') ? FC_OF_SCENARIO
           : fc_name_is_under(key, "platform.libraries")           ? FC_OF_LIBRARIES
                                                                   : FC_OF_PLATFORM;
}

void fc_settings_apply(fc_value **tree, const fc_value *settings, int parts)
{
    size_t prefix = parts == FC_OF_SCENARIO ? 0 : strlen("platform.");
    if (parts == FC_OF_SCENARIO)
        drop_alternatives(tree, settings);
    /* Each pass applies the keys of one depth, and finds the next depth that occurs. */
    for (int depth = 0, next = 0; next < INT_MAX; depth = next) {
        next = INT_MAX;
        for (guint i = 0; i < fc_value_count(settings); i++) {
            const char *key = fc_value_key(settings, i)->text;
            next = depth_of(key) > depth ? MIN(next, depth_of(key)) : next;
            if (depth_of(key) == depth && part_of(key) & parts)
                fc_value_set(tree, key + prefix, fc_value_item(settings, i));
        }
    }
}

/* Whether a key reaches into one item of a list, as `network.link.ranges.0.latency` does. */
static bool picks_item(const char *key)
{
    return g_regex_match_simple("\\.\\d+(\\.|$)", key, G_REGEX_RAW, 0);
}

/* A setting of one item of a list is applied last, so that the adjustment of dependent keys does
 * not change it. */
void fc_settings_override(fc_diagnostics *diagnostics, fc_value **platform,
                          const fc_value *settings, int parts)
{
    g_autoptr(fc_value) whole = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autoptr(fc_value) of_items = fc_value_new(FC_MAP, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(settings); i++) {
        const fc_value *key = fc_value_key(settings, i);
        if (part_of(key->text) & parts)
            fc_value_append(picks_item(key->text) ? of_items : whole, fc_value_ref(key),
                            fc_value_ref(fc_value_item(settings, i)));
    }
    g_autoptr(fc_value) before = fc_value_ref(*platform);
    g_autoptr(fc_value) given = NULL;
    fc_settings_apply(&given, whole, parts);
    fc_settings_apply(platform, whole, parts);
    fc_override_follow(diagnostics, before, given, platform);
    if (parts & FC_OF_LIBRARIES && given)
        fc_override_libraries(diagnostics, before, given, platform);
    fc_settings_apply(platform, of_items, parts);
}
