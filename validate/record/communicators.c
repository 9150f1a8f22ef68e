/* Records the calls that make communicators. */
#include "validate/record/record.h"

/* `among` is the communicator whose ranks all make the call. */
#define MAKES(name, among, parameters, ...)                                                        \
    int name parameters                                                                            \
    {                                                                                              \
        FC_RECORD;                                                                                 \
        fc_collective_begins(OTF2_COLLECTIVE_OP_CREATE_HANDLE);                                    \
        int status = P##name(__VA_ARGS__, made);                                                   \
        if (status == MPI_SUCCESS && (call.writer || IS_UNDER_SMPI))                               \
            fc_communicator_assign(*made);                                                         \
        note_made(&call, status == MPI_SUCCESS ? (among) : MPI_COMM_NULL);                         \
        return status;                                                                             \
    }

#ifdef FC_UNDER_SMPI
#define IS_UNDER_SMPI true
#else
#define IS_UNDER_SMPI false
#endif

static void note_made(fc_mpi_call *call, MPI_Comm among)
{
    fc_communication own = {FC_COLLECTIVE, fc_communicator_number(among), .peer = -1,
                            .tag = OTF2_COLLECTIVE_OP_CREATE_HANDLE};
    fc_collective_ends(among, own);
    if (among != MPI_COMM_NULL)
        fc_record_collective(call, own);
}

// clang-format off
MAKES(MPI_Comm_dup, old, (MPI_Comm old, MPI_Comm *made), old)
MAKES(MPI_Comm_dup_with_info, old, (MPI_Comm old, MPI_Info info, MPI_Comm *made), old, info)
MAKES(MPI_Comm_create, old, (MPI_Comm old, MPI_Group group, MPI_Comm *made), old, group)
MAKES(MPI_Comm_create_group, *made, (MPI_Comm old, MPI_Group group, int tag, MPI_Comm *made),
      old, group, tag)
MAKES(MPI_Comm_split, old, (MPI_Comm old, int colour, int order, MPI_Comm *made),
      old, colour, order)
#ifndef FC_UNDER_SMPI /* there it calls MPI_Comm_split; see smpi/ranks.c */
MAKES(MPI_Comm_split_type, old, (MPI_Comm old, int type, int order, MPI_Info info, MPI_Comm *made),
      old, type, order, info)
#endif
MAKES(MPI_Cart_create, old,
      (MPI_Comm old, int axes, const int *lengths, const int *wraps, int reorders, MPI_Comm *made),
      old, axes, lengths, wraps, reorders)
MAKES(MPI_Cart_sub, old, (MPI_Comm old, const int *kept, MPI_Comm *made), old, kept)
MAKES(MPI_Graph_create, old,
      (MPI_Comm old, int nodes, const int *ends, const int *edges, int reorders, MPI_Comm *made),
      old, nodes, ends, edges, reorders)
// clang-format on
