/* The peers and sizes in OTF2's records of messages and collectives. */
#include "base/limits.h"
#include "models/workload/replay/otf2_walk.h"

typedef struct {
    uint32_t number; /* in the source */
    bool has_global_ranks;
} known_communicator;

/* Fills in an act's communicator and its peer there, and returns the communicator, or NULL after an
 * error. */
static const fc_communicator *address(fc_walk *self, fc_act *act, OTF2_CommRef reference,
                                      uint32_t peer)
{
    known_communicator *known = g_hash_table_lookup(self->known, GUINT_TO_POINTER(reference));
    fc_communicator *found = known ? self->communicators->pdata[known->number] : NULL;
    if (!found || (found->size == 1 && found->members[0] != self->rank)) {
        known = g_new0(known_communicator, 1);
        known->number = self->communicators->len;
        g_hash_table_insert(self->known, GUINT_TO_POINTER(reference), known);
        found =
            fc_archive_communicator(self->archive, reference, self->rank, &known->has_global_ranks);
        if (!found) {
            fc_walk_refuse(
                self, "the communicator joins two groups, or the trace does not define it", "");
            return NULL;
        }
        g_ptr_array_add(self->communicators, found);
    }
    bool has_peer = act->kind != FC_ACT_CALL || fc_collectives[act->collective].rooted;
    uint32_t index = known->has_global_ranks ? 0 : peer;
    while (known->has_global_ranks && index < (uint32_t)found->size &&
           (uint32_t)found->members[index] != peer)
        index++;
    if ((has_peer && index >= (uint32_t)found->size) || act->bytes > FC_MAX_MESSAGE_BYTES) {
        fc_walk_refuse(
            self,
            "the peer is not in the communicator, or the size is above the limit of 2^50 bytes",
            "");
        return NULL;
    }
    act->communicator = known->number;
    act->peer = has_peer ? (int)index : 0;
    return found;
}

fc_act fc_walk_message(fc_walk *self, fc_act_kind kind, uint32_t peer, OTF2_CommRef communicator,
                       uint32_t tag, uint64_t bytes)
{
    fc_act act = {.kind = kind,
                  .bytes = bytes,
                  .tag = tag,
                  .place = self->place,
                  .flags = self->call == FC_REGION_SYNCHRONISES ? FC_ACT_SYNCHRONOUS : 0};
    address(self, &act, communicator, peer);
    return act;
}

/* Score-P counts a rank's own block too, unless the call was in place. */
static uint64_t per_rank(uint64_t bytes, int ranks)
{
    return bytes % ranks && ranks > 1 && bytes % (ranks - 1) == 0 ? bytes / (ranks - 1)
                                                                  : (bytes + ranks - 1) / ranks;
}

/* Making a communicator is taken for a barrier, and freeing one for nothing. */
fc_act fc_walk_collective(fc_walk *self, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                          uint32_t root, uint64_t sent, uint64_t received)
{
    static const fc_collective_id ids[] = {
        FC_BARRIER,   FC_BCAST,          FC_GATHER,   FC_GATHER,    FC_SCATTER,        FC_SCATTER,
        FC_ALLGATHER, FC_ALLGATHERV,     FC_ALLTOALL, FC_ALLTOALLV, FC_ALLTOALLV,      FC_ALLREDUCE,
        FC_REDUCE,    FC_REDUCE_SCATTER, FC_SCAN,     FC_SCAN,      FC_REDUCE_SCATTER, FC_BARRIER};
    if (operation >= G_N_ELEMENTS(ids))
        return (fc_act){.kind = FC_ACT_NOTHING};
    fc_act act = {.kind = FC_ACT_CALL, .collective = ids[operation], .place = self->place};
    const fc_communicator *members = address(self, &act, communicator, root);
    if (!members)
        return act;
    bool is_rooted = fc_collectives[act.collective].rooted,
         is_root = members->members[act.peer] == self->rank;
    bool is_uneven = operation == OTF2_COLLECTIVE_OP_GATHERV ||
                     operation == OTF2_COLLECTIVE_OP_SCATTERV || act.collective == FC_ALLTOALLV;
    act.flags = is_uneven ? FC_ACT_UNEVEN : 0;
    if (act.collective == FC_SCAN)
        act.bytes =
            (sent + received) / MAX(members->size + ((sent + received) % (members->size + 1) ||
                                                             operation == OTF2_COLLECTIVE_OP_EXSCAN
                                                         ? -1
                                                         : 1),
                                    1);
    else if (is_rooted && !is_root)
        act.bytes = MAX(sent, received);
    else if (act.collective != FC_BARRIER)
        act.bytes = per_rank(is_rooted                         ? MAX(sent, received)
                             : act.collective == FC_ALLGATHERV ? received
                                                               : sent,
                             members->size);
    self->has_calls |= act.bytes > 0;
    return act;
}
