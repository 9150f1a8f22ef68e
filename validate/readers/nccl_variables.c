/* Turns the variables that a run of NCCL had into its curves' metadata and settings. */
#include <string.h>

#include "base/names.h"
#include "models/collective/registry.h"
#include "sim/study/settings.h"
#include "validate/readers/nccl_debug.h"

/* As bits for their positions in FC_NCCL_ALGORITHM_NAMES. */
enum { NVLS_BITS = 1 << 3 | 1 << 4 };

/* The names that a variable such as "Ring,Tree;allreduce:^Ring" allows a collective, as a bit for
 * each position in `names`. An entry without a collective is for all, and a later one wins. */
static unsigned allowed_by(const char *variable, const fc_collective *collective, const char *names)
{
    unsigned allowed = UINT_MAX;
    g_auto(GStrv) entries = g_strsplit(variable ? variable : "", ";", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, ":", 2);
        const char *list = parts[0] && parts[1] ? parts[1] : parts[0];
        if (!list || (parts[1] && fc_collective_find(parts[0]) != collective))
            continue;
        g_auto(GStrv) listed = g_strsplit(list + (*list == '^'), ",", -1);
        unsigned bits = 0;
        for (char **name = listed; *name; name++) {
            bool is_collnet = !g_ascii_strncasecmp(*name, "collnet", strlen("collnet"));
            int index = fc_name_index(is_collnet ? "collnet" : *name, names);
            bits |= index < 0 ? 0 : 1U << index;
        }
        allowed = *list == '^' ? ~bits : bits ? bits : allowed;
    }
    return allowed;
}

/* Those of `names` whose bits are set, with commas. The caller frees it. */
static char *join_names(unsigned bits, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    GString *text = g_string_new(NULL);
    for (guint i = 0; list[i]; i++)
        if (bits >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? "," : "", list[i]);
    return g_string_free(text, FALSE);
}

static void set_metadata(fc_curve *curve, const char *key, const char *text)
{
    if (!fc_curve_metadata(curve, key))
        fc_value_set_text(&curve->metadata, key, text, curve->at);
}

/* NCCL has a choice only for the calls that it can run as a ring. */
static void restrict_choice(const fc_nccl_debug *debug, fc_curve *curve)
{
    const char *name = fc_curve_metadata(curve, "collective");
    const fc_collective *collective = name ? fc_collective_find(name) : NULL;
    if (!collective || !fc_algorithm_of_nccl(fc_collective_id_of(collective), "ring"))
        return;
    unsigned algorithms = allowed_by(debug->algorithms, collective, FC_NCCL_ALGORITHM_NAMES),
             protocols = allowed_by(debug->protocols, collective, FC_NCCL_PROTOCOL_NAMES);
    if (debug->enables_nvls == FC_LOGGED_NO)
        algorithms &= ~(unsigned)NVLS_BITS;
    g_autofree char *algorithm = join_names(algorithms, FC_NCCL_ALGORITHM_NAMES),
                    *protocol = join_names(protocols, FC_NCCL_PROTOCOL_NAMES);
    if (fc_name_index(algorithm, "ring tree nvls") >= 0 &&
        fc_algorithm_of_nccl(fc_collective_id_of(collective), algorithm))
        set_metadata(curve, "algorithm", algorithm);
    else if (algorithms != UINT_MAX && *algorithm)
        fc_settings_add(&curve->variables, "nccl.algorithms", algorithm);
    if (*protocol && !strchr(protocol, ','))
        set_metadata(curve, "protocol", protocol);
    else if (protocols != UINT_MAX && *protocol)
        fc_settings_add(&curve->variables, "nccl.protocols", protocol);
}

static void set_count(fc_curve *curve, const char *key, int count)
{
    if (count > 0)
        fc_settings_add(&curve->variables, key, fc_format_exact(count).text);
}

void fc_nccl_debug_attach(fc_nccl_debug *debug, fc_curve *curve)
{
    fc_nccl_debug_unref(curve->debug);
    curve->debug = fc_nccl_debug_ref(debug);
    if (*debug->library.text && !g_strcmp0(fc_curve_metadata(curve, "library"), "nccl"))
        fc_value_set_text(&curve->metadata, "library", debug->library.text,
                          (fc_position){curve->at.source, 0, 0});
    restrict_choice(debug, curve);
    set_count(curve, "nccl.min_channels", debug->least_channels);
    set_count(curve, "nccl.max_channels", debug->most_channels);
    set_count(curve, "nodes.domain_size", debug->enables_mnnvl == FC_LOGGED_NO);
    if (debug->enables_collnet == FC_LOGGED_YES)
        fc_settings_add(&curve->variables, "nccl.collnet", "true");
}
