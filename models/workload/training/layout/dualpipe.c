/* DualPipe, of the DeepSeek-V3 technical report: micro-batches enter at both ends of the pipeline,
 * and each stage pairs a forward pass of one direction with a backward pass of the other. A stage
 * holds two chunks, so it needs twice the memory for parameters.
 * Bubble: (p/2-1)(F+2B-3W), where B is the whole backward pass and W its part for the weights. */
#include "models/workload/training/layout/schedule.h"

static char *refuse(const fc_parallelism *layout)
{
    if (layout->pipeline % 2 || layout->interleave > 1 || layout->zero > 1)
        return g_strdup("dualpipe needs an even number of stages, no interleaving, and zero 0 or "
                        "1; change those, or the schedule");
    if (layout->micro_batches % 2 == 0 && layout->micro_batches >= 2 * layout->pipeline)
        return NULL;
    return g_strdup_printf("dualpipe needs an even number of micro-batches, at least twice the %d "
                           "stages, and there are %d; change the batch",
                           layout->pipeline, layout->micro_batches);
}

typedef struct {
    GArray *passes;
    int near, far;  /* the chunk whose micro-batches enter at the nearer end, and the other */
    GQueue put_off; /* the chunks of the passes that still lack their weights' gradients */
} stage_order;

static void forward(stage_order *self, int chunk, bool is_paired)
{
    fc_pass_append(self->passes, FC_FORWARD, chunk, is_paired);
}

static void backward(stage_order *self, int chunk, bool is_split)
{
    fc_pass_append(self->passes, is_split ? FC_INPUT_GRADIENTS : FC_BACKWARD, chunk, false);
    if (is_split)
        g_queue_push_tail(&self->put_off, GINT_TO_POINTER(chunk));
}

static void catch_up(stage_order *self)
{
    fc_pass_append(self->passes, FC_WEIGHT_GRADIENTS,
                   GPOINTER_TO_INT(g_queue_pop_head(&self->put_off)), false);
}

/* `outer` counts the stages from the nearer end up to this one, and `inner` those from there to the
 * middle. */
static void warm_up(stage_order *self, int outer, int inner)
{
    for (int i = 0; i < 2 * inner; i++)
        forward(self, self->near, false);
    for (int i = 0; i < outer; i++) {
        forward(self, self->near, false);
        forward(self, self->far, false);
    }
    for (int i = 0; i < inner; i++) {
        backward(self, self->far, true);
        catch_up(self);
        forward(self, self->far, false);
    }
}

static void cool_down(stage_order *self, int outer, int inner)
{
    for (int i = 0; i < inner; i++) {
        backward(self, self->far, false);
        forward(self, self->far, true);
        backward(self, self->near, false);
    }
    for (int i = 0; i < 2 * outer; i++)
        backward(self, i % 2 ? self->near : self->far, i >= outer);
    for (int i = 0; i < inner; i++) {
        catch_up(self);
        backward(self, self->near, true);
    }
    while (self->put_off.length)
        catch_up(self);
}

static void order(const fc_parallelism *layout, int stage, GArray *passes)
{
    int stages = layout->pipeline, is_late = stage >= stages / 2,
        outer = MIN(stage + 1, stages - stage), inner = stages / 2 - outer;
    stage_order self = {passes, is_late, !is_late, G_QUEUE_INIT};
    warm_up(&self, outer, inner);
    for (int i = 0; i < layout->micro_batches / 2 - stages + outer; i++) {
        /* A middle stage's neighbour already waits for the first of these. */
        forward(&self, self.near, i > 0 || inner > 0);
        backward(&self, self.far, false);
        forward(&self, self.far, true);
        backward(&self, self.near, false);
    }
    cool_down(&self, outer, inner);
}

static double bubble_s(const fc_parallelism *layout, const double *pass_s)
{
    return (layout->pipeline / 2.0 - 1) *
           (pass_s[FC_FORWARD] + 2 * pass_s[FC_BACKWARD] - 3 * pass_s[FC_WEIGHT_GRADIENTS]);
}

const fc_pipeline_schedule fc_schedule_dualpipe = {"dualpipe", true, refuse, order, bubble_s};
