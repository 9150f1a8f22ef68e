/* The peers and sizes in OTF2's records of messages and collectives. */
#include "base/limits.h"
#include "models/workload/replay/otf2_walk.h"

typedef struct {
    uint32_t number; /* among the source's communicators */
    bool has_global_ranks;
} known_communicator;

/* Fills in a task's communicator and its peer there, and returns the communicator, or NULL after an
 * error. */
static const fc_communicator *set_peer(fc_walk *self, fc_task *task, OTF2_CommRef reference,
                                       uint32_t peer)
{
    known_communicator *known =
        g_hash_table_lookup(self->known_communicators, GUINT_TO_POINTER(reference));
    fc_communicator *found = known ? self->communicators->pdata[known->number] : NULL;
    if (!found || (found->size == 1 && found->members[0] != self->rank)) {
        known = g_new0(known_communicator, 1);
        known->number = self->communicators->len;
        g_hash_table_insert(self->known_communicators, GUINT_TO_POINTER(reference), known);
        found =
            fc_archive_communicator(self->archive, reference, self->rank, &known->has_global_ranks);
        if (!found) {
            fc_walk_refuse(
                self, "the communicator joins two groups, or the trace does not define it", "");
            return NULL;
        }
        g_ptr_array_add(self->communicators, found);
    }
    bool has_peer = task->kind != FC_TASK_CALL || fc_collectives[task->collective].rooted;
    uint32_t index = known->has_global_ranks ? 0 : peer;
    while (known->has_global_ranks && index < (uint32_t)found->size &&
           (uint32_t)found->members[index] != peer)
        index++;
    if ((has_peer && index >= (uint32_t)found->size) || task->bytes > FC_MAX_MESSAGE_BYTES) {
        fc_walk_refuse(
            self,
            "the peer is not in the communicator, or the size is above the limit of 2^50 bytes",
            "");
        return NULL;
    }
    task->communicator = known->number;
    task->peer = has_peer ? (int)index : 0;
    return found;
}

fc_task fc_walk_message(fc_walk *self, fc_task_kind kind, uint32_t peer, OTF2_CommRef communicator,
                        uint32_t tag, uint64_t bytes)
{
    fc_task task = {.kind = kind,
                    .bytes = bytes,
                    .tag = tag,
                    .place = self->place,
                    .flags = self->call == FC_REGION_SYNCHRONISES ? FC_TASK_SYNCHRONOUS : 0};
    set_peer(self, &task, communicator, peer);
    return task;
}

/* One rank's block, from the total that Score-P records. That total includes the rank's own block
 * unless the call was in place. */
static uint64_t per_rank(uint64_t bytes, int ranks)
{
    return bytes % ranks && ranks > 1 && bytes % (ranks - 1) == 0 ? bytes / (ranks - 1)
                                                                  : (bytes + ranks - 1) / ranks;
}

/* Creating a communicator is replayed as a barrier, and freeing one as nothing. */
fc_task fc_walk_collective(fc_walk *self, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                           uint32_t root, uint64_t sent, uint64_t received)
{
    static const fc_collective_id ids[] = {
        FC_BARRIER,   FC_BCAST,          FC_GATHER,   FC_GATHER,    FC_SCATTER,        FC_SCATTER,
        FC_ALLGATHER, FC_ALLGATHERV,     FC_ALLTOALL, FC_ALLTOALLV, FC_ALLTOALLV,      FC_ALLREDUCE,
        FC_REDUCE,    FC_REDUCE_SCATTER, FC_SCAN,     FC_SCAN,      FC_REDUCE_SCATTER, FC_BARRIER};
    if (operation >= G_N_ELEMENTS(ids))
        return (fc_task){.kind = FC_TASK_NOTHING};
    fc_task task = {.kind = FC_TASK_CALL, .collective = ids[operation], .place = self->place};
    const fc_communicator *members = set_peer(self, &task, communicator, root);
    if (!members)
        return task;
    bool is_rooted = fc_collectives[task.collective].rooted,
         is_root = members->members[task.peer] == self->rank;
    bool is_uneven = operation == OTF2_COLLECTIVE_OP_GATHERV ||
                     operation == OTF2_COLLECTIVE_OP_SCATTERV || task.collective == FC_ALLTOALLV;
    task.flags = is_uneven ? FC_TASK_UNEVEN : 0;
    if (task.collective == FC_SCAN)
        task.bytes =
            (sent + received) / MAX(members->size + ((sent + received) % (members->size + 1) ||
                                                             operation == OTF2_COLLECTIVE_OP_EXSCAN
                                                         ? -1
                                                         : 1),
                                    1);
    else if (is_rooted && !is_root)
        task.bytes = MAX(sent, received);
    else if (task.collective != FC_BARRIER)
        task.bytes = per_rank(is_rooted                          ? MAX(sent, received)
                              : task.collective == FC_ALLGATHERV ? received
                                                                 : sent,
                              members->size);
    self->has_collectives |= task.bytes > 0;
    return task;
}
