/* Joins what a log says of its run to what the user says. */
#include "validate/readers/metadata.h"

#include <math.h>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "models/collective/collective.h"

/* A log's own value of these counts over the user's. */
enum { COLLECTIVE, NODES, RANKS, OWN_COUNT };
#define OWN_KEYS "collective nodes ranks"

static const fc_key metadata_rows[] = {
    {"collective", FC_KEY_TEXT, .meaning = "What was measured"},
    {"nodes", FC_KEY_INT, .least = 1, .most = FC_MAX_RANKS,
     .default_text = "2 for a point-to-point test; otherwise as few as hold the ranks",
     .meaning = "The nodes that it ran on. This or `ranks` must be known"},
    {"ranks", FC_KEY_INT, .least = 1, .most = FC_MAX_RANKS, .meaning = "The ranks that it ran on"},
    {"hosts", FC_KEY_TEXT, .default_text = "those that the log or its file's name gives",
     .meaning = "The names of those nodes, as in `gpu[01-02]`"},
    {"algorithm", FC_KEY_TEXT, "auto", .meaning = "The algorithm, if one was forced"},
    {"protocol", FC_KEY_TEXT, "auto", .meaning = "NCCL's protocol, if one was forced"},
    {"library", FC_KEY_TEXT, .default_text = "the platform's",
     .meaning = "The [library](libraries.md) that it ran on"},
    {"buffers", FC_KEY_CHOICE, .choices = "host device", .default_text = "the platform's",
     .meaning = "Whose memory held the data"},
    {"method", FC_KEY_TEXT, "completion",
     .meaning = "The [method](measuring.md#methods) by which it was timed"},
    {"iterations", FC_KEY_INT, .least = 1, .default_text = "the method's",
     .meaning = "The calls in the benchmark's loop"},
    {"window", FC_KEY_TEXT, .meaning = "How many messages were posted together"},
    {"datatype", FC_KEY_TEXT, .meaning = "The type of the elements"},
    {"group", FC_KEY_INT, .least = 1, .meaning = "The size of the groups that ran side by side"},
    {"schedule", FC_KEY_TEXT,
     .meaning = "The GOAL file that was timed; `collective` is then only a label. For a trace, "
                "another trace to replay in its place"},
    {"sizes", FC_KEY_TEXT, .default_text = "all",
     .meaning = "The range of the log's own sizes to take, as in `64KiB..1MiB`"},
    {"use", FC_KEY_CHOICE, "test", .choices = "test fit",
     .meaning = "`fit` marks a log for `calibrate`, and leaves it out of the summary of "
                "`validate`"},
    {0}};
const fc_key_table fc_metadata_keys = {
    "log_metadata", "a log's metadata", metadata_rows,
    .summary = "What a log does not say about its own run. The flags of the same names give "
               "`collective`, `nodes`, `ranks`, `algorithm`, `library`, `buffers`, `method` and "
               "`sizes`. [Validation](validation.md#log-metadata) says which counts where they "
               "differ from the log."};

static bool same_value(const fc_value *a, const fc_value *b)
{
    const fc_collective *collective = fc_collective_find(a->text);
    return fc_name_equal(a->text, b->text) ||
           (collective && collective == fc_collective_find(b->text));
}

static double number_of(const fc_value *metadata, const char *key)
{
    const fc_value *value = fc_value_get(metadata, key);
    return value && value->text ? g_ascii_strtod(value->text, NULL) : 0;
}

static void read_hosts(fc_diagnostics *diagnostics, fc_curve *curve)
{
    const fc_value *list = fc_read_scalar(diagnostics, curve->metadata, "hosts");
    if (!list)
        return;
    g_auto(GStrv) words = fc_text_words(list->text, " ");
    g_autofree char *joined = g_strjoinv(",", words);
    GPtrArray *names = g_ptr_array_new();
    fc_hostlist_expand(diagnostics, joined, list->at, names);
    double nodes = number_of(curve->metadata, "nodes");
    if (nodes == 0)
        fc_value_set_text(&curve->metadata, "nodes", fc_format_exact(names->len).text, list->at);
    else if (nodes != names->len)
        fc_fail(diagnostics, list->at, "these are %u hosts, but the run had %.0f nodes", names->len,
                nodes);
    g_ptr_array_add(names, NULL);
    g_strfreev(curve->hosts);
    curve->hosts = (GStrv)g_ptr_array_free(names, FALSE);
}

void fc_metadata_add(fc_diagnostics *diagnostics, fc_curve *curve, const fc_value *metadata)
{
    for (guint i = 0; i < fc_value_count(metadata); i++) {
        const char *key = fc_value_key(metadata, i)->text;
        const fc_value *given = fc_read_scalar(diagnostics, metadata, key);
        int own = fc_name_index(key, OWN_KEYS);
        if (!given || (own >= 0 && fc_value_get(curve->metadata, key)))
            continue;
        fc_value_set(&curve->metadata, key, given);
        curve->given_keys |= own >= 0 ? 1U << own : 0;
    }
    read_hosts(diagnostics, curve);
}

/* Nodes keep their number of ranks, unless the user corrects both counts. */
static void correct(fc_diagnostics *diagnostics, fc_curve *curve, const char *key,
                    const fc_value *metadata)
{
    const fc_value *given = fc_value_get(metadata, key);
    double own = number_of(curve->metadata, key), nodes = number_of(curve->metadata, "nodes");
    fc_warn(diagnostics, given->at,
            "%s is taken to have run on %s %s, and not on the %.0f that it gives", curve->log,
            given->text, key, own);
    if (nodes > 0 && own > 0 && !fc_value_get(metadata, "nodes"))
        fc_value_set_text(&curve->metadata, "nodes",
                          fc_format_exact(ceil(nodes * number_of(metadata, key) / own)).text,
                          given->at);
    fc_value_set(&curve->metadata, key, given);
    if (number_of(curve->metadata, "nodes") != nodes)
        g_clear_pointer(&curve->hosts, g_strfreev);
    curve->doubts_ranks = false;
}

/* Logs that differ from one another cannot all have been wrong in the same way. */
static bool can_correct(const GPtrArray *curves, guint first, int own, const char *key,
                        double ranks)
{
    const char *common = NULL;
    for (guint i = first; i < curves->len; i++) {
        const fc_curve *curve = curves->pdata[i];
        if (own == RANKS && curve->ranks_are_sure)
            continue;
        /* The flags then describe another job than the log's. */
        if (curve->device && curve->ranks_are_sure && ranks > 0 &&
            ranks != number_of(curve->metadata, "ranks"))
            return false;
        if (common && g_strcmp0(common, fc_curve_metadata(curve, key)) != 0)
            return false;
        common = fc_curve_metadata(curve, key);
    }
    return own != COLLECTIVE && common;
}

void fc_metadata_settle(fc_diagnostics *diagnostics, const GPtrArray *curves, guint first,
                        const fc_value *metadata, bool corrects)
{
    static const char *const keys[OWN_COUNT] = {"collective", "nodes", "ranks"};
    for (int own = 0; own < OWN_COUNT && fc_is_ok(diagnostics); own++) {
        const fc_value *given = fc_value_get(metadata, keys[own]);
        bool is_used = !given;
        for (guint i = first; i < curves->len && !is_used; i++) {
            const fc_curve *curve = curves->pdata[i];
            const fc_value *value = fc_value_get(curve->metadata, keys[own]);
            is_used = curve->given_keys >> own & 1 || !value || same_value(value, given) ||
                      (own == RANKS && curve->world_ranks == number_of(metadata, "ranks"));
        }
        if (is_used || first == curves->len)
            continue;
        if (!corrects ||
            !can_correct(curves, first, own, keys[own], number_of(metadata, "ranks"))) {
            const fc_curve *curve = curves->pdata[first];
            bool is_one_of_several =
                own == NODES && curve->device && number_of(curve->metadata, "nodes") == 1;
            fc_warn(diagnostics, given->at, "'%s' has no effect on %s, which gives its own%s",
                    keys[own], curve->log,
                    is_one_of_several ? "; if it was started on more nodes, each ran alone, since "
                                        "nccl-tests was built without MPI"
                                      : "");
            continue;
        }
        for (guint i = first; i < curves->len; i++)
            if (own != RANKS || !((const fc_curve *)curves->pdata[i])->ranks_are_sure)
                correct(diagnostics, curves->pdata[i], keys[own], metadata);
    }
}

/* Hosts of one cluster have names that differ only in their numbers. Returns the last two such
 * words, if no third is like them. */
static GStrv two_alike(const char *name, const char *pattern)
{
    g_autoptr(GRegex) word = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GRegex) digits = g_regex_new("\\d+", 0, 0, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) shapes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(word, name, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *text = g_match_info_fetch(match, 0);
        g_ptr_array_add(words, text);
        g_ptr_array_add(shapes, g_regex_replace_literal(digits, text, -1, 0, "0", 0, NULL));
    }
    for (guint last = words->len; last-- > 0;) {
        guint alike = 0, other = 0;
        for (guint i = 0; i < words->len; i++)
            if (i != last && g_str_equal(shapes->pdata[i], shapes->pdata[last])) {
                alike++;
                other = i;
            }
        if (alike == 1 && other < last && !g_str_equal(words->pdata[other], words->pdata[last]))
            return g_strdupv((char *[]){words->pdata[other], words->pdata[last], NULL});
    }
    return NULL;
}

GStrv fc_hosts_in_file_name(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_utf8_make_valid(base, -1);
    /* Hyphens may be part of the names, as in "gpu-a-01_gpu-a-02", or stand between them. */
    static const char *const patterns[] = {"\\d+(\\.\\d+){3}", "[a-z][a-z\\d-]*\\d[a-z\\d-]*",
                                           "[a-z]+\\d[a-z\\d]*", "[a-z]+-\\d+"};
    GStrv hosts = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns) && !hosts; i++)
        hosts = two_alike(name, patterns[i]);
    return hosts;
}
