/* Reads the JSON form of Open MPI's dynamic rules. The YAML parser reads it, because that keeps
 * positions for messages, and takes the trailing commas that Open MPI's own example has. */
#include "models/platform/rules_json.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/yaml.h"
#include "models/platform/tuned_rules.h"

enum { JSON_VERSION = 3 };

/* Fails unless `value` is an object. Open MPI passes over a key that is none of `keys`, so such a
 * key only draws a warning. */
static bool check_object(fc_diagnostics *diagnostics, const fc_value *value, const char *what,
                         const char *keys)
{
    if (value->kind != FC_MAP)
        fc_fail(diagnostics, value->at, "%s must be an object, in braces", what);
    for (guint i = 0; keys && fc_is_ok(diagnostics) && i < fc_value_count(value); i++) {
        const fc_value *key = fc_value_key(value, i);
        if (fc_name_index(key->text, keys) < 0)
            fc_warn(diagnostics, key->at, "'%s' has no effect; the keys of %s are: %s", key->text,
                    what, keys);
    }
    return fc_is_ok(diagnostics);
}

static bool check_array(fc_diagnostics *diagnostics, const fc_value *value, const char *what)
{
    if (value && value->kind != FC_LIST)
        fc_fail(diagnostics, value->at, "'%s' must be an array, in brackets", what);
    return fc_is_ok(diagnostics);
}

/* 0 if the key is absent. */
static uint64_t read_number(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                            uint64_t most)
{
    const fc_value *value = fc_read_scalar(diagnostics, map, key);
    guint64 number = 0;
    if (value && !g_ascii_string_to_unsigned(value->text, 10, 0, most, &number, NULL))
        fc_fail(diagnostics, value->at, "'%.40s' cannot be %s; write a whole number up to %s",
                value->text, key, fc_format_count(most).text);
    return number;
}

/* A formula for `term` lying between two keys' values, both included. */
static char *read_range(fc_diagnostics *diagnostics, const fc_value *map, const char *term,
                        const char *least_key, const char *most_key)
{
    uint64_t least = read_number(diagnostics, map, least_key, INT64_MAX), most = INT64_MAX;
    if (!fc_name_equal(fc_read_text(diagnostics, map, most_key, "inf"), "inf"))
        most = read_number(diagnostics, map, most_key, UINT64_MAX);
    if (most < least && fc_is_ok(diagnostics))
        fc_warn(diagnostics, map->at, "this never applies, since %s is below %s", most_key,
                least_key);
    return g_strdup_printf("%s >= %.0f and %s <= %.0f", term, (double)least, term, (double)most);
}

static uint64_t read_algorithm(fc_diagnostics *diagnostics, const fc_tuned_collective *collective,
                               const fc_value *rule)
{
    const fc_value *name = fc_read_required(diagnostics, rule, "alg", "1");
    if (!name || !fc_read_scalar(diagnostics, name, NULL))
        return 0;
    if (g_ascii_isdigit(*name->text))
        return read_number(diagnostics, rule, "alg", fc_tuned_last_algorithm(collective));
    return fc_read_choice(diagnostics, rule, "alg", collective->algorithms, 0);
}

static void read_message_rule(fc_diagnostics *diagnostics, const fc_tuned_collective *collective,
                              const fc_value *rule, const char *communicators, fc_value *list)
{
    if (!check_object(diagnostics, rule, "a message rule",
                      "msg_size_min msg_size_max alg faninout seg_size reqs"))
        return;
    g_autofree char *sizes =
        read_range(diagnostics, rule, collective->size, "msg_size_min", "msg_size_max");
    g_autofree char *condition = g_strdup_printf("%s and %s", communicators, sizes);
    fc_tuned_choice choice = {.at = rule->at};
    choice.algorithm = read_algorithm(diagnostics, collective, rule);
    choice.fan = read_number(diagnostics, rule, "faninout", INT_MAX);
    choice.segment_bytes = read_number(diagnostics, rule, "seg_size", FC_MAX_MESSAGE_BYTES);
    choice.requests = read_number(diagnostics, rule, "reqs", INT_MAX);
    if (fc_is_ok(diagnostics))
        fc_value_append(list, NULL, fc_tuned_rule_new(diagnostics, collective, condition, choice));
}

/* Only the first communicator rule that matches counts. So its message rules end in one that hands
 * all other sizes to the fixed rules. */
static void read_communicator_rule(fc_diagnostics *diagnostics,
                                   const fc_tuned_collective *collective, const fc_value *item,
                                   fc_value *list)
{
    static const char *const distributions[] = {"", " and N == P", " and N == 1"};
    if (!check_object(diagnostics, item, "a communicator rule",
                      "comm_size_min comm_size_max comm_rank_distribution rules"))
        return;
    g_autofree char *ranks = read_range(diagnostics, item, "P", "comm_size_min", "comm_size_max");
    int distribution = fc_read_choice(diagnostics, item, "comm_rank_distribution",
                                      "any one-per-node single-node", 0);
    g_autofree char *condition = g_strconcat(ranks, distributions[distribution], NULL);
    const fc_value *rules = fc_read_required(diagnostics, item, "rules", "[{\"alg\": 1}]");
    for (guint i = 0; check_array(diagnostics, rules, "rules") && i < fc_value_count(rules); i++)
        read_message_rule(diagnostics, collective, fc_value_item(rules, i), condition, list);
    fc_value_append(
        list, NULL,
        fc_tuned_rule_new(diagnostics, collective, condition, (fc_tuned_choice){.at = item->at}));
}

static const fc_tuned_collective *find_collective(fc_diagnostics *diagnostics, const fc_value *name)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (int id = 0; id < FC_TUNED_COLLECTIVE_IDS; id++) {
        if (fc_name_equal(name->text, fc_tuned_collectives[id].tuned_name))
            return &fc_tuned_collectives[id];
        g_string_append_printf(known, "%s%s", id ? " " : "", fc_tuned_collectives[id].tuned_name);
    }
    fc_fail_unknown(diagnostics, name, "collective", known->str);
    return NULL;
}

static void read_collective(fc_diagnostics *diagnostics, const fc_value *name,
                            const fc_value *items, fc_value **library)
{
    const fc_tuned_collective *collective = find_collective(diagnostics, name);
    if (!collective || !check_array(diagnostics, items, name->text))
        return;
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, name->at);
    for (guint i = 0; collective->name && i < fc_value_count(items) && fc_is_ok(diagnostics); i++)
        read_communicator_rule(diagnostics, collective, fc_value_item(items, i), list);
    fc_tuned_rules_set(diagnostics, collective, list, library);
}

void fc_rules_json_apply(fc_diagnostics *diagnostics, const char *path, fc_value **library)
{
    g_autoptr(fc_value) file = fc_yaml_load(diagnostics, path);
    if (!file || !check_object(diagnostics, file, "a rules file",
                               "$schema rule_file_version module collectives"))
        return;
    read_number(diagnostics, file, "rule_file_version", JSON_VERSION);
    fc_read_choice(diagnostics, file, "module", "tuned", 0);
    const fc_value *collectives =
        fc_read_required(diagnostics, file, "collectives", "{\"allreduce\": []}");
    if (!collectives || !check_object(diagnostics, collectives, "'collectives'", NULL))
        return;
    for (guint i = 0; i < fc_value_count(collectives) && fc_is_ok(diagnostics); i++)
        read_collective(diagnostics, fc_value_key(collectives, i), fc_value_item(collectives, i),
                        library);
}
