/* Among many algorithms, one will match any single time by chance. A real library keeps one over a
 * range of sizes, and mostly does what its rules say. So the choice for all sizes is made together,
 * by dynamic programming, with a price on each departure from the rules and on each switch. */
#include "validate/calibrate/inference.h"

#include "models/collective/registry.h"

/* In the units of price_of_error. Open MPI's rules are known, whereas vendors change MPICH's. */
static const double DOUBTED_DEPARTURE = 0.3, DEPARTURE = 0.6, SWITCH = 0.3;

/* Two algorithms whose times differ by less than this, in the logarithm, cannot be told apart. */
static const double ALIKE = 0.2;

/* The cheapest sequence of choices that ends in one algorithm at one size. */
typedef struct {
    double price; /* infinite if the algorithm is ruled out there */
    guint before; /* the candidate at the size before */
} path;

typedef struct {
    const fc_algorithm *algorithm;
    double *errors; /* for each size; NAN where it was not simulated or did not run */
    path *paths;    /* likewise */
} candidate;

typedef struct {
    const fc_calibration *calibration;
    const fc_trials *trials;
    guint first, sizes;
    const double *errors; /* under the rules, from the first size on */
    GArray *candidates;
    double departure; /* its price */
} inference;

static void clear_candidate(void *memory)
{
    g_free(((candidate *)memory)->errors);
    g_free(((candidate *)memory)->paths);
}

static candidate *candidate_at(const inference *self, guint index)
{
    return &g_array_index(self->candidates, candidate, index);
}

static const char *algorithm_in(const fc_trials *trials, guint index)
{
    return fc_json_get_text(fc_trials_point(trials, index)->result, "algorithm");
}

static const char *choice_of_rules(const inference *self, guint size)
{
    return algorithm_in(self->trials, self->first + size);
}

static bool follows_rules(const inference *self, const fc_algorithm *algorithm, guint size)
{
    return g_str_equal(choice_of_rules(self, size), algorithm->name);
}

/* The model leaves out more costs than it invents. So a machine is often slower than its algorithm
 * in the model, and seldom faster. */
static double price_of_error(double error)
{
    return error > 0 ? 1.5 * error : -0.5 * error;
}

/* How far the rules miss a size beyond the price of a departure. */
static double most_gain(const inference *self, guint size)
{
    return price_of_error(self->errors[size]) - self->departure;
}

static double log_measured(const inference *self, guint size)
{
    return log(fc_trials_at(self->trials, self->first + size)->sample.time_s);
}

/* Simulates the sizes at which the algorithm could beat the rules. Sizes go in pairs, to keep two
 * cores busy. A time never falls with the size, which rules most algorithms out early. One
 * that was alike to the rules' choice at two sizes is not tried against that choice again. */
static void simulate(const inference *self, const fc_trials *forced, candidate *one)
{
    enum { AT_ONCE = 2 };
    double log_least = -INFINITY;
    const char *twin = NULL;
    for (guint next = 0, from = 0; next < self->sizes; from = next) {
        g_autofree bool *is_wanted = g_new0(bool, forced->trials->len);
        int count = 0;
        for (; next < self->sizes && count < AT_ONCE; next++) {
            is_wanted[next] = !follows_rules(self, one->algorithm, next) &&
                              g_strcmp0(choice_of_rules(self, next), twin) != 0 &&
                              g_str_equal(algorithm_in(forced, next), one->algorithm->name) &&
                              price_of_error(MAX(log_least - log_measured(self, next), 0)) <
                                  most_gain(self, next);
            count += is_wanted[next];
        }
        g_auto(fc_diagnostics) quiet = {0};
        g_autofree double *errors = count ? fc_trials_simulate(&quiet, forced, is_wanted) : NULL;
        int alike = 0;
        for (guint i = from; errors && fc_is_ok(&quiet) && i < next; i++)
            if (is_wanted[i]) {
                one->errors[i] = errors[i];
                log_least = errors[i] + log_measured(self, i);
                alike += fabs(errors[i] - self->errors[i]) < ALIKE;
                twin = alike == AT_ONCE ? choice_of_rules(self, i) : twin;
            }
    }
}

/* An algorithm that cannot run on the curve's ranks keeps only the sizes at which the rules chose
 * it. */
static void add_candidate(const inference *self, const fc_algorithm *algorithm)
{
    candidate one = {algorithm, g_new(double, self->sizes), g_new0(path, self->sizes)};
    for (guint i = 0; i < self->sizes; i++)
        one.errors[i] = follows_rules(self, algorithm, i) ? self->errors[i] : NAN;
    fc_curve curve = *fc_trials_at(self->trials, self->first)->curve;
    g_autoptr(fc_value) metadata = fc_value_ref(curve.metadata);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    fc_value_set_text(&metadata, "algorithm", algorithm->name, curve.at);
    for (guint i = 0; i < self->sizes; i++)
        g_array_append_vals(samples, &fc_trials_at(self->trials, self->first + i)->sample, 1);
    curve.metadata = metadata;
    curve.samples = samples;
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_trials) forced = fc_trials_new();
    forced.threads = self->calibration->threads;
    fc_trials_add(&quiet, &forced, &curve, self->calibration->platform, self->calibration->settings,
                  0);
    const json_t *result = fc_trials_point(self->trials, self->first)->result;
    bool has_two_levels = fc_json_get_number(result, "ranks") > fc_json_get_number(result, "nodes");
    if (fc_is_ok(&quiet) && (has_two_levels || !algorithm->by_node))
        simulate(self, &forced, &one);
    g_array_append_val(self->candidates, one);
}

static void extend_paths(const inference *self, guint size)
{
    for (guint i = 0; i < self->candidates->len; i++) {
        candidate *one = candidate_at(self, i);
        path best = {size ? INFINITY : 0, i};
        for (guint j = 0; size && j < self->candidates->len; j++) {
            double price = candidate_at(self, j)->paths[size - 1].price + (i == j ? 0 : SWITCH);
            best = price < best.price ? (path){price, j} : best;
        }
        best.price += isnan(one->errors[size]) ? INFINITY : price_of_error(one->errors[size]);
        best.price += follows_rules(self, one->algorithm, size) ? 0 : self->departure;
        one->paths[size] = best;
    }
}

/* The best candidate for each size. The caller frees the array. */
static guint *choose(const inference *self)
{
    guint last = self->sizes - 1, *chosen = g_new0(guint, self->sizes);
    for (guint size = 0; size <= last; size++)
        extend_paths(self, size);
    for (guint i = 0; i < self->candidates->len; i++)
        if (candidate_at(self, i)->paths[last].price <
            candidate_at(self, chosen[last])->paths[last].price)
            chosen[last] = i;
    for (guint size = last; size > 0; size--)
        chosen[size - 1] = candidate_at(self, chosen[size])->paths[size].before;
    return chosen;
}

/* Rules that fail at some sizes are not those of this library, so all sizes are listed. A switch is
 * put halfway between two measured sizes, on a logarithmic scale. */
static fc_value *write_choices(const inference *self, const guint *chosen)
{
    g_autoptr(fc_value) map = fc_value_new(FC_MAP, FC_NOWHERE);
    bool departs = false;
    for (guint i = 0; i < self->sizes; i++) {
        const fc_algorithm *algorithm = candidate_at(self, chosen[i])->algorithm;
        departs |= !follows_rules(self, algorithm, i);
        if (i && chosen[i] == chosen[i - 1])
            continue;
        double from = i ? ceil(sqrt(fc_trials_bytes(self->trials, self->first + i - 1) *
                                    fc_trials_bytes(self->trials, self->first + i)))
                        : 0;
        fc_value_append(map, fc_value_scalar(fc_format_exact(from).text, FC_NOWHERE),
                        fc_value_scalar(algorithm->name, FC_NOWHERE));
    }
    return departs ? g_steal_pointer(&map) : NULL;
}

/* On one node there is no larger scale that the choice would matter for. */
static bool is_worth_trying(const inference *self)
{
    const fc_curve *curve = fc_trials_at(self->trials, self->first)->curve;
    bool can_gain = false, rises = true;
    for (guint i = 0; i < self->sizes; i++) {
        can_gain |= most_gain(self, i) > 0;
        rises &= i == 0 || fc_trials_bytes(self->trials, self->first + i) >
                               fc_trials_bytes(self->trials, self->first + i - 1);
    }
    return can_gain && rises && !fc_curve_forces_algorithm(curve) &&
           fc_curve_collective(curve)->before != FC_NOBODY &&
           fc_json_get_number(fc_trials_point(self->trials, self->first)->result, "nodes") > 1;
}

fc_value *fc_infer_algorithms(const fc_calibration *calibration, const fc_trials *trials,
                              guint first, guint end, const double *errors)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    g_array_set_clear_func(candidates, clear_candidate);
    const char *library = fc_json_get_text(fc_trials_point(trials, first)->result, "library");
    inference self = {calibration,
                      trials,
                      first,
                      end - first,
                      errors + first,
                      candidates,
                      calibration->doubts_rules ||
                              (library && fc_library_derives_from_mpich(library))
                          ? DOUBTED_DEPARTURE
                          : DEPARTURE};
    if (!fc_is_ok(calibration->diagnostics) || !is_worth_trying(&self))
        return NULL;
    const fc_collective *collective = fc_curve_collective(fc_trials_at(trials, first)->curve);
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if (&fc_collectives[(*row)->collective] == collective && !(*row)->nccl)
            add_candidate(&self, *row);
    g_autofree guint *chosen = choose(&self);
    return write_choices(&self, chosen);
}
