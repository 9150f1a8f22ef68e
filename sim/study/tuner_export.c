/* Writes a file for the example tuner of NVIDIA/nccl, plugins/tuner/example/plugin.c.
 *
 * That plugin gives one channel to a call that matches no row. So the rows cover every call, and
 * wherever the study has no result they repeat what NCCL would choose by itself. */
#include "sim/study/tuner_export.h"

#include "base/names.h"

#define COLLECTIVES "bcast reduce allgather reduce-scatter allreduce"
#define PLUGIN_COLLECTIVES "broadcast reduce allgather reducescatter allreduce"
#define ALGORITHMS "nccl-ring nccl-tree nccl-collnet nccl-nvls nccl-nvls-tree nccl-pat"
#define PLUGIN_ALGORITHMS "ring tree collnet_chain nvls nvls_tree pat"

/* As a row's nodes or ranks, and as its channels. */
enum { ANY = -1, OWN_CHANNELS = 0 };

/* The size of job whose choices serve for unknown jobs, unless the study has a larger one. */
enum { USUAL_DOMAINS = 8 };

/* The first bytes that a row does not cover, which is above any buffer. */
static const uint64_t BEYOND_BYTES = INT64_MAX;

/* A choice at one size. The bytes count all the blocks of an allgather, as NCCL does. */
typedef struct {
    int collective, nodes, ranks;
    uint64_t bytes;
    bool is_own; /* NCCL's own choice, which was not timed */
    double time_s;
    int algorithm, channels;
    const char *protocol;
} choice;

static choice choice_of(const json_t *result)
{
    const char *collective = fc_json_get_text(result, "collective"),
               *algorithm = fc_json_get_text(result, "algorithm");
    return (choice){collective ? fc_name_index(collective, COLLECTIVES) : -1,
                    fc_result_domains(result),
                    (int)fc_json_get_number(result, "ranks"),
                    (uint64_t)fc_json_get_number(result, "total_bytes"),
                    !json_object_get(result, "time_s"),
                    fc_json_get_number(result, "time_s"),
                    algorithm ? fc_name_index(algorithm, ALGORITHMS) : -1,
                    (int)fc_json_get_number(result, "channels"),
                    g_intern_string(fc_json_get_text(result, "protocol"))};
}

void fc_tuner_check(fc_diagnostics *diagnostics, const fc_study *study)
{
    for (guint i = 0; i < study->len && fc_is_ok(diagnostics); i++) {
        const fc_point *point = fc_study_point(study, i);
        choice one = choice_of(point->result);
        if (one.collective < 0 || one.algorithm < 0 ||
            json_object_get(point->result, "group_ranks"))
            fc_fail(diagnostics, FC_NOWHERE,
                    "a tuner chooses among NCCL's algorithms for a call on all the ranks; give "
                    "--collective with some of: " COLLECTIVES);
        if (fc_value_at(point->scenario, "workload.segment"))
            fc_fail(diagnostics, FC_NOWHERE, "a tuner's file cannot set a segment; leave it out");
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(point->choices, key, value)
        {
            if (fc_name_index(fc_name_last_word(key), "collective ranks node_count size total_size "
                                                      "algorithm protocol channels") < 0)
                fc_fail(diagnostics, FC_NOWHERE,
                        "a tuner's file cannot depend on '%s'; give it one value", key);
        }
    }
}

/* Appends what NCCL chooses by itself on so many full nodes or, for 0, on the point's own ranks.
 * Nothing is simulated for that. */
static void add_own_choices(const fc_point *point, int nodes, GArray *choices)
{
    g_autoptr(fc_value) scenario = NULL;
    g_autoptr(fc_value) collectives = fc_value_new(FC_LIST, FC_NOWHERE);
    g_auto(GStrv) names = g_strsplit(COLLECTIVES, " ", -1);
    for (char **name = names; *name; name++)
        fc_value_append(collectives, NULL, fc_value_scalar(*name, FC_NOWHERE));
    fc_value_set(&scenario, "platform", point->platform);
    fc_value_set(&scenario, "workload.collective", collectives);
    fc_value_set_text(&scenario, "workload.total_size", "1KiB..16GiB", FC_NOWHERE);
    if (nodes)
        fc_value_set_text(&scenario, "node_count", fc_format_exact(nodes).text, FC_NOWHERE);
    for (const char *const *key = (const char *const[]){"ranks", "node_count", "placement", NULL};
         *key && !nodes; key++)
        fc_value_set(&scenario, *key, fc_value_get(point->scenario, *key));
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_study) study = fc_study_new();
    fc_study_add(&quiet, study, scenario, NULL, NULL);
    for (guint i = 0; i < study->len; i++) {
        choice one = choice_of(fc_study_point(study, i)->result);
        if (one.algorithm >= 0 && one.ranks > 1 && one.bytes > 0)
            g_array_append_val(choices, one);
    }
}

static bool is_same_communicator(const choice *a, const choice *b)
{
    return a->nodes == b->nodes && a->ranks == b->ranks;
}

static bool is_same_call(const choice *a, const choice *b)
{
    return is_same_communicator(a, b) && a->collective == b->collective;
}

static int compare_choices(const void *left, const void *right)
{
    const choice *a = left, *b = right;
    const double differences[] = {
        a->nodes - b->nodes,           a->ranks - b->ranks,
        a->collective - b->collective, (double)a->bytes - (double)b->bytes,
        a->is_own - b->is_own,         a->time_s - b->time_s};
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static bool has_communicator(const GArray *choices, const choice *one)
{
    for (guint i = 0; i < choices->len; i++)
        if (is_same_communicator(&g_array_index(choices, choice, i), one))
            return true;
    return false;
}

/* NCCL's own choices on each communicator of the study, on one node, on one scale-up domain and
 * on several. */
static GArray *list_own_choices(const fc_study *study)
{
    GArray *own = g_array_new(FALSE, FALSE, sizeof(choice));
    for (guint i = 0; i < study->len; i++) {
        choice one = choice_of(fc_study_point(study, i)->result);
        if (!has_communicator(own, &one))
            add_own_choices(fc_study_point(study, i), 0, own);
    }
    g_auto(fc_diagnostics) quiet = {0};
    const fc_point *first = fc_study_point(study, 0);
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, first->platform);
    int domain = platform->node.domain_size;
    const int counts[] = {1, domain, USUAL_DOMAINS * domain};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        add_own_choices(first, MIN(counts[i], platform->nodes), own);
    g_array_sort(own, compare_choices);
    return own;
}

/* Appends a choice, unless it is for the same size as the last one or the same as that. */
static void append_row(GArray *rows, const choice *before, choice one)
{
    const choice *last = rows->len ? &g_array_index(rows, choice, rows->len - 1) : NULL;
    if (!last || !is_same_call(last, &one))
        one.bytes = 0;
    else if (before->bytes == one.bytes ||
             (last->algorithm == one.algorithm && last->protocol == one.protocol &&
              last->channels == one.channels))
        return;
    g_array_append_val(rows, one);
}

/* The fastest choice holds from its size up to the next one that was timed. */
static void add_fastest(const fc_study *study, const GArray *own, GArray *rows)
{
    g_autoptr(GArray) all = g_array_copy((GArray *)own);
    for (guint i = 0; i < study->len; i++) {
        choice one = choice_of(fc_study_point(study, i)->result);
        g_array_append_val(all, one);
    }
    g_array_sort(all, compare_choices);
    const choice *first = &g_array_index(all, choice, 0), *end = first + all->len, *timed = NULL;
    for (const choice *one = first; one < end; one++) {
        const choice *next = one;
        while (next < end && next->is_own && is_same_call(next, one))
            next++;
        bool is_between = one->is_own && timed && is_same_call(timed, one) && next < end &&
                          is_same_call(next, one);
        if (!is_between)
            append_row(rows, one - (one > first), *one);
        timed = one->is_own ? timed : one;
    }
}

/* Gives other communicators NCCL's own choices on `model`, with its own count of channels. */
static void add_others(const GArray *own, const choice *model, int nodes, GArray *rows)
{
    for (guint i = 0; i < own->len; i++) {
        choice one = g_array_index(own, choice, i);
        if (!is_same_communicator(&one, model))
            continue;
        one.nodes = nodes;
        one.ranks = ANY;
        one.channels = OWN_CHANNELS;
        append_row(rows, &g_array_index(own, choice, i - (i > 0)), one);
    }
}

static void write_rows(GString *file, const GArray *rows)
{
    g_auto(GStrv) collectives = g_strsplit(PLUGIN_COLLECTIVES, " ", -1);
    g_auto(GStrv) algorithms = g_strsplit(PLUGIN_ALGORITHMS, " ", -1);
    for (guint i = 0; i < rows->len; i++) {
        const choice *one = &g_array_index(rows, choice, i);
        bool is_last = i + 1 == rows->len || !is_same_call(one, one + 1);
        g_autofree char *protocol = g_ascii_strdown(one->protocol, -1);
        if (i == 0 || !is_same_communicator(one, one - 1)) {
            if (one->ranks == ANY)
                g_string_append_printf(file, "# Other communicators%s: NCCL's own choices\n",
                                       one->nodes == 1 ? " on one node" : "");
            else
                g_string_append_printf(file, "# %d ranks on %d node%s\n", one->ranks, one->nodes,
                                       one->nodes == 1 ? "" : "s");
        }
        g_string_append_printf(
            file, "%s,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT ",%s,%s,%d,%d,%d\n",
            collectives[one->collective], one->bytes, (is_last ? BEYOND_BYTES : one[1].bytes) - 1,
            algorithms[one->algorithm], protocol, one->channels, one->nodes, one->ranks);
    }
    g_string_append(file, "# Where NCCL cannot run any of the above\n");
    for (char **name = collectives; *name; name++)
        g_string_append_printf(file, "%s,0,%" G_GUINT64_FORMAT ",ring,simple,%d,%d,%d\n", *name,
                               BEYOND_BYTES - 1, OWN_CHANNELS, ANY, ANY);
}

GString *fc_tuner_export(const fc_study *study)
{
    g_autoptr(GArray) own = list_own_choices(study);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(choice));
    add_fastest(study, own, rows);
    const choice *within = NULL, *largest = NULL;
    for (guint i = 0; i < own->len; i++) {
        largest = &g_array_index(own, choice, i);
        within = largest->nodes == 1 ? largest : within;
    }
    if (within)
        add_others(own, within, 1, rows);
    if (largest && largest->nodes > 1)
        add_others(own, largest, ANY, rows);
    GString *file = g_string_new(
        "# The fastest choices that Fabricast predicts, for the example tuner of NCCL 2.27.5 and "
        "later:\n"
        "#   NCCL_TUNER_PLUGIN=libnccl-tuner-example.so NCCL_TUNER_CONFIG_FILE=FILE\n"
        "# collective, least bytes, most bytes, algorithm, protocol, channels, nodes, ranks\n"
        "# 0 channels leaves their count to NCCL, and -1 matches any nodes or ranks.\n");
    write_rows(file, rows);
    return file;
}
