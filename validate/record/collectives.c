/* Records the collectives. Their bytes are counted as Score-P does for calls that are not in place:
 * all that a rank would send to the ranks, itself included, and receive from them. */
#include "validate/record/record.h"

typedef struct {
    int rank, size;
} group;

void fc_record_collective(fc_mpi_call *call, fc_communication own)
{
    if (!call->writer)
        return;
    OTF2_EvtWriter_MpiCollectiveBegin(call->writer, NULL, call->time);
    OTF2_EvtWriter_MpiCollectiveEnd(call->writer, NULL, fc_mpi_call_returned(call), own.tag,
                                    own.communicator, own.peer, own.sent, own.received);
}

/* False if the communicator has no number, as for an intercommunicator, whose arguments differ. */
static bool find_group(fc_communication *own, MPI_Comm among, group *its)
{
    own->communicator = fc_communicator_number(among);
    return own->communicator != OTF2_UNDEFINED_COMM && !PMPI_Comm_rank(among, &its->rank) &&
           !PMPI_Comm_size(among, &its->size);
}

static uint64_t sum_of(const int *counts, int size, MPI_Datatype type)
{
    uint64_t bytes = 0;
    for (int i = 0; i < size; i++)
        bytes += fc_bytes_of(counts[i], type);
    return bytes;
}

#define LIST(...) __VA_ARGS__
#define DESCRIBE(operation, its_root, bytes_out, bytes_in)                                         \
    group its = {0};                                                                               \
    fc_communication own = {FC_COLLECTIVE, .peer = (its_root),                                     \
                            .tag = OTF2_COLLECTIVE_OP_##operation};                                \
    if (status == MPI_SUCCESS && find_group(&own, among, &its)) {                                  \
        own.sent = (bytes_out);                                                                    \
        own.received = (bytes_in);                                                                 \
    }

#define COLLECTIVE(name, immediate, parameters, arguments, operation, ...)                         \
    int name(LIST parameters MPI_Comm among)                                                       \
    {                                                                                              \
        FC_RECORD;                                                                                 \
        fc_collective_begins(OTF2_COLLECTIVE_OP_##operation);                                      \
        int status = P##name(LIST arguments among);                                                \
        DESCRIBE(operation, __VA_ARGS__)                                                           \
        fc_collective_ends(status == MPI_SUCCESS ? among : MPI_COMM_NULL, own);                    \
        fc_record_collective(&call, own);                                                          \
        return status;                                                                             \
    }                                                                                              \
    int immediate(LIST parameters MPI_Comm among, MPI_Request *request)                            \
    {                                                                                              \
        fc_collective_is_immediate(#immediate);                                                    \
        FC_RECORD;                                                                                 \
        int status = P##immediate(LIST arguments among, request);                                  \
        DESCRIBE(operation, __VA_ARGS__)                                                           \
        fc_request_open(&call, *request, own, false);                                              \
        return status;                                                                             \
    }

// clang-format off
#define OUT const void *out, int out_count, MPI_Datatype out_type,
#define IN void *in, int count, MPI_Datatype type,
#define OUT_EACH const void *out, const int *out_counts, const int *out_at, MPI_Datatype out_type,
#define IN_EACH void *in, const int *counts, const int *at, MPI_Datatype type,
#define SUMS const void *out, IN MPI_Op op,

#define BYTES fc_bytes_of(count, type)
#define OUT_BYTES fc_bytes_of(out_count, out_type)
#define ALL (its.size * BYTES)
#define SUM sum_of(counts, its.size, type)
#define AT_ROOT(there, elsewhere) (its.rank == root ? (there) : (elsewhere))

COLLECTIVE(MPI_Barrier, MPI_Ibarrier, (), (), BARRIER, -1, 0, 0)
COLLECTIVE(MPI_Bcast, MPI_Ibcast, (IN int root,), (in, count, type, root,),
           BCAST, root, AT_ROOT(ALL, 0), BYTES)
COLLECTIVE(MPI_Reduce, MPI_Ireduce, (SUMS int root,), (out, in, count, type, op, root,),
           REDUCE, root, BYTES, AT_ROOT(ALL, 0))
COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, (SUMS), (out, in, count, type, op,),
           ALLREDUCE, -1, ALL, ALL)
COLLECTIVE(MPI_Scan, MPI_Iscan, (SUMS), (out, in, count, type, op,),
           SCAN, -1, (its.size - its.rank) * BYTES, (its.rank + 1) * BYTES)
COLLECTIVE(MPI_Exscan, MPI_Iexscan, (SUMS), (out, in, count, type, op,),
           EXSCAN, -1, (its.size - its.rank - 1) * BYTES, its.rank * BYTES)
COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, (SUMS), (out, in, count, type, op,),
           REDUCE_SCATTER_BLOCK, -1, ALL, ALL)
COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter,
           (const void *out, void *in, const int *counts, MPI_Datatype type, MPI_Op op,),
           (out, in, counts, type, op,),
           REDUCE_SCATTER, -1, SUM, its.size * fc_bytes_of(counts[its.rank], type))
COLLECTIVE(MPI_Gather, MPI_Igather, (OUT IN int root,),
           (out, out_count, out_type, in, count, type, root,),
           GATHER, root, AT_ROOT(BYTES, OUT_BYTES), AT_ROOT(ALL, 0))
COLLECTIVE(MPI_Gatherv, MPI_Igatherv, (OUT IN_EACH int root,),
           (out, out_count, out_type, in, counts, at, type, root,),
           GATHERV, root, AT_ROOT(fc_bytes_of(counts[root], type), OUT_BYTES), AT_ROOT(SUM, 0))
COLLECTIVE(MPI_Scatter, MPI_Iscatter, (OUT IN int root,),
           (out, out_count, out_type, in, count, type, root,),
           SCATTER, root, AT_ROOT(its.size * OUT_BYTES, 0), AT_ROOT(OUT_BYTES, BYTES))
COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, (OUT_EACH IN int root,),
           (out, out_counts, out_at, out_type, in, count, type, root,),
           SCATTERV, root, AT_ROOT(sum_of(out_counts, its.size, out_type), 0),
           AT_ROOT(fc_bytes_of(out_counts[root], out_type), BYTES))
COLLECTIVE(MPI_Allgather, MPI_Iallgather, (OUT IN), (out, out_count, out_type, in, count, type,),
           ALLGATHER, -1, ALL, ALL)
COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, (OUT IN_EACH),
           (out, out_count, out_type, in, counts, at, type,),
           ALLGATHERV, -1, its.size * fc_bytes_of(counts[its.rank], type), SUM)
COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, (OUT IN), (out, out_count, out_type, in, count, type,),
           ALLTOALL, -1, ALL, ALL)
COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, (OUT_EACH IN_EACH),
           (out, out_counts, out_at, out_type, in, counts, at, type,),
           ALLTOALLV, -1, out == MPI_IN_PLACE ? SUM : sum_of(out_counts, its.size, out_type), SUM)
// clang-format on
