/* libfabricast-record.so: stands between a program and MPI, and writes an OTF2 archive of its
 * calls. docs/traces.md has its use. Its state is global, since MPI's functions carry none. */
#pragma once

#include <mpi.h>
#include <otf2/otf2.h>
#include <stdbool.h>

#define FC_HIDDEN __attribute__((visibility("hidden")))

/* A call of the program. Without a writer, nothing of it is recorded. */
typedef struct {
    OTF2_EvtWriter *writer;
    OTF2_TimeStamp time; /* of its last event */
    OTF2_RegionRef region;
} fc_call;

/* The linker gathers the regions' names in one section, where the place of each is its number. */
#define FC_REGION(variable, name)                                                                  \
    static const char *const variable __attribute__((section("fc_regions"), used)) = name

/* Declares `call`, whose region lasts to the end of the block. */
#define FC_RECORD_AS(name)                                                                         \
    FC_REGION(region_name, name);                                                                  \
    fc_call call __attribute__((cleanup(fc_call_leave))) = fc_call_enter(&region_name)
#define FC_RECORD FC_RECORD_AS(__func__)

/* The name of a region that makes a replay refuse the trace. */
#define FC_UNRECORDED "MPI call that is not recorded: "

FC_HIDDEN fc_call fc_call_enter(const char *const *region);
FC_HIDDEN void fc_call_leave(fc_call *call);

/* Notes that MPI has returned, and gives the time. */
FC_HIDDEN OTF2_TimeStamp fc_call_returned(fc_call *call);

/* Ends the program when memory has run out. */
FC_HIDDEN void *fc_record_allocate(size_t count, size_t bytes_each);

FC_HIDDEN void fc_communicators_start(void);
FC_HIDDEN OTF2_CommRef fc_communicator_number(MPI_Comm communicator);

/* Collective. Maps this rank's numbers to common ones, and gives rank 0 the members of each
 * communicator in turn, after their count. Returns the length of that list. */
FC_HIDDEN int fc_communicators_gather(OTF2_DefWriter *own, int **members);

/* A message or a collective. */
typedef struct {
    enum { FC_SENDS, FC_RECEIVES, FC_MEETS } kind;
    OTF2_CommRef communicator;
    int peer, tag; /* or the root, and the OTF2_CollectiveOp */
    uint64_t sent, received;
} fc_transfer;

FC_HIDDEN uint64_t fc_bytes_of(int count, MPI_Datatype type);

/* Keeps a request until it completes. A persistent one is started later. */
FC_HIDDEN void fc_request_open(fc_call *call, MPI_Request request, fc_transfer transfer,
                               bool persists);

/* Writes a blocking receive or collective that has just ended. */
FC_HIDDEN void fc_record_receive(fc_call *call, OTF2_CommRef communicator,
                                 const MPI_Status *status);
FC_HIDDEN void fc_record_collective(fc_call *call, fc_transfer transfer);
