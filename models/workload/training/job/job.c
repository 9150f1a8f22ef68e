/* The speed of a training job's device. */
#include "models/workload/training/job/job.h"

bool fc_training_uses_fp16_peak(const fc_training *job)
{
    return job->value_bytes == 2 && job->device.fp16_flops > 0;
}

double fc_training_peak_flops(const fc_training *job)
{
    return fc_training_uses_fp16_peak(job) ? job->device.fp16_flops : job->device.fp32_flops;
}

/* Without a device there is no rate. A measured step time is then divided among the kernels in
 * proportion to their arithmetic, so the flops serve as the time until fc_training_scale. */
double fc_training_kernel_s(const fc_training *job, double flops, double bytes)
{
    const fc_device *device = &job->device;
    double peak = fc_training_peak_flops(job);
    if (peak == 0)
        return job->step_time_s > 0 ? flops : 0;
    return flops / (peak * device->efficiency) +
           (device->memory_Bps > 0 ? bytes / (device->memory_Bps * device->memory_efficiency) : 0);
}

void fc_training_free(void *memory)
{
    fc_training *job = memory;
    if (!job)
        return;
    fc_value_unref(job->own_keys);
    fc_value_unref(job->keys);
    fc_value_unref(job->choices);
    fc_model_clear(&job->model);
    g_free(job->exchange);
    g_free(job->ranks);
    g_free(job);
}
