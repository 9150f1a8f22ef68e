/* Finds the sizes at which cost formulas cross. They are sampled twice in each doubling of the
 * size, and a crossing between two samples is then found by Brent's method. */
#include "sim/analysis/teach/crossover.h"

#include "base/roots.h"

enum { SAMPLES = 81, DRAWN_SAMPLES = 61 }; /* to 1 TiB, and to 1 GiB */
static const double TIE = 1e-9;

static double sampled_bytes(int index)
{
    return exp2(index / 2.0);
}

static const char *name_of(const fc_cost *cost)
{
    return cost->plan->method.algorithm->name;
}

typedef struct {
    const fc_cost *first, *second;
} pair;

static double lead_s(double bytes, void *both)
{
    return fc_cost_s(((pair *)both)->second, bytes) - fc_cost_s(((pair *)both)->first, bytes);
}

/* 1 where the first is faster, -1 where the second is, and 0 in a tie. */
static int leader(pair both, double bytes)
{
    double lead = lead_s(bytes, &both);
    return fabs(lead) <= TIE * fc_cost_s(both.first, bytes) ? 0 : lead > 0 ? 1 : -1;
}

static void add_pair(json_t *pairs, pair both, int lead, const char *key, json_t *value)
{
    json_array_append_new(
        pairs, json_pack("{ssssso}", "faster", name_of(lead < 0 ? both.second : both.first),
                         "slower", name_of(lead < 0 ? both.first : both.second), key, value));
}

/* A row for each crossover, or one that says how the pair stands at every size. */
static void compare_pair(pair both, json_t *pairs)
{
    int lead = 0, led_at = 0, ties = 0, crossovers = 0;
    for (int i = 0; i < SAMPLES; i++) {
        int now = leader(both, sampled_bytes(i));
        ties += now == 0;
        if (now == 0)
            continue;
        if (now == -lead) {
            double bytes = fc_find_root((gsl_function){lead_s, &both}, sampled_bytes(led_at),
                                        sampled_bytes(i), 0.01, 1e-13);
            add_pair(pairs, both, lead, "crossover_bytes", fc_json_count(round(bytes)));
            crossovers++;
        }
        lead = now;
        led_at = i;
    }
    if (crossovers == 0)
        add_pair(pairs, both, lead, "always",
                 json_string(lead == 0 ? "ties"
                             : ties    ? "wins-or-ties"
                                       : "wins"));
}

/* The names of all that tie for the least time. */
static json_t *fastest_at(const fc_cost *costs, guint count, double bytes)
{
    const fc_cost *best = costs;
    for (guint i = 1; i < count; i++)
        best = leader((pair){&costs[i], best}, bytes) > 0 ? &costs[i] : best;
    json_t *names = json_array();
    for (guint i = 0; i < count; i++)
        if (leader((pair){&costs[i], best}, bytes) == 0)
            json_array_append_new(names, json_string(name_of(&costs[i])));
    return names;
}

/* Splits the sizes at each power of two and each crossover, finds the fastest algorithms in the
 * middle of each interval, and joins neighbouring intervals that agree. */
static json_t *find_winners(const fc_cost *costs, guint count, const json_t *pairs)
{
    json_t *winners = json_array(), *last = NULL;
    double to = 0;
    while (to < sampled_bytes(SAMPLES - 1)) {
        double from = to;
        to = exp2(floor(log2(fmax(from, 1))) + 1);
        for (size_t i = 0; i < json_array_size(pairs); i++) {
            double crossover = fc_json_get_number(json_array_get(pairs, i), "crossover_bytes");
            to = crossover > from ? fmin(to, crossover) : to;
        }
        g_autoptr(json_t) names = fastest_at(costs, count, (from + to) / 2);
        if (json_equal(names, json_object_get(last, "algorithms")))
            continue;
        json_object_set_new(last, "to_bytes", fc_json_count(from));
        last = json_pack("{sOso}", "algorithms", names, "from_bytes", fc_json_count(from));
        json_array_append_new(winners, last);
    }
    return winners;
}

void fc_costs_find_crossovers(const fc_cost *costs, guint count, json_t *lesson)
{
    json_t *pairs = json_array();
    for (guint i = 0; i < count; i++)
        for (guint j = i + 1; j < count; j++)
            compare_pair((pair){&costs[i], &costs[j]}, pairs);
    json_object_set_new(lesson, "pairs", pairs);
    json_object_set_new(lesson, "winners", find_winners(costs, count, pairs));
}

json_t *fc_cost_curve(const fc_cost *cost)
{
    static const char *const keys[] = {"bytes", "alphas", "betas", "gammas"};
    json_t *curve = json_pack("{s[]s[]s[]s[]}", keys[0], keys[1], keys[2], keys[3]);
    for (int i = 0; i < DRAWN_SAMPLES; i++) {
        fc_alpha_beta counts = fc_cost_counts(cost, sampled_bytes(i));
        const double values[] = {sampled_bytes(i), counts.alpha, counts.beta, counts.gamma};
        for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
            json_array_append_new(json_object_get(curve, keys[key]), json_real(values[key]));
    }
    return curve;
}

/* Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory, practice, and
 * experience" (2007); for allreduce, Patarasuk and Yuan (2009). */
json_t *fc_cost_lower_bounds(const fc_cost *cost)
{
    const fc_plan *plan = cost->plan;
    fc_collective_id id = plan->method.algorithm->collective;
    const fc_collective *collective = &fc_collectives[id];
    int ranks = plan->call.ranks, steps = (int)ceil(log2(ranks));
    double bytes = fc_collective_least_bytes(collective, ranks, ranks, (double)plan->bytes) *
                   (id == FC_ALLREDUCE ? fc_collective_bus_factor(collective, ranks) : 1);
    if (collective->before == FC_NOBODY)
        return NULL;
    return json_pack("{sisfsosf}", "steps", steps, "steps_s", steps * cost->prices.alpha,
                     "bytes_per_rank", fc_json_count(floor(bytes)), "bytes_s",
                     bytes * cost->prices.beta);
}
