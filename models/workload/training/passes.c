/* Estimates the time of each layer from its arithmetic and its memory traffic. A measured step time
 * is divided in the same proportions. */
#include "models/workload/training/passes.h"

enum {
    KERNELS = 3,         /* of a layer: its product, and a bias or norm and an activation */
    OUTPUT_ACCESSES = 6, /* each of those writes the output, which the next reads */
    BACKWARD_WORK = 2,   /* a product for the weights' gradient, and one for the input's */
    UPDATE_BYTES = 20,   /* SGD reads a weight, its gradient and its momentum, and writes two */
};

fc_passes fc_passes_of(const fc_training *job)
{
    const GArray *layers = job->model.layers;
    fc_passes self = {.layers = (int)layers->len, .starts_s = g_new0(double, layers->len + 1)};
    double items = (double)job->batch * MAX(job->model.sequence, 1);
    for (int i = 0; i < self.layers; i++) {
        const fc_layer *layer = &g_array_index(layers, fc_layer, i);
        /* Every layer counts at least one flop, so that a step time can always be divided. */
        double work_s =
            fc_training_kernel_s(job, items * MAX(layer->flops, 1),
                                 items * layer->outputs * OUTPUT_ACCESSES * job->value_bytes);
        /* The host launches kernels ahead of the device. */
        self.starts_s[i + 1] =
            MAX(self.starts_s[i] + work_s, (i + 1) * KERNELS * job->device.launch_s);
    }
    self.update_s = fc_training_kernel_s(job, 0, UPDATE_BYTES * job->model.parameters);
    double scale =
        fc_training_scale(job, (1 + BACKWARD_WORK) * self.starts_s[self.layers] + self.update_s);
    for (int i = 1; i <= self.layers; i++)
        self.starts_s[i] *= scale;
    self.update_s *= scale;
    self.forward_s = self.starts_s[self.layers];
    self.backward_s = BACKWARD_WORK * self.forward_s;
    return self;
}

void fc_passes_clear(fc_passes *self)
{
    g_clear_pointer(&self->starts_s, g_free);
}

double fc_passes_ready_s(const fc_passes *self, int layer)
{
    return BACKWARD_WORK * (self->forward_s - self->starts_s[layer]);
}

void fc_passes_prepare(fc_training *job)
{
    g_auto(fc_passes) passes = fc_passes_of(job);
    job->alone_s = passes.forward_s + passes.backward_s + passes.update_s;
}

void fc_compute_until(fc_track *track, double *done_s, double until_s)
{
    fc_track_compute(track, until_s - *done_s, FC_COMPUTING);
    *done_s = MAX(*done_s, until_s);
}
