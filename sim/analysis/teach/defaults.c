/* The platform, ranks and sizes of a lesson, where its user gives none. */
#include "base/catalogue.h"
#include "sim/analysis/teach/lesson.h"

/* Blocks of this size are above a plain link's eager limit, as the formulas assume. */
enum { BLOCK_BYTES = 64 << 10, LEAST_VECTOR_BYTES = 128 << 10 };
enum { WALKED_RANKS = 4, COMPARED_RANKS = 8, COMPARED_SIZES = 6 };

static void set(fc_value **scenario, const char *key, const char *text)
{
    fc_value_set_text(scenario, key, text, FC_NOWHERE);
}

static int default_ranks(const fc_collective *collective, const fc_algorithm *first)
{
    if (collective->paired || (first && g_strcmp0(first->name, "two-ranks") == 0))
        return 2;
    return first ? WALKED_RANKS : COMPARED_RANKS;
}

/* The plainest machine that has what the algorithm needs, with several nodes. */
static void choose_platform(const fc_algorithm *first, fc_value **scenario)
{
    bool by_node = first && (first->by_node || first->nccl),
         has_switches = first && first->in_network;
    const char *name = !by_node ? "ideal" : first->nccl ? "h100-ndr" : "ideal-pairs";
    /* By its path, so that a user's file of that name cannot replace it. */
    g_autofree char *path = fc_catalogue_find(FC_PLATFORM_FOLDER, name);
    set(scenario, "platform.extends", path ? path : name);
    if (has_switches)
        set(scenario, "platform.network.sharp", "true");
    if (by_node && first->nccl)
        set(scenario, "ranks_per_node", g_strcmp0(first->name, "nccl-pat") ? "2" : "1");
    if (by_node && first->in_nvswitch)
        set(scenario, "platform.nodes.nvls", "true");
    if (by_node && first->nccl && first->by_node)
        set(scenario, "workload.channels", "2");
}

fc_value *fc_lesson_default_scenario(const fc_collective *collective, const fc_algorithm *first,
                                     const fc_value *settings)
{
    fc_value *scenario = NULL;
    set(&scenario, "workload.collective", collective->name);
    if (!fc_value_get(settings, "platform"))
        choose_platform(first, &scenario);
    if (first || !fc_value_get(settings, "platform"))
        set(&scenario, "ranks", fc_format_exact(default_ranks(collective, first)).text);
    return scenario;
}

static uint64_t divide_evenly(const fc_collective *collective, int ranks, uint64_t bytes)
{
    uint64_t block = 8;
    while (block * ranks < bytes)
        block *= 2;
    return collective->size == FC_SIZE_BLOCK || collective->before == FC_NOBODY ? bytes
                                                                                : block * ranks;
}

static fc_value *size_of(uint64_t bytes)
{
    return fc_value_scalar(fc_format_exact((double)bytes).text, FC_NOWHERE);
}

fc_value *fc_lesson_default_size(const fc_collective *collective, int ranks)
{
    return size_of(divide_evenly(
        collective, ranks, collective->size == FC_SIZE_BLOCK ? BLOCK_BYTES : LEAST_VECTOR_BYTES));
}

fc_value *fc_lesson_default_sizes(const fc_collective *collective, int ranks)
{
    fc_value *sizes = fc_value_new(FC_LIST, FC_NOWHERE);
    for (uint64_t i = 0, last = 0; i < COMPARED_SIZES; i++) {
        uint64_t bytes = divide_evenly(collective, ranks, UINT64_C(64) << 4 * i);
        if (bytes != last)
            fc_value_append(sizes, NULL, size_of(bytes));
        last = bytes;
    }
    return sizes;
}
