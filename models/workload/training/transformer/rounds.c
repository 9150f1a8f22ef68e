/* Once its pipeline is full, a step does the same in every round until it runs out of
 * micro-batches. So a few rounds are timed, and stand for the others. */
#include "models/workload/training/transformer/rounds.h"

/* A step with fewer tasks on all its ranks is simulated whole. */
static const double LEAST_TASKS = 200000;

/* No stage's forward passes are further ahead than this, so each still has some while it is timed.
 * The sum of the gradients also falls into these last rounds. */
enum { LAST_ROUNDS = 3 };

/* If the pace was not steady, the next attempt warms up and times four times as many rounds. */
fc_rounds fc_rounds_of(const fc_training *job)
{
    const fc_environment *environment = job->environment;
    const fc_parallelism *layout = &job->parallelism;
    fc_rounds whole = {.micro_batches = layout->micro_batches};
    if (environment->tolerance == 0 || environment->attempt->is_observed || !job->has_one_step ||
        fc_noise_is_on(&environment->platform->noise) || job->input.bytes ||
        job->gpus.ranks_per_gpu > 1 || job->tasks * fc_stage_ranks(layout) < LEAST_TASKS)
        return whole;
    int rounds = layout->micro_batches / layout->pipeline;
    double warm_up = pow(4, environment->attempt->unsettled),
           left_out = rounds - 3 * warm_up - (layout->pipeline > 1 ? LAST_ROUNDS : 2);
    if (left_out < rounds / 4.0)
        return whole;
    return (fc_rounds){layout->micro_batches - (int)left_out * layout->pipeline,
                       (int)warm_up,
                       {0, 2 * (int)warm_up, left_out}};
}
