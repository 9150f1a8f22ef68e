/* The statistics of routing tokens to experts. */
#include "models/workload/training/layout/routing.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

/* A token draws `top_groups` groups, and then `top_k` of their experts. A holder has several whole
 * groups, or a part of one. */
double fc_routing_chance(const fc_shape *shape, int holders)
{
    int groups = shape->expert_groups, own_groups = MAX(groups / holders, 1),
        eligible = shape->experts / groups * shape->top_groups;
    double chance = 0;
    for (int drawn = 1; drawn <= MIN(own_groups, shape->top_groups); drawn++) {
        int own = MIN(drawn * (shape->experts / holders) / own_groups, eligible);
        chance +=
            gsl_ran_hypergeometric_pdf(drawn, own_groups, groups - own_groups, shape->top_groups) *
            (1 - gsl_ran_hypergeometric_pdf(0, own, eligible - own, shape->top_k));
    }
    return chance;
}

/* A rank's load is the sum over its experts, which is about normal. The expected largest of n such
 * sums is Blom's approximation. No rank gets more than all the tokens for each of its experts. */
double fc_routing_imbalance(const fc_shape *shape, const fc_parallelism *layout)
{
    if (layout->expert == 1)
        return 1;
    double ranks = layout->expert, own = shape->experts / ranks,
           deviations = gsl_cdf_ugaussian_Pinv((ranks - 0.375) / (ranks + 0.25));
    return MIN(1 + deviations * layout->expert_spread / sqrt(own),
               ranks * MIN(own / shape->top_k, 1));
}
