/* Records the calls that send and receive. */
#include "validate/record/record.h"

uint64_t fc_bytes_of(int count, MPI_Datatype type)
{
    MPI_Count each = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &each);
    return (uint64_t)count * each;
}

static void record_send(const fc_mpi_call *call, MPI_Comm among, int peer, int tag, int count,
                        MPI_Datatype type)
{
    if (call->writer && peer != MPI_PROC_NULL)
        OTF2_EvtWriter_MpiSend(call->writer, NULL, call->time, peer, fc_communicator_number(among),
                               tag, fc_bytes_of(count, type));
}

static int open_message(fc_mpi_call *call, int status, const MPI_Request *request,
                        fc_communication communication, bool persists)
{
    if (status == MPI_SUCCESS && communication.peer != MPI_PROC_NULL)
        fc_request_open(call, *request, communication, persists);
    return status;
}

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm among

#define POSTS(name, buffer_type, kind, persists, is_synchronous)                                   \
    int name(buffer_type buffer, MESSAGE, MPI_Request *request)                                    \
    {                                                                                              \
        FC_RECORD;                                                                                 \
        if ((is_synchronous) && peer != MPI_PROC_NULL)                                             \
            fc_send_is_synchronous();                                                              \
        return open_message(&call, P##name(buffer, count, type, peer, tag, among, request),        \
                            request,                                                               \
                            (fc_communication){kind, fc_communicator_number(among), peer, tag,     \
                                               fc_bytes_of(count, type), 0},                       \
                            persists);                                                             \
    }

#define SENDS(name, immediate, is_synchronous)                                                     \
    int name(const void *buffer, MESSAGE)                                                          \
    {                                                                                              \
        FC_RECORD;                                                                                 \
        record_send(&call, among, peer, tag, count, type);                                         \
        if ((is_synchronous) && peer != MPI_PROC_NULL)                                             \
            fc_send_is_synchronous();                                                              \
        return P##name(buffer, count, type, peer, tag, among);                                     \
    }                                                                                              \
    POSTS(immediate, const void *, FC_SEND, false, is_synchronous)                                 \
    POSTS(name##_init, const void *, FC_SEND, true, false)

SENDS(MPI_Send, MPI_Isend, false)
SENDS(MPI_Bsend, MPI_Ibsend, false)
SENDS(MPI_Rsend, MPI_Irsend, false)
SENDS(MPI_Ssend, MPI_Issend, true)
POSTS(MPI_Irecv, void *, FC_RECEIVE, false, false)
POSTS(MPI_Recv_init, void *, FC_RECEIVE, true, false)

/* SMPI reports the wrong source of a rank's exchange with itself, so a `peer` that is known counts.
 */
static int end_receive(fc_mpi_call *call, int result, MPI_Comm among, int peer, MPI_Status *own,
                       MPI_Status *wanted)
{
    if (peer != MPI_ANY_SOURCE && peer != MPI_PROC_NULL)
        own->MPI_SOURCE = peer;
    if (result == MPI_SUCCESS)
        fc_record_receive(call, fc_communicator_number(among), own);
    if (wanted != MPI_STATUS_IGNORE)
        *wanted = *own;
    return result;
}

int MPI_Recv(void *buffer, MESSAGE, MPI_Status *status)
{
    FC_RECORD;
    MPI_Status own = {0};
    return end_receive(&call, PMPI_Recv(buffer, count, type, peer, tag, among, &own), among, peer,
                       &own, status);
}

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
                 void *buffer, MESSAGE, MPI_Status *status)
{
    FC_RECORD;
    MPI_Status own = {0};
    record_send(&call, among, to, out_tag, out_count, out_type);
    return end_receive(&call,
                       PMPI_Sendrecv(out, out_count, out_type, to, out_tag, buffer, count, type,
                                     peer, tag, among, &own),
                       among, peer, &own, status);
}

int MPI_Sendrecv_replace(void *buffer, int count, MPI_Datatype type, int to, int out_tag, int from,
                         int tag, MPI_Comm among, MPI_Status *status)
{
    FC_RECORD;
    MPI_Status own = {0};
    record_send(&call, among, to, out_tag, count, type);
    return end_receive(
        &call, PMPI_Sendrecv_replace(buffer, count, type, to, out_tag, from, tag, among, &own),
        among, from, &own, status);
}

int MPI_Probe(int peer, int tag, MPI_Comm among, MPI_Status *status)
{
    FC_RECORD;
    return PMPI_Probe(peer, tag, among, status);
}

int MPI_Iprobe(int peer, int tag, MPI_Comm among, int *found, MPI_Status *status)
{
    FC_RECORD;
    return PMPI_Iprobe(peer, tag, among, found, status);
}
