/* Compares each point of a study with its baseline: the point that has the baseline's value of one
 * key, such as `variant`, and is otherwise the same. */
#include "sim/study/baseline.h"

#include "base/names.h"

static bool is_named(const char *key, const char *value, const char *name)
{
    g_auto(GStrv) halves = g_strsplit(name, "=", 2);
    return fc_name_equal(value, name) ||
           (halves[0] && halves[1] && fc_name_equal(value, g_strstrip(halves[1])) &&
            (fc_name_equal(key, g_strstrip(halves[0])) ||
             fc_name_equal(fc_name_last_word(key), halves[0])));
}

/* Finds the key that has the value `name` at some point, and returns {key: value}. */
static json_t *find_choice(fc_diagnostics *diagnostics, const fc_study *study, const fc_value *name)
{
    g_autoptr(json_t) found = json_object();
    g_autoptr(json_t) known = json_object();
    for (guint i = 0; i < study->len; i++) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(fc_study_point(study, i)->choices, key, value)
        {
            if (is_named(key, json_string_value(value), name->text))
                json_object_set(found, key, value);
            if (!json_object_get(known, key))
                json_object_set(known, key, value);
        }
    }
    json_t *hints = json_object_size(found) ? found : known;
    void *first = json_object_iter(hints);
    if (!first)
        fc_fail(diagnostics, name->at, "a baseline is one of several points; vary something");
    else if (json_object_size(found) != 1)
        fc_fail(diagnostics, name->at, "'%s' is %s of this study; write one such as '%s=%s'",
                name->text,
                json_object_size(found) ? "a value of several keys"
                                        : "no variant, platform or varied value",
                json_object_iter_key(first), json_string_value(json_object_iter_value(first)));
    return fc_is_ok(diagnostics) ? g_steal_pointer(&found) : NULL;
}

static json_t *usual_choice(const fc_study *study)
{
    const json_t *choices = study->len > 1 ? fc_study_point(study, 0)->choices : NULL;
    const char *key = json_object_get(choices, "variant") ? "variant" : "platform";
    json_t *value = json_object_get(choices, key);
    return value ? json_pack("{sO}", key, value) : NULL;
}

/* A point's choices as a text, with those of `choice`, unless NULL, in place of its own. */
static char *identity_with(const fc_point *point, json_t *choice)
{
    g_autoptr(json_t) choices = json_copy(point->choices);
    json_object_update(choices, choice);
    return json_dumps(choices, JSON_COMPACT | JSON_SORT_KEYS);
}

int *fc_baselines_find(fc_diagnostics *diagnostics, const fc_study *study, const fc_value *name)
{
    if (!fc_is_ok(diagnostics) || (name && !fc_read_scalar(diagnostics, name, NULL)))
        return NULL;
    g_autoptr(json_t) choice = name ? find_choice(diagnostics, study, name) : usual_choice(study);
    if (!choice)
        return NULL;
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = study->len; i-- > 0;)
        g_hash_table_insert(indices, identity_with(fc_study_point(study, i), NULL),
                            GUINT_TO_POINTER(i + 1));
    int *baselines = g_new(int, study->len);
    for (guint i = 0; i < study->len; i++) {
        g_autofree char *wanted = identity_with(fc_study_point(study, i), choice);
        baselines[i] = GPOINTER_TO_INT(g_hash_table_lookup(indices, wanted)) - 1;
    }
    return baselines;
}

/* Runs that have a throughput are compared by it, since they may differ in their work, as steps of
 * different batches do. Returns false unless both have a time. */
static bool set_speedup(json_t *own, const json_t *base, const char *throughput_key)
{
    double own_s = fc_json_get_number(own, "time_s"), base_s = fc_json_get_number(base, "time_s"),
           own_rate = throughput_key ? fc_json_get_number(own, throughput_key) : 0,
           base_rate = throughput_key ? fc_json_get_number(base, throughput_key) : 0;
    if (own_s <= 0 || base_s <= 0)
        return false;
    json_object_set_new(
        own, "speedup",
        json_real(own_rate > 0 && base_rate > 0 ? own_rate / base_rate : base_s / own_s));
    return true;
}

static void compare_jobs(const json_t *jobs, const json_t *base_jobs, const char *throughput_key)
{
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        /* The job in the same place is tried first, in case two jobs have one name. */
        for (size_t j = 0; j < json_array_size(base_jobs); j++) {
            const json_t *base = json_array_get(base_jobs, (i + j) % json_array_size(base_jobs));
            if (json_equal(json_object_get(job, "name"), json_object_get(base, "name"))) {
                set_speedup(job, base, throughput_key);
                break;
            }
        }
    }
}

void fc_baselines_apply(const fc_study *study, const int *baselines)
{
    for (guint i = 0; baselines && i < study->len; i++) {
        json_t *own = fc_study_point(study, i)->result;
        const fc_point *base = baselines[i] < 0 ? NULL : fc_study_point(study, baselines[i]);
        const char *throughput_key = fc_study_point(study, i)->kind->throughput_key;
        if (!base || !set_speedup(own, base->result, throughput_key))
            continue;
        g_autofree char *name = fc_point_name(base);
        json_object_set_new(own, "baseline", fc_json_text(name));
        compare_jobs(json_object_get(own, "jobs"), json_object_get(base->result, "jobs"),
                     throughput_key);
    }
}

json_t *fc_baselines_describe(const fc_study *study, const int *baselines)
{
    g_autoptr(json_t) choice = json_object();
    g_autoptr(json_t) keys = json_object();
    for (guint i = 0; baselines && i < study->len; i++) {
        if (baselines[i] < 0)
            continue;
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(fc_study_point(study, baselines[i])->choices, key, value)
        {
            bool is_shared =
                json_equal(value, json_object_get(fc_study_point(study, i)->choices, key));
            json_object_set(is_shared ? keys : choice, key, value);
        }
    }
    void *chosen = json_object_iter(choice);
    if (!chosen)
        return NULL;
    json_object_del(keys, json_object_iter_key(chosen));
    json_t *same = json_array();
    for (void *entry = json_object_iter(keys); entry; entry = json_object_iter_next(keys, entry))
        json_array_append_new(same, json_string(json_object_iter_key(entry)));
    return json_pack("{sssOso}", "key", json_object_iter_key(chosen), "value",
                     json_object_iter_value(chosen), "same", same);
}
