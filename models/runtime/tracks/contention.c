/* What overlap costs a worker's computation.
 *
 * NCCL's kernel has a thread block for each channel, and each block occupies a multiprocessor from
 * its launch to its end, even while it waits for a peer. A computation beside it loses that share
 * of the GPU, and makes up for the loss when it would have ended. What it loses meanwhile is left
 * to the next computation. */
#include "models/runtime/tracks/state.h"

/* However many channels there are, the GPU's scheduler lets computation through. */
static const double MOST_DISPLACED = 0.5;

static void count_loss(const fc_routines *self, fc_member_state *member)
{
    if (member->gpu.stage != FC_GPU_IDLE && member->gpu.thread_blocks) {
        double share = (double)member->gpu.thread_blocks / member->job->routine->multiprocessors;
        member->gpu.lost += MIN(share, MOST_DISPLACED) * (self->now - member->gpu.since);
    }
    member->gpu.since = self->now;
}

void fc_contention_occupy(fc_routines *self, fc_track_state *track, int thread_blocks)
{
    fc_member_state *member = &self->members[track->rank];
    count_loss(self, member);
    member->gpu.thread_blocks += thread_blocks - track->thread_blocks;
    track->thread_blocks = thread_blocks;
}

void fc_contention_begin_computing(fc_routines *self, fc_member_state *member)
{
    count_loss(self, member);
    member->gpu.stage = FC_GPU_COMPUTES;
}

fc_ticks fc_contention_end_computing(fc_routines *self, fc_member_state *member)
{
    count_loss(self, member);
    fc_ticks lost = member->gpu.stage == FC_GPU_COMPUTES ? fc_whole_ticks(member->gpu.lost) : 0;
    member->gpu.lost = lost > 0 ? 0 : member->gpu.lost;
    member->gpu.stage = lost > 0 ? FC_GPU_CATCHES_UP : FC_GPU_IDLE;
    return lost;
}
