/* 1F1B, as in Megatron-LM: a stage warms up with forward passes, then alternates one forward and
 * one backward pass, and ends with the backward passes that are left. With v chunks on each of p
 * stages, it runs p micro-batches through one chunk, then the same p through the next, and so on.
 * Bubble: (p-1)(F+B)/v. */
#include "models/workload/training/layout/schedule.h"

static char *refuse(const fc_parallelism *layout)
{
    if (layout->interleave == 1 || layout->micro_batches % layout->pipeline == 0)
        return NULL;
    return g_strdup_printf("interleaving needs a multiple of the %d stages as micro-batches, and "
                           "there are %d; change the batch",
                           layout->pipeline, layout->micro_batches);
}

/* A pair of passes receives and sends only once, so a stage must be two passes ahead of the next
 * if neither is to wait. One more keeps the two passes of a pair on different micro-batches. */
static int warm_up_passes(const fc_parallelism *layout, int stage)
{
    int later = layout->pipeline - stage - 1;
    if (layout->interleave == 1 && !layout->overlaps_experts)
        return later;
    return 2 * later + (layout->interleave - 1) * layout->pipeline + layout->overlaps_experts;
}

static void order(const fc_parallelism *layout, int stage, GArray *passes)
{
    int stages = layout->pipeline, chunks = layout->interleave,
        count = layout->micro_batches * chunks, ahead = MIN(warm_up_passes(layout, stage), count);
    for (int i = 0; i < count + ahead; i++) {
        if (i < count)
            fc_pass_append(passes, FC_FORWARD, i / stages % chunks,
                           layout->overlaps_experts && i >= ahead);
        if (i >= ahead)
            fc_pass_append(passes, FC_BACKWARD, chunks - 1 - (i - ahead) / stages % chunks, false);
    }
}

static double bubble_s(const fc_parallelism *layout, const double *pass_s)
{
    return (layout->pipeline - 1) * (pass_s[FC_FORWARD] + pass_s[FC_BACKWARD]) / layout->interleave;
}

const fc_pipeline_schedule fc_schedule_1f1b = {"1f1b", false, refuse, order, bubble_s};
