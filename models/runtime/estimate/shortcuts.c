/* How much of a collective call is left to simulate once the shortcuts have been taken. This is
 * the only part of the estimate that knows what each shortcut saves, so a new one is added here.
 *
 * Whether a shortcut holds often shows only in the run. It is then taken to hold, because a run
 * that could finish must not be refused. Symmetry is the exception: it often fails, and then the
 * same attempt simulates the whole call. Thinning needs the routes, so sim/run/estimate.c adds it.
 */
#include "models/runtime/estimate/shortcuts.h"

#include "models/runtime/collective/state.h"

/* Once a pipeline is full, skipping needs about so many steps to see that they repeat. */
static const double STEPS_TO_SETTLE = 24;

/* Under noise, a condensed call is rehearsed at least so often. */
static const double NOISY_REHEARSALS = 8;

static double skipped_messages(fc_call_sample sample)
{
    return MAX(sample.repeated - sample.in_round * (sample.depth + STEPS_TO_SETTLE), 0);
}

/* How many copies one simulated lane stands for. At best that is every channel, and in NVLSTree
 * also every GPU of a node. Otherwise twins may be left. Hashed routes load the copies' links
 * unevenly. */
static int folded_copies(const fc_plan *plan)
{
    int channels = plan->method.channels;
    if (!fc_algorithm_has_channels(plan->method.algorithm) ||
        plan->platform->routing == FC_ROUTING_ECMP || !fc_plan_repeats_rounds(plan))
        return 1;
    if (fc_plan_has_copies(plan))
        return channels * (plan->method.algorithm->has_alike_ranks ? plan->layout->most : 1);
    return MAX(channels / fc_layout_heads_on(plan->layout, 0), 1);
}

static bool is_condensed(const fc_plan *plan, fc_shortcuts allowed)
{
    return allowed.condenses &&
           fc_collective_keeps_in_step(&fc_collectives[plan->method.algorithm->collective]) &&
           (!allowed.condenses_only_to_fold || fc_plan_has_copies(plan));
}

/* Eager messages leave so soon that few of them are flows at any one time. */
static double flows_of_message(const fc_plan *plan, fc_call_sample sample)
{
    if (sample.network_messages == 0)
        return 0;
    uint64_t bytes = (uint64_t)(sample.network_bytes / sample.network_messages);
    bool is_divided = plan->profiles.network.link || !fc_link_is_eager(plan->platform->link, bytes);
    return is_divided *
           (1 + (plan->platform->connections - 1) * sample.network_messages / sample.messages);
}

/* Of `groups` calls that are simulated side by side. */
static fc_work simulated_work(const fc_plan *plan, fc_call_sample sample, double groups, bool skips,
                              bool folds)
{
    double kept = groups / (folds ? folded_copies(plan) : 1),
           share = kept * (1 - (skips ? skipped_messages(sample) / sample.messages : 0));
    const fc_algorithm *algorithm = plan->method.algorithm;
    return (fc_work){
        .simulated = share * sample.messages,
        .network_messages = share * sample.network_messages,
        .network_bytes = share * sample.network_bytes,
        .in_flight = kept * sample.in_flight,
        .flows = kept * sample.in_flight * flows_of_message(plan, sample),
        .lanes = kept * fc_plan_lanes(plan) * (plan->call.ranks + fc_plan_switches(plan)),
        .largest = {share * sample.messages, algorithm->collective, algorithm->nccl != NULL}};
}

/* A rank's part in a condensed call costs about as much as one message. */
fc_work fc_work_of_calls(const fc_plan *plan, fc_call_sample sample, double groups, double times,
                         fc_shortcuts allowed)
{
    fc_work work = {0};
    if (sample.messages == 0)
        return work;
    if (is_condensed(plan, allowed)) {
        fc_work_add_after(&work, simulated_work(plan, sample, 1, allowed.skips, allowed.folds),
                          fc_noise_is_on(&plan->platform->noise) ? NOISY_REHEARSALS : 1);
        work.simulated += groups * times * plan->call.ranks;
    } else {
        bool folds = allowed.folds && !allowed.condenses_only_to_fold;
        fc_work_add_after(&work, simulated_work(plan, sample, groups, allowed.skips, folds), times);
    }
    return work;
}
