/* Turns measured curves into the simulations that repeat them. */
#include "validate/diagnose/trial.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/platform/topology/topology.h"
#include "sim/study/scenario.h"

#define OVERHEADS "send-overhead receive-overhead"
static const char *const result_keys[] = {"time_s", "send_overhead_s", "receive_overhead_s"};

fc_trials fc_trials_new(void)
{
    return (fc_trials){fc_study_new(), g_array_new(FALSE, FALSE, sizeof(fc_trial)), 1};
}

void fc_trials_clear(fc_trials *trials)
{
    g_array_unref(trials->study);
    g_array_unref(trials->trials);
}

/* The curve's position in OVERHEADS, or -1. */
static int overhead_of(const fc_curve *curve)
{
    const char *name = fc_curve_metadata(curve, "collective");
    return name ? fc_name_index(name, OVERHEADS) : -1;
}

bool fc_curve_is_overhead(const fc_curve *curve)
{
    return overhead_of(curve) >= 0;
}

bool fc_curve_names_nccl(const fc_curve *curve)
{
    const char *library = fc_curve_metadata(curve, "library");
    return library && strcasestr(library, "ccl");
}

bool fc_curve_forces_algorithm(const fc_curve *curve)
{
    const char *algorithm = fc_curve_metadata(curve, "algorithm");
    return algorithm && !fc_name_equal(algorithm, "auto");
}

const fc_collective *fc_curve_collective(const fc_curve *curve)
{
    const char *name = fc_curve_metadata(curve, "collective");
    if (!name || fc_curve_metadata(curve, "schedule"))
        return NULL;
    return fc_curve_is_overhead(curve) ? &fc_collectives[FC_PINGPONG] : fc_collective_find(name);
}

const char *fc_curve_label(const fc_curve *curve)
{
    const fc_collective *collective = fc_curve_collective(curve);
    const char *name = fc_curve_metadata(curve, "collective");
    return collective && !fc_curve_is_overhead(curve) ? collective->name : name ? name : "schedule";
}

static int count_of(const fc_curve *curve, const char *key)
{
    g_auto(fc_diagnostics) quiet = {0};
    return fc_read_int(&quiet, curve->metadata, key, 1, FC_MAX_RANKS, 0);
}

int fc_curve_ranks(const fc_curve *curve)
{
    int ranks = count_of(curve, "ranks");
    return ranks == 0 && curve->assumes_one_pair ? 2 : ranks;
}

/* Point-to-point benchmarks are taken to run between two nodes unless the metadata says otherwise.
 * If some of the launched ranks only waited, those that ran were its first. */
int fc_curve_nodes(const fc_curve *curve)
{
    const fc_collective *collective = fc_curve_collective(curve);
    int nodes = count_of(curve, "nodes"), ranks = fc_curve_ranks(curve);
    nodes = nodes ? nodes : curve->usual_nodes;
    if (nodes && ranks && curve->world_ranks > ranks)
        return fc_divide_up(ranks, fc_divide_up(curve->world_ranks, nodes));
    /* A ping-pong beside a job's collectives ran on two of its nodes, and IMB's inside the first.
     */
    if (nodes || !collective || curve->world_ranks > ranks)
        return curve->ranks_are_sure && ranks ? MIN(nodes, ranks) : nodes;
    return collective->paired || (fc_collective_id_of(collective) == FC_SENDRECV && ranks == 2) ? 2
                                                                                                : 0;
}

const char *fc_curve_kind(const fc_curve *curve)
{
    static const char *const keys[] = {"algorithm", "protocol", "buffers",
                                       "window",    "group",    "schedule"};
    g_autoptr(GString) kind = g_string_new(fc_curve_label(curve));
    /* A host with another release of the library still has to keep up. */
    g_string_append_printf(kind, " %d %d %d %d %d", fc_curve_nodes(curve), fc_curve_ranks(curve),
                           curve->below_mpi, curve->sizes_are_totals, fc_curve_names_nccl(curve));
    g_string_append_printf(kind, " %s", curve->device ? curve->device : "");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_string_append_printf(kind, "|%s",
                               fc_curve_metadata(curve, keys[i]) ? fc_curve_metadata(curve, keys[i])
                                                                 : "");
    g_autofree char *settings = curve->settings ? fc_value_text(curve->settings) : g_strdup("");
    return g_intern_string(g_string_append(kind, settings)->str);
}

static void set_ranks_and_nodes(fc_diagnostics *diagnostics, const fc_curve *curve,
                                fc_value **scenario)
{
    const fc_value *ranks = fc_value_get(curve->metadata, "ranks"),
                   *nodes = fc_value_get(curve->metadata, "nodes");
    fc_read_int(diagnostics, curve->metadata, "ranks", 1, FC_MAX_RANKS, 1);
    fc_read_int(diagnostics, curve->metadata, "nodes", 1, FC_MAX_RANKS, 1);
    fc_value_set(scenario, "ranks", ranks);
    if (fc_curve_nodes(curve))
        fc_value_set_text(scenario, "node_count", fc_format_exact(fc_curve_nodes(curve)).text,
                          nodes ? nodes->at : curve->at);
    if (!ranks && curve->assumes_one_pair) {
        fc_warn(diagnostics, curve->at,
                "the log does not say how many pairs ran, so one is assumed; "
                "give --ranks if there were more");
        fc_value_set_text(scenario, "ranks", "2", curve->at);
    } else if (!ranks && !nodes && !fc_curve_metadata(curve, "schedule")) {
        fc_fail(diagnostics, curve->at,
                "the log does not say how many ranks ran it; give --ranks and "
                "--nodes, or list the log in a manifest");
    }
}

static void copy_metadata(const fc_curve *curve, const char *const *names, fc_value **tree)
{
    for (; *names; names++)
        fc_value_set(tree, *names, fc_value_get(curve->metadata, *names));
}

static fc_value *workload_of(fc_diagnostics *diagnostics, const fc_curve *curve,
                             const GArray *samples)
{
    if (curve->workload && !(curve->recorded && fc_curve_metadata(curve, "schedule")))
        return fc_value_ref(curve->workload);
    fc_value *workload = fc_value_new(FC_MAP, curve->at);
    if (fc_curve_metadata(curve, "schedule")) {
        fc_value_set_text(&workload, "kind", "replay", curve->at);
        fc_value_set(&workload, "trace", fc_value_get(curve->metadata, "schedule"));
        return workload;
    }
    const fc_value *name = fc_value_get(curve->metadata, "collective"),
                   *algorithm = fc_value_get(curve->metadata, "algorithm");
    const fc_collective *collective = fc_curve_collective(curve);
    if (!name)
        fc_fail(diagnostics, curve->at, "the log does not say what it measured; give --collective");
    if (!name || !collective) {
        fc_collective_read(diagnostics, name);
        return workload;
    }
    if (algorithm && (fc_name_equal(algorithm->text, "all") || strchr(algorithm->text, ',')))
        fc_fail(diagnostics, algorithm->at, "a measurement ran one algorithm; name that one");
    fc_value_set_text(&workload, "collective", collective->name, name->at);
    copy_metadata(curve, (const char *const[]){"algorithm", "window", "datatype", "protocol", NULL},
                  &workload);
    fc_value_set(&workload, "group.size", fc_value_get(curve->metadata, "group"));
    g_autoptr(fc_value) sizes = fc_value_new(FC_LIST, curve->at);
    for (guint i = 0; i < samples->len; i++) {
        double bytes = (double)g_array_index(samples, fc_sample, i).bytes;
        fc_value_append(sizes, NULL, fc_value_scalar(fc_format_exact(bytes).text, curve->at));
    }
    if (collective->size != FC_SIZE_NONE)
        fc_value_set(&workload, curve->sizes_are_totals ? "total_size" : "size", sizes);
    return workload;
}

/* The largest size always counts, since it shows the bandwidth. */
static GArray *thin_out(const fc_curve *curve, double spacing)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    double last = INFINITY;
    for (guint i = curve->samples->len; i-- > 0;) {
        fc_sample sample = fc_curve_sample(curve, i);
        double bytes = (double)sample.bytes;
        if (kept->len == 0 || bytes * spacing <= last || bytes > last) {
            g_array_prepend_val(kept, sample);
            last = bytes;
        }
    }
    return kept;
}

/* The factor from a measured time to that of the whole workload: the samples or tokens in a step.
 */
static double units_of(fc_diagnostics *diagnostics, const fc_curve *curve, const json_t *result)
{
    double tokens = fc_json_get_number(result, "sequence");
    if (curve->unit == FC_TIMES_TOKEN && tokens == 0)
        fc_fail(diagnostics, curve->at, "this model's samples have no tokens; give samples_per_s");
    return curve->unit == FC_TIMES_ALL ? 1
                                       : fc_json_get_number(result, "global_batch") *
                                             (curve->unit == FC_TIMES_TOKEN ? tokens : 1);
}

void fc_trials_add(fc_diagnostics *diagnostics, fc_trials *self, const fc_curve *curve,
                   const fc_value *platform, const fc_value *settings, double spacing)
{
    if (curve->samples->len > FC_MAX_POINTS)
        fc_fail(diagnostics, curve->at, "the log is above the limit of a million points");
    if (!fc_is_ok(diagnostics))
        return;
    g_autoptr(GArray) samples =
        spacing > 0 ? thin_out(curve, spacing) : g_array_ref(curve->samples);
    g_autoptr(fc_value) scenario = fc_value_new(FC_MAP, curve->at);
    g_autoptr(fc_value) workload = workload_of(diagnostics, curve, samples);
    g_autoptr(fc_value) own_settings = fc_value_merge(curve->variables, curve->settings);
    g_autoptr(fc_value) all_settings = fc_value_merge(own_settings, settings);
    fc_value_set(&scenario, "platform", platform);
    fc_value_set(&scenario, "workload", workload);
    copy_metadata(curve, (const char *const[]){"buffers", "library", "method", "iterations", NULL},
                  &scenario);
    set_ranks_and_nodes(diagnostics, curve, &scenario);
    if (curve->placement) {
        fc_value_set(&scenario, "node_count", NULL);
        fc_value_set(&scenario, "placement", curve->placement);
    }
    if (curve->below_mpi) {
        fc_settings_add(&all_settings, "network.link.protocol", "eager");
        fc_settings_add(&all_settings, "typical", "none");
    }
    guint first = self->study->len;
    if (fc_is_ok(diagnostics))
        fc_study_add(diagnostics, self->study, scenario, all_settings, NULL);
    const json_t *described =
        self->study->len > first ? fc_study_point(self->study, first)->result : NULL;
    if (!fc_curve_nodes(curve) &&
        fc_json_get_number(described, "ranks") > fc_json_get_number(described, "nodes"))
        fc_warn(diagnostics, (fc_position){curve->at.source, 0, 0},
                "the log does not say how many nodes ran it, so they are taken to be full; "
                "give --nodes if they were not");
    /* A barrier or a schedule has one point however often it was measured. */
    bool is_sized = fc_value_get(workload, "size") || fc_value_get(workload, "total_size");
    if (self->study->len - first != (is_sized ? samples->len : 1))
        fc_fail(diagnostics, curve->at,
                "the settings change what this log ran; set only the platform's keys");
    for (guint i = 0; i < samples->len && fc_is_ok(diagnostics); i++) {
        fc_trial trial = {curve, g_array_index(samples, fc_sample, i), first + (is_sized ? i : 0),
                          curve->result_keys ? curve->result_keys[i]
                                             : result_keys[overhead_of(curve) + 1]};
        trial.sample.time_s *= units_of(diagnostics, curve, described);
        if (!fc_curve_is_overhead(curve) ||
            json_object_get(fc_study_point(self->study, trial.point)->result, trial.key))
            g_array_append_val(self->trials, trial);
        else
            fc_warn(diagnostics, curve->at,
                    "skipped the overheads above the eager limit, which include waiting");
    }
}

char *fc_curve_describe_run(const fc_curve *curve)
{
    g_autoptr(fc_value) run = fc_value_merge(curve->metadata, curve->variables);
    fc_value_set(&run, "hosts", NULL);
    fc_value_set(&run, "set", curve->settings);
    g_autofree char *text = fc_value_text(run);
    return g_strdup_printf("%s %d %d %d %d", text, fc_curve_nodes(curve), fc_curve_ranks(curve),
                           curve->below_mpi, curve->sizes_are_totals);
}

/* All that the simulations of a benchmark's curve depend on. The caller frees it. */
static char *describe_simulations(const fc_curve *curve)
{
    g_autofree char *run = fc_curve_describe_run(curve);
    GString *text = g_string_new(run);
    const fc_value *hosts = fc_value_get(curve->placement, "hosts");
    g_string_append_printf(text, " %s", hosts ? hosts->text : "");
    for (guint i = 0; i < curve->samples->len; i++)
        g_string_append_printf(text, " %" G_GUINT64_FORMAT, fc_curve_sample(curve, i).bytes);
    return g_string_free(text, FALSE);
}

void fc_trials_add_all(fc_diagnostics *diagnostics, fc_trials *self, const GPtrArray *curves,
                       const fc_value *platform, const fc_value *settings)
{
    g_autoptr(GHashTable) first_trials =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < curves->len && fc_is_ok(diagnostics); i++) {
        const fc_curve *curve = curves->pdata[i];
        bool can_share = !curve->workload && !fc_curve_is_overhead(curve) &&
                         !fc_curve_metadata(curve, "schedule");
        g_autofree char *key = can_share ? describe_simulations(curve) : NULL;
        void *first = NULL;
        if (!key || !g_hash_table_lookup_extended(first_trials, key, NULL, &first)) {
            if (key)
                g_hash_table_insert(first_trials, g_steal_pointer(&key),
                                    GUINT_TO_POINTER(self->trials->len));
            fc_trials_add(diagnostics, self, curve, platform, settings, 0);
            continue;
        }
        for (guint j = 0; j < curve->samples->len; j++) {
            const fc_trial *twin = fc_trials_at(self, GPOINTER_TO_UINT(first) + j);
            fc_trial trial = {curve, fc_curve_sample(curve, j), twin->point, twin->key};
            g_array_append_val(self->trials, trial);
        }
    }
}

guint fc_trials_end_of_curve(const fc_trials *self, guint first)
{
    guint end = first;
    while (end < self->trials->len &&
           fc_trials_at(self, end)->curve == fc_trials_at(self, first)->curve)
        end++;
    return end;
}

double fc_trials_bytes(const fc_trials *self, guint index)
{
    const json_t *bytes =
        json_object_get(fc_trials_point(self, index)->result,
                        fc_trials_at(self, index)->curve->workload ? "gradient_bytes" : "bytes");
    return bytes ? json_number_value(bytes) : (double)fc_trials_at(self, index)->sample.bytes;
}

double fc_trials_error(const fc_trials *self, guint index)
{
    const fc_trial *trial = fc_trials_at(self, index);
    return fc_json_get_number(fc_trials_point(self, index)->result, trial->key) /
               trial->sample.time_s -
           1;
}

const char *fc_result_part(const json_t *result)
{
    static const char *const parts[2][2] = {{"mpi internal", "mpi network"},
                                            {"nccl internal", "nccl network"}};
    if (json_object_get(result, "model"))
        return "training";
    if (json_object_get(result, "atoms"))
        return "md";
    return parts[json_object_get(result, "protocol") != NULL][fc_result_domains(result) > 1];
}
