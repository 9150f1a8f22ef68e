/* Writes the comparison of runs with their peers into validate's document. */
#include "validate/diagnose/overview.h"

#include "base/rows.h"
#include "validate/diagnose/groups.h"
#include "validate/diagnose/suspects.h"
#include "validate/diagnose/trial.h"

static int compare_names(const void *left, const void *right)
{
    return strverscmp(json_string_value(*(json_t *const *)left),
                      json_string_value(*(json_t *const *)right));
}

static int compare_groups(const void *left, const void *right)
{
    const json_t *a = json_array_get(*(json_t *const *)left, 0),
                 *b = json_array_get(*(json_t *const *)right, 0);
    return compare_names(&a, &b);
}

static int compare_losses(const void *left, const void *right)
{
    double a = fc_json_get_number(*(json_t *const *)left, "loss"),
           b = fc_json_get_number(*(json_t *const *)right, "loss");
    return (a < b) - (a > b);
}

static json_t *describe_groups(const fc_peers *peers, const int *groups)
{
    g_autoptr(json_t) all = json_array();
    for (int group = 0; groups; group++) {
        g_autoptr(json_t) hosts = json_array();
        for (guint host = 0; host < peers->hosts->len; host++)
            if (groups[host] == group)
                json_array_append_new(hosts, fc_json_text(peers->hosts->pdata[host]));
        if (json_array_size(hosts) == 0)
            break;
        json_array_append_new(all, fc_rows_sorted(hosts, compare_names));
    }
    return fc_rows_sorted(all, compare_groups);
}

/* Each once, with its worst reason, and the worst first. */
static json_t *worst_first(const json_t *found, const char *key)
{
    g_autoptr(json_t) sorted = fc_rows_sorted(found, compare_losses);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(sorted); i++)
        if (g_hash_table_add(seen, (void *)fc_json_get_text(json_array_get(sorted, i), key)))
            json_array_append(kept, json_array_get(sorted, i));
    fc_rows_drop(kept, "loss");
    return kept;
}

static void describe_run(const fc_peers *peers, const fc_peer *run, guint kind, json_t *entry)
{
    if (!entry)
        return;
    json_object_set_new(entry, "kind", json_integer(kind));
    g_autoptr(json_t) hosts = json_array();
    for (guint i = 0; i < run->hosts->len; i++)
        json_array_append_new(hosts, fc_json_text(peers->hosts->pdata[fc_peer_host(run, i)]));
    if (run->hosts->len)
        json_object_set(entry, "hosts", hosts);
    if (run->relative > 0)
        json_object_update_new(entry, json_pack("{sfsb}", "relative_time", run->relative,
                                                "slower_than_peers", run->is_slow));
}

/* A host that was in every run, so that no comparison can accuse or clear it. NULL if there is
 * none. */
static json_t *host_in_every_run(const fc_peers *peers, const fc_run_kind *kind)
{
    g_autofree guint *runs = g_new0(guint, peers->hosts->len + 1);
    for (guint i = 0; i < kind->runs->len; i++)
        for (guint j = 0; j < fc_peer_at(kind, i)->hosts->len; j++) {
            int host = fc_peer_host(fc_peer_at(kind, i), j);
            if (++runs[host] == kind->runs->len && kind->runs->len > 1)
                return fc_json_text(peers->hosts->pdata[host]);
        }
    return NULL;
}

/* `curves` and `failures` map each fc_curve to its object in those parts of the document. */
static json_t *describe_kind(const fc_peers *peers, guint number, GHashTable *curves,
                             GHashTable *failures)
{
    const fc_run_kind *kind = &g_array_index(peers->kinds, fc_run_kind, number);
    int slow = 0, failed = 0;
    bool has_hosts_from_names = false;
    for (guint i = 0; i < kind->runs->len; i++) {
        const fc_peer *run = fc_peer_at(kind, i);
        describe_run(peers, run, number, g_hash_table_lookup(curves, run->curve));
        describe_run(peers, run, number, g_hash_table_lookup(failures, run->curve));
        failed += run->curve->failure != NULL;
        slow += run->is_slow && !run->curve->failure;
        has_hosts_from_names |= run->curve->hosts_are_from_name && run->hosts->len;
    }
    const fc_curve *first = fc_peer_at(kind, 0)->curve;
    const json_t *simulated = g_hash_table_lookup(curves, first);
    json_t *row = json_pack(
        "{sosO*sO*sisisisb}", "collective",
        fc_json_text(fc_curve_metadata(first, "collective") ? fc_curve_label(first) : "unknown"),
        "nodes", json_object_get(simulated, "nodes"), "ranks", json_object_get(simulated, "ranks"),
        "runs", (int)kind->runs->len, "slow", slow, "failed", failed, "hosts_from_file_names",
        has_hosts_from_names);
    json_object_set_new(row, "host_in_every_run", host_in_every_run(peers, kind));
    if (kind->usual_s > 0)
        json_object_update_new(row,
                               json_pack("{sosf}", "log_bytes", fc_json_count((double)kind->bytes),
                                         "usual_s", kind->usual_s));
    return row;
}

void fc_overview_add(const fc_logs *logs, const fc_machine *machine, const GPtrArray *curves,
                     json_t *document)
{
    g_autoptr(GHashTable) of_curves = g_hash_table_new(NULL, NULL),
                          of_failures = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < curves->len; i++)
        g_hash_table_insert(of_curves, curves->pdata[i],
                            json_array_get(json_object_get(document, "curves"), i));
    g_autoptr(GPtrArray) failed = fc_logs_failed_runs(logs);
    g_autoptr(json_t) failures = json_array(), kinds = json_array(), suspects = json_array(),
                      parts = json_array(), groups = json_array();
    for (guint i = 0; i < failed->len; i++) {
        const fc_curve *curve = failed->pdata[i];
        json_t *entry = json_pack("{soso}", "log", fc_json_text(curve->log), "reason",
                                  json_sprintf("the run %s", curve->failure));
        json_array_append_new(failures, entry);
        g_hash_table_insert(of_failures, failed->pdata[i], entry);
    }
    g_auto(fc_peers) peers = fc_peers_compare(logs);
    for (guint i = 0, most_runs = 0; i < peers.kinds->len; i++) {
        const fc_run_kind *kind = &g_array_index(peers.kinds, fc_run_kind, i);
        json_t *row = describe_kind(&peers, i, of_curves, of_failures);
        g_autofree int *found = fc_groups_find(kind, (int)peers.hosts->len);
        json_object_set_new(row, "groups", describe_groups(&peers, found));
        json_object_set_new(
            row, "unexplained",
            json_integer(fc_suspects_find(&peers, kind, machine, found, suspects, parts)));
        json_array_append_new(kinds, row);
        if (found && kind->runs->len > most_runs) {
            most_runs = kind->runs->len;
            json_array_clear(groups);
            json_array_extend(groups, json_object_get(row, "groups"));
        }
    }
    json_object_update_new(document,
                           json_pack("{sOsOsososO}", "kinds", kinds, "failures", failures,
                                     "suspects", worst_first(suspects, "host"), "suspect_parts",
                                     worst_first(parts, "part"), "groups", groups));
}
