/* The collectives and algorithms of Open MPI's tuned component, as its rules files name them. */
#include "models/platform/tuned_rules.h"

#include <string.h>

#include "base/text.h"

/* The ids are those of coll_base_functions.h, and the names those of Open MPI 6.0. */
const fc_tuned_collective fc_tuned_collectives[FC_TUNED_COLLECTIVE_IDS] = {
    {"allgather", "allgather", "total",
     "ignore linear bruck-k-fanout recursive_doubling ring neighbor two_proc sparbit "
     "direct-messaging",
     6},
    {"allgatherv", "allgatherv", "n", "ignore default bruck ring neighbor two_proc sparbit", 5},
    {"allreduce", "allreduce", "n",
     "ignore basic_linear nonoverlapping recursive_doubling ring segmented_ring rabenseifner "
     "allgather_reduce",
     6},
    {"alltoall", "alltoall", "total", "ignore linear pairwise modified_bruck linear_sync two_proc",
     5},
    {"alltoallv", "alltoallv", "0", "ignore basic_linear pairwise", 2},
    {.tuned_name = "alltoallw"},
    {"barrier", "barrier", "0", "ignore linear double_ring recursive_doubling bruck two_proc tree",
     6},
    {"bcast", "bcast", "n",
     "ignore basic_linear chain pipeline split_binary_tree binary_tree binomial knomial "
     "scatter_allgather scatter_allgather_ring",
     9},
    {.tuned_name = "exscan"},
    {"gather", "gather", "total", "ignore basic_linear binomial linear_sync", 3},
    {.tuned_name = "gatherv"},
    {"reduce", "reduce", "n",
     "ignore linear chain pipeline binary binomial in-order_binary rabenseifner knomial", 7},
    {"reduce_scatter", "reduce-scatter", "total",
     "ignore non-overlapping recursive_halving ring butterfly", 4},
    {.tuned_name = "reduce_scatter_block"},
    {"scan", "scan", "n", "ignore linear recursive_doubling", 2},
    {"scatter", "scatter", "total", "ignore basic_linear binomial linear_nb", 3},
    {.tuned_name = "scatterv"},
    {.tuned_name = "neighbor_allgather"},
    {.tuned_name = "neighbor_allgatherv"},
    {.tuned_name = "neighbor_alltoall"},
    {.tuned_name = "neighbor_alltoallv"},
    {.tuned_name = "neighbor_alltoallw"},
};

int fc_tuned_last_algorithm(const fc_tuned_collective *collective)
{
    g_auto(GStrv) names = fc_text_words(collective->algorithms, " ");
    return (int)g_strv_length(names) - 1;
}

static void set_number(fc_value **rule, const char *key, uint64_t number)
{
    fc_value_set_text(rule, key, fc_format_exact((double)number).text, (*rule)->at);
}

fc_value *fc_tuned_rule_new(fc_diagnostics *diagnostics, const fc_tuned_collective *collective,
                            const char *condition, fc_tuned_choice choice)
{
    enum { MOST_CHAINS = 32 };
    g_auto(GStrv) names = fc_text_words(collective->algorithms, " ");
    g_assert(choice.algorithm < g_strv_length(names));
    const char *algorithm = names[choice.algorithm];
    bool is_simulated = choice.algorithm <= (uint64_t)collective->last_simulated;
    if (!is_simulated)
        fc_warn(diagnostics, choice.at,
                "Fabricast does not simulate the %s algorithm %s, so the fixed rules choose in its "
                "place",
                collective->name, algorithm);
    fc_value *rule = fc_value_new(FC_MAP, choice.at);
    fc_value_set_text(&rule, "if", condition, choice.at);
    set_number(&rule, "use", is_simulated ? choice.algorithm : 0);
    set_number(&rule, "segment", choice.segment_bytes);
    if (!strcmp(algorithm, "chain"))
        set_number(&rule, "radix", CLAMP(choice.fan, 1, MOST_CHAINS));
    if (choice.requests && !strcmp(collective->name, "alltoall"))
        set_number(&rule, "window", choice.requests);
    if (choice.requests && !strcmp(collective->name, "reduce"))
        fc_warn(diagnostics, choice.at,
                "Fabricast does not simulate a limit on a reduce's requests");
    return rule;
}

void fc_tuned_rules_set(fc_diagnostics *diagnostics, const fc_tuned_collective *collective,
                        const fc_value *rules, fc_value **library)
{
    if (!collective->name) {
        fc_warn(diagnostics, rules->at,
                "skipped the rules of collective %d (%s), which Fabricast does not simulate",
                (int)(collective - fc_tuned_collectives), collective->tuned_name);
        return;
    }
    g_autofree char *key = g_strconcat("overrides.", collective->name, NULL);
    fc_value_set(library, key, rules->items->len ? rules : NULL);
}
