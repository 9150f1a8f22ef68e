/* libnbc's reduce and broadcast. Each picks its pattern anew for every call, as nbc_ireduce.c and
 * nbc_ibcast.c of Open MPI 5.0 do by default. */
#include "models/collective/libnbc.h"

#include "models/collective/trees.h"

enum { MOST_LINEAR_RANKS = 4, LEAST_CHAIN_BYTES = 64 << 10, FRAGMENT_BYTES = 8 << 10 };

extern const fc_algorithm fc_bcast_linear, fc_reduce_rabenseifner;

/* A rank at depth d of the binomial tree sends to all its children in step d. */
static bool bcast_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (call->ranks <= MOST_LINEAR_RANKS)
        return fc_bcast_linear.step(call, rank, step, out);
    fc_tree_node tree;
    fc_tree_binomial(call, rank, &tree);
    int depth = __builtin_popcount(fc_relative_rank(call, rank));
    if (step == depth - 1)
        fc_step_recv(out, tree.parent, fc_everything(call));
    for (int i = 0; step == depth && i < tree.count; i++)
        fc_step_send(out, tree.children[i], fc_everything(call));
    return step <= depth;
}

static bool binomial_reduce_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step >= fc_ceil_log2(call->ranks))
        return false;
    int relative = fc_relative_rank(call, rank), distance = 1 << step,
        place = relative % (2 * distance);
    if (place == distance)
        fc_step_send(out, fc_absolute_rank(call, relative - distance), fc_everything(call));
    else if (place == 0 && relative + distance < call->ranks)
        fc_step_reduce(out, fc_absolute_rank(call, relative + distance), fc_everything(call));
    return true;
}

static int64_t fragments_of(uint64_t bytes)
{
    return (int64_t)((bytes + FRAGMENT_BYTES - 1) / FRAGMENT_BYTES);
}

/* libnbc's chain is for up to 4 ranks, but on 3 or 4 a vector of its size gets Rabenseifner's. */
static bool chain_of_two_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int64_t fragments = fragments_of(fc_everything(call).bytes);
    if (step >= fragments)
        return false;
    fc_step_add(out, rank == call->root ? FC_RECV_AND_REDUCE : FC_SEND, 1 - rank,
                fc_part(call, fc_everything(call), step, fragments));
    return true;
}

static bool reduce_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    /* Rabenseifner's first steps fold in the ranks beyond a power of two, if there are any. */
    enum { FOLDING_STEPS = 2 };
    int power_of_two = 1 << fc_floor_log2(call->ranks);
    if (call->ranks > 2 && call->count >= (uint64_t)power_of_two)
        return fc_reduce_rabenseifner.step(
            call, rank, call->ranks == power_of_two ? step + FOLDING_STEPS : step, out);
    if (call->ranks == 2 && fc_everything(call).bytes >= LEAST_CHAIN_BYTES)
        return chain_of_two_step(call, rank, step, out);
    return binomial_reduce_step(call, rank, step, out);
}

const fc_algorithm *fc_libnbc_algorithm(fc_collective_id collective)
{
    static const fc_algorithm reduce = {FC_REDUCE, FC_LIBNBC, .step = reduce_step},
                              bcast = {FC_BCAST, FC_LIBNBC, .step = bcast_step};
    g_assert(collective == FC_REDUCE || collective == FC_BCAST);
    return collective == FC_REDUCE ? &reduce : &bcast;
}

int64_t fc_libnbc_step_bound(uint64_t bytes)
{
    enum { MOST_TREE_STEPS = 64 }; /* up and down a tree over any number of ranks */
    return MOST_TREE_STEPS + fragments_of(bytes);
}
