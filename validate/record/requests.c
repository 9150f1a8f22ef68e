/* Follows requests from their start to the call that completes them. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "validate/record/record.h"

typedef struct {
    MPI_Request handle;
    fc_communication communication;
    uint64_t id; /* 0 while it is not under way */
    bool persists;
} pending;

static void *all_pending;
static uint64_t last_id;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Request));
}

static pending *find(MPI_Request handle)
{
    pending **found = (pending **)tfind(&handle, &all_pending, compare);
    return found ? *found : NULL;
}

static void forget(pending *request)
{
    tdelete(request, &all_pending, compare);
    free(request);
}

static uint64_t received_bytes(const MPI_Status *status)
{
#ifdef FC_UNDER_SMPI /* which lacks MPI_Get_elements_x */
    return status->count;
#else
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes;
#endif
}

void fc_record_receive(fc_mpi_call *call, OTF2_CommRef communicator, const MPI_Status *status)
{
    if (call->writer && status->MPI_SOURCE != MPI_PROC_NULL)
        OTF2_EvtWriter_MpiRecv(call->writer, NULL, fc_mpi_call_returned(call), status->MPI_SOURCE,
                               communicator, status->MPI_TAG, received_bytes(status));
}

static void begin(const fc_mpi_call *call, pending *request)
{
    const fc_communication *own = &request->communication;
    request->id = ++last_id;
    if (own->kind == FC_SEND)
        OTF2_EvtWriter_MpiIsend(call->writer, NULL, call->time, own->peer, own->communicator,
                                own->tag, own->sent, request->id);
    else if (own->kind == FC_RECEIVE)
        OTF2_EvtWriter_MpiIrecvRequest(call->writer, NULL, call->time, request->id);
    else
        OTF2_EvtWriter_NonBlockingCollectiveRequest(call->writer, NULL, call->time, request->id);
}

/* Only a receive needs its status. */
static void end(fc_mpi_call *call, pending *request, const MPI_Status *status)
{
    const fc_communication *own = &request->communication;
    OTF2_TimeStamp time = fc_mpi_call_returned(call);
    int is_cancelled = 0;
    if (status && own->kind != FC_COLLECTIVE)
        PMPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled)
        OTF2_EvtWriter_MpiRequestCancelled(call->writer, NULL, time, request->id);
    else if (own->kind == FC_SEND)
        OTF2_EvtWriter_MpiIsendComplete(call->writer, NULL, time, request->id);
    else if (own->kind == FC_COLLECTIVE)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(call->writer, NULL, time, own->tag,
                                                     own->communicator, own->peer, own->sent,
                                                     own->received, request->id);
    else if (status)
        OTF2_EvtWriter_MpiIrecv(call->writer, NULL, time, status->MPI_SOURCE, own->communicator,
                                status->MPI_TAG, received_bytes(status), request->id);
    request->id = 0;
}

/* A library may return the same handle for all requests that are complete at once. So a request
 * whose handle is already in use is ended here. */
void fc_request_open(fc_mpi_call *call, MPI_Request handle, fc_communication communication,
                     bool persists)
{
    if (!call->writer)
        return;
    pending *request = fc_record_allocate(1, sizeof *request);
    *request = (pending){handle, communication, 0, persists};
    if (!persists)
        begin(call, request);
    if (find(handle) || !tsearch(request, &all_pending, compare)) {
        end(call, request, NULL);
        free(request);
    }
}

int MPI_Startall(int count, MPI_Request *requests)
{
    FC_RECORD;
    for (int i = 0; call.writer && i < count; i++)
        if (find(requests[i]))
            begin(&call, find(requests[i]));
    return PMPI_Startall(count, requests);
}

int MPI_Start(MPI_Request *request)
{
    return MPI_Startall(1, request);
}

int MPI_Request_free(MPI_Request *request)
{
    FC_RECORD;
    if (call.writer && find(*request))
        forget(find(*request));
    return PMPI_Request_free(request);
}

/* The handles of a call that may complete some of them, as they were before it. */
typedef struct {
    MPI_Request *handles;
    MPI_Status *statuses, *own_statuses;
} waiting;

static waiting watch(int count, const MPI_Request *requests, MPI_Status *statuses, bool ignores)
{
    waiting self = {fc_record_allocate(count, sizeof(MPI_Request)), statuses, NULL};
    for (int i = 0; i < count; i++)
        self.handles[i] = requests[i];
    if (ignores)
        self.statuses = self.own_statuses = fc_record_allocate(count, sizeof(MPI_Status));
    return self;
}

/* Records that `count` requests have completed: those of `indices` or, without it, the first ones.
 * An index of MPI_UNDEFINED, which is negative, is skipped. */
static void end_completed(fc_mpi_call *call, waiting self, int count, const int *indices)
{
    for (int i = 0; call->writer && i < count; i++) {
        pending *request =
            indices && indices[i] < 0 ? NULL : find(self.handles[indices ? indices[i] : i]);
        if (request && request->id)
            end(call, request, &self.statuses[i]);
        if (request && !request->persists)
            forget(request);
    }
    free((void *)self.handles);
    free(self.own_statuses);
}

#define COMPLETES(name, watched, ignoring, completed, indices, parameters, ...)                    \
    int name parameters                                                                            \
    {                                                                                              \
        FC_RECORD;                                                                                 \
        waiting own = watch(watched, requests, statuses, statuses == (ignoring));                  \
        int result = P##name(__VA_ARGS__, own.statuses);                                           \
        end_completed(&call, own, result == MPI_SUCCESS ? (completed) : 0, indices);               \
        return result;                                                                             \
    }

// clang-format off
COMPLETES(MPI_Wait, 1, MPI_STATUS_IGNORE, 1, NULL,
          (MPI_Request *requests, MPI_Status *statuses), requests)
COMPLETES(MPI_Test, 1, MPI_STATUS_IGNORE, *done != 0, NULL,
          (MPI_Request *requests, int *done, MPI_Status *statuses), requests, done)
COMPLETES(MPI_Waitall, count, MPI_STATUSES_IGNORE, count, NULL,
          (int count, MPI_Request *requests, MPI_Status *statuses), count, requests)
COMPLETES(MPI_Waitany, count, MPI_STATUS_IGNORE, 1, which,
          (int count, MPI_Request *requests, int *which, MPI_Status *statuses),
          count, requests, which)
COMPLETES(MPI_Waitsome, count, MPI_STATUSES_IGNORE, *done, which,
          (int count, MPI_Request *requests, int *done, int *which, MPI_Status *statuses),
          count, requests, done, which)
COMPLETES(MPI_Testsome, count, MPI_STATUSES_IGNORE, *done, which,
          (int count, MPI_Request *requests, int *done, int *which, MPI_Status *statuses),
          count, requests, done, which)
#ifndef FC_UNDER_SMPI
COMPLETES(MPI_Testall, count, MPI_STATUSES_IGNORE, *done ? count : 0, NULL,
          (int count, MPI_Request *requests, int *done, MPI_Status *statuses),
          count, requests, done)
COMPLETES(MPI_Testany, count, MPI_STATUS_IGNORE, *done != 0, which,
          (int count, MPI_Request *requests, int *which, int *done, MPI_Status *statuses),
          count, requests, which, done)
#endif
// clang-format on

#ifdef FC_UNDER_SMPI
/* SMPI's own completes the requests that it can even when it fails. Those then have a source. */
int MPI_Testall(int count, MPI_Request *requests, int *done, MPI_Status *statuses)
{
    FC_RECORD;
    waiting own = watch(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    int result = PMPI_Testall(count, requests, done, own.statuses);
    for (int i = 0; i < count && !*done; i++)
        if (requests[i] != MPI_REQUEST_NULL && own.statuses[i].MPI_SOURCE == MPI_ANY_SOURCE)
            own.handles[i] = MPI_REQUEST_NULL;
    end_completed(&call, own, result == MPI_SUCCESS ? count : 0, NULL);
    return result;
}

/* SMPI's own takes longer each time that it fails, and MPI_Testsome of one request does not. */
int MPI_Testany(int count, MPI_Request *requests, int *which, int *done, MPI_Status *status)
{
    FC_RECORD;
    waiting own = watch(count, requests, status, status == MPI_STATUS_IGNORE);
    int result = MPI_SUCCESS, active = 0;
    *which = MPI_UNDEFINED;
    for (int i = 0, completed = 0, first = 0; i < count && *which < 0 && result == MPI_SUCCESS;
         i++) {
        result = PMPI_Testsome(1, &requests[i], &completed, &first, own.statuses);
        active += completed != MPI_UNDEFINED;
        *which = completed == 1 ? i : MPI_UNDEFINED;
    }
    *done = *which >= 0 || active == 0;
    end_completed(&call, own, result == MPI_SUCCESS && *done, which);
    return result;
}
#endif
