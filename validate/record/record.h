/* The recorder stands between a program and MPI, and writes an OTF2 archive of its calls.
 * docs/traces.md has its use. Its state is global, since MPI's functions carry none.
 *
 * It is built twice. The files of this folder wrap the calls. Their times and the numbers of the
 * communicators come from mpi/ in libfabricast-record.so, and from smpi/ under `fabricast mpirun`.
 */
#pragma once

#include <mpi.h>
#include <otf2/otf2.h>
#include <stdbool.h>

#define FC_HIDDEN __attribute__((visibility("hidden")))

/* One of the program's calls to MPI. Its `writer` is NULL if it is not recorded, as when one MPI
 * function calls another. */
typedef struct {
    OTF2_EvtWriter *writer;
    OTF2_TimeStamp time; /* of its last event */
    OTF2_RegionRef region;
} fc_mpi_call;

/* The linker gathers the regions' names in one section, and a name's index there is the region's
 * number. */
#define FC_REGION(variable, name)                                                                  \
    static const char *const variable __attribute__((section("fc_regions"), used)) = name

/* Declares `call`, whose region lasts to the end of the block. */
#define FC_RECORD_AS(name)                                                                         \
    FC_REGION(region_name, name);                                                                  \
    fc_mpi_call call __attribute__((cleanup(fc_mpi_call_leave))) = fc_mpi_call_enter(&region_name)
#define FC_RECORD FC_RECORD_AS(__func__)

/* The name of a region that makes a replay refuse the trace. */
#define FC_UNRECORDED "MPI call that is not recorded: "

FC_HIDDEN fc_mpi_call fc_mpi_call_enter(const char *const *region);
FC_HIDDEN void fc_mpi_call_leave(fc_mpi_call *call);

/* Notes that MPI has returned, and gives the time. */
FC_HIDDEN OTF2_TimeStamp fc_mpi_call_returned(fc_mpi_call *call);

/* Ends the program when memory has run out. */
FC_HIDDEN void *fc_record_allocate(size_t count, size_t bytes_each);

FC_HIDDEN OTF2_RegionRef fc_region_number(const char *const *region);

/* The caller still has to set the archive's collective callbacks. */
FC_HIDDEN OTF2_Archive *fc_archive_open(const char *folder, int ranks, uint64_t event_chunk_bytes);

/* What the definitions say of each rank. */
typedef struct {
    uint64_t events, length;
    char host[MPI_MAX_PROCESSOR_NAME];
} fc_rank_summary;

/* `communicators` has `length` numbers: each communicator's size, followed by its members. */
FC_HIDDEN void fc_archive_define(OTF2_Archive *archive, uint64_t ticks_per_s,
                                 const fc_rank_summary *all, int ranks, const int *communicators,
                                 int length);

/* All its members call this. An intercommunicator gets no number, and neither does one made by a
 * function that is not wrapped. */
FC_HIDDEN void fc_communicator_assign(MPI_Comm communicator);
FC_HIDDEN OTF2_CommRef fc_communicator_number(MPI_Comm communicator);

/* A message or a collective. */
typedef struct {
    enum { FC_SEND, FC_RECEIVE, FC_COLLECTIVE } kind;
    OTF2_CommRef communicator;
    int peer, tag;           /* for a collective, the root and the OTF2_CollectiveOp */
    uint64_t sent, received; /* bytes */
} fc_communication;

FC_HIDDEN uint64_t fc_bytes_of(int count, MPI_Datatype type);

/* Keeps a request until it completes. A persistent one is started later. */
FC_HIDDEN void fc_request_open(fc_mpi_call *call, MPI_Request request,
                               fc_communication communication, bool persists);

/* Writes a blocking receive or collective that has just ended. */
FC_HIDDEN void fc_record_receive(fc_mpi_call *call, OTF2_CommRef communicator,
                                 const MPI_Status *status);
FC_HIDDEN void fc_record_collective(fc_mpi_call *call, fc_communication communication);

/* Under SMPI, these time a collective, given its OTF2_CollectiveOp, or a send; see smpi/timing.c.
 */
#ifdef FC_UNDER_SMPI
FC_HIDDEN void fc_collective_begins(int operation);
FC_HIDDEN void fc_collective_ends(MPI_Comm among, fc_communication own);
FC_HIDDEN void fc_collective_is_immediate(const char *name);
FC_HIDDEN void fc_send_is_synchronous(void);
#else
#define fc_collective_begins(operation) (void)0
#define fc_collective_ends(among, own) (void)0
#define fc_collective_is_immediate(name) (void)0
#define fc_send_is_synchronous() (void)0
#endif
