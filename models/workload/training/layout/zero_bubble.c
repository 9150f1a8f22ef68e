/* ZB-H1 of Qi et al., "Zero Bubble Pipeline Parallelism": 1F1B with split backward passes. Stage s
 * puts off the gradients of the weights by s passes, and they fill its wait at the end of the step.
 * No stage holds more micro-batches than the first does under 1F1B.
 * Bubble: (p-1)(F+B-2W)/v, where B is the whole backward pass and W its part for the weights. */
#include "models/workload/training/layout/schedule.h"

static char *refuse(const fc_parallelism *layout)
{
    return fc_schedule_1f1b.refuse(layout);
}

static void order(const fc_parallelism *layout, int stage, GArray *passes)
{
    g_autoptr(GArray) unsplit = g_array_new(FALSE, FALSE, sizeof(fc_pass));
    fc_schedule_1f1b.order(layout, stage, unsplit);
    GQueue put_off = G_QUEUE_INIT;
    for (guint i = 0; i < unsplit->len; i++) {
        fc_pass *pass = &g_array_index(unsplit, fc_pass, i);
        if (pass->kind == FC_BACKWARD) {
            pass->kind = FC_INPUT_GRADIENTS;
            g_queue_push_tail(&put_off, pass);
        }
        g_array_append_vals(passes, pass, 1);
        while (put_off.length > (i + 1 < unsplit->len ? (guint)stage : 0))
            fc_pass_append(passes, FC_WEIGHT_GRADIENTS,
                           ((fc_pass *)g_queue_pop_head(&put_off))->chunk, false);
    }
}

static double bubble_s(const fc_parallelism *layout, const double *pass_s)
{
    return (layout->pipeline - 1) *
           (pass_s[FC_FORWARD] + pass_s[FC_INPUT_GRADIENTS] - pass_s[FC_WEIGHT_GRADIENTS]) /
           layout->interleave;
}

const fc_pipeline_schedule fc_schedule_zero_bubble = {"zero-bubble", false, refuse, order,
                                                      bubble_s};
