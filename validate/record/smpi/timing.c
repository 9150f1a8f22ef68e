/* Hands the program's blocking collectives to the platform library, which times them as
 * sim/simgrid/platform/collectives.h says. */
#include "validate/record/smpi/timing.h"

#include <stdio.h>

#include "validate/record/smpi/numbers.h"

fc_collective_timer *fc_smpi_timer;

typedef struct {
    MPI_Comm carrier;
    int depth; /* SMPI's collectives may call other functions of MPI */
} rank_state;

static rank_state *states;

/* FC_COLLECTIVE_COUNT for one with uneven blocks, which SMPI times itself. */
static fc_collective_id collective_of(int operation)
{
    static const int table[][2] = {{OTF2_COLLECTIVE_OP_BARRIER, FC_BARRIER},
                                   {OTF2_COLLECTIVE_OP_CREATE_HANDLE, FC_BARRIER},
                                   {OTF2_COLLECTIVE_OP_BCAST, FC_BCAST},
                                   {OTF2_COLLECTIVE_OP_REDUCE, FC_REDUCE},
                                   {OTF2_COLLECTIVE_OP_ALLREDUCE, FC_ALLREDUCE},
                                   {OTF2_COLLECTIVE_OP_SCAN, FC_SCAN},
                                   {OTF2_COLLECTIVE_OP_EXSCAN, FC_SCAN},
                                   {OTF2_COLLECTIVE_OP_REDUCE_SCATTER, FC_REDUCE_SCATTER},
                                   {OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, FC_REDUCE_SCATTER},
                                   {OTF2_COLLECTIVE_OP_GATHER, FC_GATHER},
                                   {OTF2_COLLECTIVE_OP_SCATTER, FC_SCATTER},
                                   {OTF2_COLLECTIVE_OP_ALLGATHER, FC_ALLGATHER},
                                   {OTF2_COLLECTIVE_OP_ALLTOALL, FC_ALLTOALL}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (table[i][0] == operation)
            return table[i][1];
    return FC_COLLECTIVE_COUNT;
}

static bool is_planned(int operation)
{
    fc_collective_id collective = collective_of(operation);
    return collective != FC_COLLECTIVE_COUNT && !(fc_smpi_timer->by_smpi >> collective & 1);
}

/* Undoes the counting of ../collectives.c. */
static uint64_t size_of(fc_communication own, int ranks)
{
    switch (own.tag) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
        return own.received;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
        return own.sent;
    case OTF2_COLLECTIVE_OP_SCAN:
        return (own.sent + own.received) / (ranks + 1);
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return (own.sent + own.received) / (ranks - 1);
    default:
        return own.sent / ranks;
    }
}

void fc_timing_start(int ranks)
{
    if (!states)
        states = g_new0(rank_state, ranks);
    int rank = fc_own_rank();
    MPI_Group all = MPI_GROUP_NULL;
    PMPI_Comm_group(MPI_COMM_WORLD, &all);
    fc_smpi_timer->set_free(fc_smpi_timer, rank, true);
    if (fc_smpi_timer->by_smpi != UINT_MAX)
        PMPI_Comm_create(MPI_COMM_WORLD, all, &states[rank].carrier);
    fc_smpi_timer->set_free(fc_smpi_timer, rank, false);
    PMPI_Group_free(&all);
}

void fc_timing_finish(void)
{
    if (states && states[fc_own_rank()].carrier)
        PMPI_Comm_free(&states[fc_own_rank()].carrier);
}

void fc_collective_begins(int operation)
{
    int rank = fc_own_rank();
    if (!states || states[rank].depth++ > 0)
        return;
    fc_computation_ends();
    fc_smpi_timer->set_free(fc_smpi_timer, rank, is_planned(operation));
}

void fc_collective_ends(MPI_Comm among, fc_communication own)
{
    int rank = fc_own_rank();
    if (!states || --states[rank].depth > 0)
        return;
    fc_smpi_timer->set_free(fc_smpi_timer, rank, false);
    fc_timed_call call = {.collective = collective_of(own.tag),
                          .root = MAX(own.peer, 0),
                          .communicator = fc_communicator_number(among),
                          .carrier = states[rank].carrier};
    if (is_planned(own.tag) && call.communicator != OTF2_UNDEFINED_COMM)
        call.members = fc_communicator_members(call.communicator, &call.size);
    if (call.size > 1) {
        PMPI_Comm_rank(among, &call.position);
        call.bytes = size_of(own, call.size);
        fc_smpi_timer->run(fc_smpi_timer, &call);
    }
    fc_computation_resumes();
}

void fc_collective_is_immediate(const char *name)
{
    static bool has_warned;
    if (!has_warned)
        (void)fprintf(stderr,
                      "warning: SMPI times %s, as all non-blocking collectives, with a message "
                      "between every two ranks that it joins, which can be far too slow; use "
                      "--record and replay the trace\n",
                      name);
    has_warned = true;
}

void fc_send_is_synchronous(void)
{
    fc_smpi_timer->set_synchronous(fc_smpi_timer, fc_own_rank());
}
