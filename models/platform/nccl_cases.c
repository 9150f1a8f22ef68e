/* Finds the entry of a mapping that applies to a call of NCCL. */
#include "models/platform/nccl_cases.h"

#include "base/names.h"
#include "models/collective/collective.h"

enum { MOST_NAMES = 20 };

const char *fc_architecture_name(fc_architecture architecture)
{
    static const char *const names[] = {"none",      "volta", "ampere", "hopper",
                                        "blackwell", "cdna2", "cdna3",  "cdna4"};
    return names[architecture];
}

const char *fc_network_stack_name(fc_network_stack stack)
{
    static const char *const names[] = {"verbs", "libfabric", "sockets"};
    return names[stack];
}

/* Fills in the names in the order in which they are tried, and returns their number. Some may be
 * NULL. An architecture's entry also serves its successors, and that of Volta serves all. */
static int list_names(const fc_nccl_case *which, const char **names)
{
    static const char *const hosts[] = {"intel", "amd", "grace"};
    int count = 0;
    names[count++] = which->protocol;
    names[count++] = which->algorithm;
    names[count++] = which->collective;
    names[count++] = which->nodes == 1 ? "one-node" : which->nodes == 2 ? "two-nodes" : NULL;
    names[count++] = which->is_lone_gpu ? "lone-gpu" : NULL;
    names[count++] = which->over_pcie ? "pcie" : NULL;
    names[count++] = hosts[which->host];
    names[count++] = fc_network_stack_name(which->stack);
    fc_architecture oldest = which->architecture >= FC_CDNA2 ? FC_CDNA2 : FC_AMPERE;
    for (fc_architecture own = which->architecture; own >= oldest; own--)
        names[count++] = fc_architecture_name(own);
    names[count++] = fc_architecture_name(FC_VOLTA);
    names[count++] = which->architecture != FC_NO_GPU ? "gpu" : NULL;
    names[count++] = "else";
    names[count++] = FC_BASE_KEY;
    return count;
}

static const fc_value *descend(const char *const *names, int count, const fc_value *value)
{
    if (!value || !value->keys)
        return value;
    const fc_value *found = NULL;
    for (int i = 0; i < count && !found; i++)
        found = names[i] ? descend(names, count, fc_value_get(value, names[i])) : NULL;
    return found;
}

const fc_value *fc_nccl_select(const fc_nccl_case *which, const fc_value *value)
{
    const char *names[MOST_NAMES];
    return value && value->keys ? descend(names, list_names(which, names), value) : value;
}

static void check_names(fc_diagnostics *diagnostics, const fc_value *value, const char *known)
{
    for (guint i = 0; value && value->keys && i < fc_value_count(value); i++) {
        const fc_value *name = fc_value_key(value, i);
        if (*name->text && fc_name_index(name->text, known) < 0)
            fc_fail_unknown(diagnostics, name, "algorithm or protocol", known);
        check_names(diagnostics, fc_value_item(value, i), known);
    }
}

void fc_nccl_check_cases(fc_diagnostics *diagnostics, const fc_value *value)
{
    if (!value || !value->keys)
        return;
    g_autofree char *collectives = fc_collective_names();
    g_autofree char *known = g_strconcat(
        FC_NCCL_ALGORITHM_NAMES " " FC_NCCL_PROTOCOL_NAMES " else ", collectives,
        " one-node two-nodes lone-gpu pcie " FC_HOST_NAMES " " FC_NETWORK_STACK_NAMES " gpu ",
        strchr(FC_ARCHITECTURE_NAMES, ' ') + 1, NULL);
    check_names(diagnostics, value, known);
}
