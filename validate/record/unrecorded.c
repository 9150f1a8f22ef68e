/* Marks the MPI calls that cannot be replayed, so that a replay refuses the trace instead of taking
 * their time for computation. */
#include "validate/record/record.h"

#define LIST(...) __VA_ARGS__

#define MARKED(name, parameters, ...)                                                              \
    int name parameters                                                                            \
    {                                                                                              \
        FC_RECORD_AS(FC_UNRECORDED #name);                                                         \
        return P##name(__VA_ARGS__);                                                               \
    }

#define BOTH(name, immediate, parameters, ...)                                                     \
    MARKED(name, (LIST parameters, MPI_Comm among), __VA_ARGS__, among)                            \
    MARKED(immediate, (LIST parameters, MPI_Comm among, MPI_Request * request), __VA_ARGS__,       \
           among, request)

// clang-format off
#define EVEN(end) int end##_count, MPI_Datatype end##_type
#define UNEVEN(end) const int *end##_counts, const int *end##_at, MPI_Datatype end##_type
#define TYPED(end, place) const int *end##_counts, const place *end##_at, const MPI_Datatype *end##_types

BOTH(MPI_Neighbor_allgather, MPI_Ineighbor_allgather,
     (const void *out, EVEN(out), void *in, EVEN(in)),
     out, out_count, out_type, in, in_count, in_type)
BOTH(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall,
     (const void *out, EVEN(out), void *in, EVEN(in)),
     out, out_count, out_type, in, in_count, in_type)
BOTH(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv,
     (const void *out, EVEN(out), void *in, UNEVEN(in)),
     out, out_count, out_type, in, in_counts, in_at, in_type)
BOTH(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv,
     (const void *out, UNEVEN(out), void *in, UNEVEN(in)),
     out, out_counts, out_at, out_type, in, in_counts, in_at, in_type)
BOTH(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw,
     (const void *out, TYPED(out, MPI_Aint), void *in, TYPED(in, MPI_Aint)),
     out, out_counts, out_at, out_types, in, in_counts, in_at, in_types)
BOTH(MPI_Alltoallw, MPI_Ialltoallw,
     (const void *out, TYPED(out, int), void *in, TYPED(in, int)),
     out, out_counts, out_at, out_types, in, in_counts, in_at, in_types)
MARKED(MPI_Mrecv, (void *in, EVEN(in), MPI_Message *message, MPI_Status *status),
       in, in_count, in_type, message, status)
MARKED(MPI_Imrecv, (void *in, EVEN(in), MPI_Message *message, MPI_Request *request),
       in, in_count, in_type, message, request)
MARKED(MPI_Win_create,
       (void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm among, MPI_Win *window),
       base, size, unit, info, among, window)
MARKED(MPI_Win_allocate,
       (MPI_Aint size, int unit, MPI_Info info, MPI_Comm among, void *base, MPI_Win *window),
       size, unit, info, among, base, window)
MARKED(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm among, MPI_Win *window),
       info, among, window)
// clang-format on
