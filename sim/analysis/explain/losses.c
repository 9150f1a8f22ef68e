/* Finds the points of a study that take longer than a point with slower links. */
#include "sim/analysis/explain/explain.h"
#include "sim/analysis/explain/pinned_choice.h"

typedef struct {
    const fc_point *point;
    double time_s;
    double network_Bps, internal_Bps; /* of all of a node's NICs, and of a rank inside the node */
    const fc_point *winner; /* the quickest of the points with slower links that beat it */
} timed_point;

/* Points that follow one another mostly share their platform, which is then read once. */
static GArray *list_finished(const fc_study *study)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(timed_point));
    timed_point one = {0};
    for (guint i = 0; i < study->len; i++) {
        const fc_point *point = fc_study_point(study, i);
        if (!fc_point_is_finished(point))
            continue;
        if (!one.point || one.point->platform != point->platform) {
            g_auto(fc_diagnostics) quiet = {0};
            g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
            if (!platform)
                continue;
            fc_link_rates links = fc_link_rates_of(platform);
            one.network_Bps = links.nic_Bps * platform->node.nics;
            one.internal_Bps = links.internal_Bps;
        }
        one.point = point;
        one.time_s = fc_json_get_number(point->result, "time_s");
        g_array_append_val(points, one);
    }
    return points;
}

/* Points get the same text if they do the same job and differ in no choice but `key`. Only such
 * points are compared. The caller frees it. */
static char *group_key(const fc_point *point, const char *key)
{
    static const char *const same[] = {"ranks", "nodes", "link_model", "method", "seed"};
    g_autoptr(json_t) choices = json_copy(point->choices);
    json_object_del(choices, key);
    g_autofree char *workload = fc_value_text(fc_value_get(point->scenario, "workload"));
    g_autoptr(json_t) identity = json_pack("[sOo]", key, choices, fc_json_text(workload));
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        json_array_append(identity, json_object_get(point->result, same[i]));
    return json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
}

static bool has_slower_links(const timed_point *one, const timed_point *other)
{
    return one->network_Bps <= other->network_Bps && one->internal_Bps <= other->internal_Bps &&
           (one->network_Bps < other->network_Bps || one->internal_Bps < other->internal_Bps);
}

static void compare(timed_point *loser, const timed_point *winner)
{
    if (has_slower_links(winner, loser) && fc_is_longer(loser->time_s, winner->time_s) &&
        (!loser->winner || winner->time_s < fc_json_get_number(loser->winner->result, "time_s")))
        loser->winner = winner->point;
}

static void find_winners(GArray *points)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < points->len; i++) {
        timed_point *one = &g_array_index(points, timed_point, i);
        json_t *choices = one->point->choices;
        for (void *entry = json_object_iter(choices); entry;
             entry = json_object_iter_next(choices, entry)) {
            g_autofree char *key = group_key(one->point, json_object_iter_key(entry));
            if (!g_hash_table_contains(groups, key))
                g_hash_table_insert(groups, g_strdup(key), g_ptr_array_new());
            GPtrArray *group = g_hash_table_lookup(groups, key);
            for (guint j = 0; j < group->len; j++) {
                compare(one, group->pdata[j]);
                compare(group->pdata[j], one);
            }
            g_ptr_array_add(group, one);
        }
    }
}

/* A quick test on the trees, which spares most studies the slow reading of large platforms. */
static bool may_differ_in_links(const fc_study *study)
{
    static const char *const parts[][2] = {{"network", "link"},   {"network", "transport"},
                                           {"nodes", "internal"}, {"nodes", "pcie"},
                                           {"nodes", "nics"},     {"adjust", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *first = NULL;
        for (guint j = 0; j < study->len; j++) {
            const fc_value *tree = fc_study_point(study, j)->platform;
            if (j > 0 && tree == fc_study_point(study, j - 1)->platform)
                continue;
            const fc_value *part = fc_value_get(tree, parts[i][0]);
            part = parts[i][1] ? fc_value_get(part, parts[i][1]) : part;
            g_autofree char *text = part ? fc_value_text(part) : g_strdup("");
            if (!first)
                first = g_steal_pointer(&text);
            else if (strcmp(text, first) != 0)
                return true;
        }
    }
    return false;
}

void fc_study_explain_losses(fc_diagnostics *diagnostics, const fc_study *study,
                             const fc_sweep_options *options)
{
    if (!fc_is_ok(diagnostics) || !fc_sweep_goes_on(options) || !may_differ_in_links(study))
        return;
    g_autoptr(GArray) points = list_finished(study);
    find_winners(points);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(fc_link_pair));
    for (guint i = 0; i < points->len; i++) {
        const timed_point *one = &g_array_index(points, timed_point, i);
        fc_link_pair pair = {one->winner, one->point, one->point->result};
        if (one->winner)
            g_array_append_val(pairs, pair);
    }
    fc_link_pairs_try_pinned(diagnostics, pairs, options);
    for (guint i = 0; i < pairs->len; i++) {
        const fc_link_pair *pair = &g_array_index(pairs, fc_link_pair, i);
        if (!json_object_get(pair->findings, "held_time_s"))
            continue;
        g_autofree char *own = fc_point_name(pair->faster), *other = fc_point_name(pair->reference);
        json_object_update_new(pair->findings,
                               json_pack("{sososO}", "point", fc_json_text(own), "loses_to",
                                         fc_json_text(other), "loses_to_time_s",
                                         json_object_get(pair->reference->result, "time_s")));
    }
}
