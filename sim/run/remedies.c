/* Finds the changes with which a run that is too large would fit, by estimating it with each. */
#include "sim/run/remedies.h"

#include "models/collective/registry.h"

typedef struct {
    const fc_platform *platform;
    const fc_value *scenario;
    fc_run_limits limits;
    double excess; /* of the run as it is */
    GPtrArray *found;
} search;

/* INFINITY if the changed scenario is in error. */
static double excess_on(const search *self, const fc_platform *platform, const fc_value *scenario)
{
    fc_estimate estimate;
    return fc_estimate_scenario(platform, scenario, false, &estimate)
               ? fc_estimate_excess(&estimate, self->limits)
               : INFINITY;
}

static double excess_with(const search *self, const char *key, const char *text)
{
    g_autoptr(fc_value) scenario = fc_value_ref(self->scenario);
    fc_value_set_text(&scenario, key, text, FC_NOWHERE);
    return excess_on(self, self->platform, scenario);
}

/* Noise, a tolerance of 0 and queues each rule out shortcuts, so those that the run has are dropped
 * together. */
static void try_shortcuts(const search *self, const fc_run_options *options)
{
    g_autoptr(fc_value) scenario = fc_value_ref(self->scenario);
    fc_platform platform = *self->platform;
    g_autoptr(GString) changes = g_string_new(NULL);
    if (options->tolerance == 0) {
        fc_value_set_text(&scenario, "tolerance", "0.5%", FC_NOWHERE);
        g_string_append(changes, " and --tolerance 0.5%");
    }
    if (fc_noise_is_on(&platform.noise)) {
        platform.noise = (fc_noise){0};
        g_string_append(changes, " and no noise");
    }
    if (options->link_model->has_buffers) {
        fc_value_set(&scenario, "link_model", NULL);
        g_string_append(changes, " and --link-model flow");
    }
    if (platform.flow_control == FC_LOSSLESS && options->link_model->shares_links) {
        platform.flow_control = FC_FAIR;
        g_string_append(changes, " and network.flow_control=fair");
    }
    if (options->watches & FC_WATCH_TIMELINE) {
        fc_value_set(&scenario, FC_WATCHES_KEY, NULL);
        g_string_append(changes, " and no --timeline");
    }
    if (changes->len && excess_on(self, &platform, scenario) <= 1)
        g_ptr_array_add(self->found, g_strdup(changes->str + strlen(" and ")));
}

/* Where an algorithm's precondition fails, the library runs another in its place. */
static bool runs_anywhere(const fc_algorithm *algorithm)
{
    return !algorithm->needs && (algorithm->nccl || !algorithm->by_node);
}

/* Tries those of the same library for the collective that has the most messages. */
static void try_algorithms(const search *self, const fc_work *work)
{
    enum { MOST_NAMED = 3 };
    g_autoptr(GString) names = g_string_new(NULL);
    int named = 0;
    for (const fc_algorithm *const *row = fc_algorithms; *row && named < MOST_NAMED; row++)
        if ((*row)->collective == work->largest.collective &&
            ((*row)->nccl != NULL) == work->largest.is_nccl && runs_anywhere(*row) &&
            excess_with(self, "workload.algorithm", (*row)->name) <= 1)
            g_string_append_printf(names, named++ ? " or %s" : "%s", (*row)->name);
    if (named)
        g_ptr_array_add(self->found, g_strconcat("the algorithm ", names->str, NULL));
}

/* Returns `value` divided by the least power of two with which the run fits, or 0. The work grows
 * at most with the square of any key, so dividing by the root of the excess never goes too far. */
static uint64_t shrink(const search *self, const char *key, double value)
{
    for (double excess = self->excess, last = INFINITY; excess > 1;) {
        value = floor(value / MAX(exp2(floor(log2(excess) / 2)), 2));
        if (excess >= last || value < 1)
            return 0;
        last = excess;
        excess = excess_with(self, key, fc_format_exact(value).text);
    }
    return (uint64_t)value;
}

static void try_fewer(const search *self, const char *key, double count, const char *things)
{
    uint64_t fewer = shrink(self, key, count);
    if (fewer)
        g_ptr_array_add(self->found,
                        g_strdup_printf("about %s %s", fc_format_count(fewer).text, things));
}

static double quantity_at(const search *self, const char *key, fc_parser *parse)
{
    g_auto(fc_diagnostics) quiet = {0};
    return fc_read_quantity(&quiet, fc_value_at(self->scenario, key), NULL, parse, 0);
}

static void try_smaller(const search *self, const char *key)
{
    uint64_t bytes = shrink(self, key, quantity_at(self, key, fc_parse_size));
    if (bytes)
        g_ptr_array_add(self->found,
                        g_strconcat("a size of about ", fc_format_size(bytes).text, NULL));
}

GPtrArray *fc_remedies_find(const fc_platform *platform, const fc_value *scenario,
                            const fc_estimate *estimate, fc_run_limits limits)
{
    search self = {platform, scenario, limits, fc_estimate_excess(estimate, limits),
                   g_ptr_array_new_with_free_func(g_free)};
    g_auto(fc_diagnostics) quiet = {0};
    fc_run_options options = fc_run_options_read(&quiet, scenario);
    try_shortcuts(&self, &options);
    if (estimate->work.largest.simulated > 0)
        try_algorithms(&self, &estimate->work);
    try_fewer(&self, "ranks", quantity_at(&self, "ranks", fc_parse_number), "ranks");
    try_fewer(&self, "iterations", options.timing.iterations, "iterations");
    try_fewer(&self, "workload.steps", quantity_at(&self, "workload.steps", fc_parse_number),
              "steps");
    try_smaller(&self, "workload.size");
    try_smaller(&self, "workload.total_size");
    return self.found;
}
