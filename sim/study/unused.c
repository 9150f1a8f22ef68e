/* Warns of what the user has set and no run of a study has used.
 *
 * A setting draws a warning only if it has no effect at any point that has it. So a sweep over
 * sizes does not complain that its small messages have no handshake. The keys of a platform's own
 * file describe the machine for all its uses, and draw no warning; only its faults do. */
#include "sim/study/unused.h"

#include <string.h>

#include "base/names.h"
#include "sim/run/facts.h"
#include "sim/study/needs.h"

/* One key as the user wrote it, or one fault. */
typedef struct finding {
    char *subject; /* such as "'network.link.gap'" */
    fc_position at;
    const struct finding *parent; /* the mapping or the key that it was given for; may be NULL */
    char *reason;                 /* why it had no effect, at the first point where it had none */
    bool is_used;
} finding;

typedef struct {
    GPtrArray *findings;
    GHashTable *by_name;
    const fc_point *point;
    const json_t *facts; /* NULL for a point that has not finished, which may use anything */
} point_check;

static void free_finding(void *memory)
{
    finding *one = memory;
    g_free(one->subject);
    g_free(one->reason);
    g_free(one);
}

/* Returns the finding of a subject, which is new if need be. They are told apart by file or flag
 * and not by line, so that all the values in one list of `vary` share a finding. */
static finding *find(point_check *self, const char *subject, int index, fc_position at)
{
    g_autofree char *name = g_strdup_printf("%s %d %s", subject, index, at.source ? at.source : "");
    finding *one = g_hash_table_lookup(self->by_name, name);
    if (one)
        return one;
    one = g_memdup2(&(finding){.subject = g_strdup(subject), .at = at}, sizeof *one);
    g_ptr_array_add(self->findings, one);
    g_hash_table_insert(self->by_name, g_steal_pointer(&name), one);
    return one;
}

/* Records the outcome at one point. A NULL reason means that it was used there. */
static void note(finding *one, const char *reason)
{
    one->is_used |= !reason;
    if (!one->reason)
        one->reason = g_strdup(reason);
}

static void check_value(point_check *self, const char *key, const fc_value *value,
                        const finding *parent)
{
    g_autofree char *subject = g_strdup_printf("'%s: %s'", key, value->text);
    finding *one = find(self, subject, 0, value->at);
    one->parent = parent;
    if (!one->is_used)
        note(one, self->facts ? fc_needs_check_value(key, value, self->facts).text : NULL);
}

/* Checks a key and those below it. `is_setting` is false for the keys of a file that `extends` a
 * platform, which draw a warning only for a reason that holds for any workload. */
static void check_key(point_check *self, const char *key, const fc_value *value,
                      const finding *parent, bool is_setting)
{
    if (fc_name_index(fc_name_last_word(key), "description source version") >= 0)
        return;
    g_autofree char *subject = g_strdup_printf("'%s'", key);
    finding *one = find(self, subject, 0, value->at);
    one->parent = parent;
    if (!one->is_used) {
        fc_reason reason = self->facts ? fc_needs_check(key, self->facts) : (fc_reason){0};
        note(one, is_setting || reason.is_general ? reason.text : NULL);
    }
    if (value->text && is_setting)
        check_value(self, key, value, one);
    for (guint i = 0; value->keys && i < fc_value_count(value); i++) {
        g_autofree char *inner = g_strconcat(key, ".", fc_value_key(value, i)->text, NULL);
        if (*fc_value_key(value, i)->text)
            check_key(self, inner, fc_value_item(value, i), one, is_setting);
    }
}

/* An entry of `libraries` holds keys of the platform, which apply only under that library. */
static void check_libraries(point_check *self, const char *key, const fc_value *value)
{
    g_autoptr(fc_value) tree = NULL;
    fc_value_set(&tree, key, value);
    const fc_value *entries = fc_value_get(tree, "libraries");
    for (guint i = 0; entries->keys && i < fc_value_count(entries); i++) {
        const char *name = fc_value_key(entries, i)->text;
        const fc_value *entry = fc_value_item(entries, i);
        bool applies = fc_library_applies(name, fc_value_get(self->point->platform, "library"));
        g_autofree char *subject = g_strdup_printf("'libraries.%s'", name);
        note(find(self, subject, 0, value->at),
             applies ? NULL : "has no effect, since no run is under that library");
        for (guint j = 0; applies && entry->keys && j < fc_value_count(entry); j++)
            check_key(self, fc_value_key(entry, j)->text, fc_value_item(entry, j), NULL, true);
    }
}

static void check_scenario_key(point_check *self, const char *key, const fc_value *value)
{
    const json_t *result = self->point->result;
    if (fc_name_equal(key, "seed"))
        note(find(self, "'seed'", 0, value->at),
             json_object_get(result, "depends_on_seed") || self->point->kind->uses_seed
                 ? NULL
                 : "has no effect without noise, hashed routes, skewed blocks or a random "
                   "placement");
    if (fc_name_equal(key, "method"))
        note(find(self, "'method'", 0, value->at),
             fc_value_get(self->point->platform, FC_PRIMITIVES_IN_USE)
                 ? "has no effect under the link model primitives, whose times are the benchmark's "
                   "own"
                 : NULL);
}

static void check_faults(point_check *self)
{
    const fc_value *faults = fc_value_get(self->point->platform, "faults");
    const json_t *reasons = json_object_get(self->facts, "idle_faults");
    for (guint i = 0; i < fc_value_count(faults); i++) {
        g_autofree char *text = fc_value_text(fc_value_item(faults, i));
        g_autofree char *subject = g_strconcat("the fault ", text, NULL);
        note(find(self, subject, (int)i, fc_value_item(faults, i)->at),
             json_string_value(json_array_get(reasons, i)));
    }
}

static void check_point(point_check *self)
{
    const fc_value *settings = self->point->settings, *overrides = self->point->overrides;
    for (guint i = 0; i < fc_value_count(settings); i++) {
        const char *key = fc_value_key(settings, i)->text, *dot = strchr(key, '.');
        const fc_value *value = fc_value_item(settings, i);
        if (!value->at.source) /* not the user's, but made by a command */
            continue;
        if (fc_name_is_under(key, "platform.libraries"))
            check_libraries(self, dot + 1, value);
        else if (dot && fc_name_is_under(key, "platform"))
            check_key(self, dot + 1, value, NULL, true);
        else if (dot && fc_name_is_under(key, "workload"))
            check_key(self, key, value, NULL, true);
        else
            check_scenario_key(self, key, value);
    }
    for (guint i = 0; i < fc_value_count(overrides); i++)
        check_key(self, fc_value_key(overrides, i)->text, fc_value_item(overrides, i), NULL, false);
    check_faults(self);
}

/* Whether one of the first `count` warnings, from reading the platform, is already about this key.
 * Those name only the key's last word. */
static bool has_warning_already(const fc_diagnostics *diagnostics, guint count, const finding *one)
{
    g_autofree char *key = g_strndup(one->subject + 1, strcspn(one->subject + 1, ":'"));
    g_autofree char *told = g_strconcat("'", fc_name_last_word(key), "' has no effect", NULL);
    for (guint i = 0; i < count; i++)
        if (strstr(diagnostics->warnings->pdata[i], told))
            return true;
    return false;
}

void fc_unused_warn(fc_diagnostics *diagnostics, const fc_study *study)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(free_finding);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < study->len; i++) {
        const fc_point *point = fc_study_point(study, i);
        point_check self = {findings, by_name, point, json_object_get(point->result, FC_FACTS_KEY)};
        if (!point->wants_only_time)
            check_point(&self);
        json_object_del(point->result, FC_FACTS_KEY);
    }
    guint earlier = diagnostics->warnings ? diagnostics->warnings->len : 0;
    for (guint i = 0; i < findings->len; i++) {
        const finding *one = findings->pdata[i];
        bool is_outermost = true;
        for (const finding *outer = one->parent; outer; outer = outer->parent)
            is_outermost &= outer->is_used;
        if (!one->is_used && is_outermost && !has_warning_already(diagnostics, earlier, one))
            fc_warn(diagnostics, one->at, "%s %s", one->subject, one->reason);
    }
}
