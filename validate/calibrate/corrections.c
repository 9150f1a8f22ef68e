/* Stores what the fitted model still misses of the measured collectives, as corrections. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sim/study/sweep.h"
#include "validate/calibrate/inference.h"

/* The logarithms of the factors that the trials of one size ask for. Their median counts. */
typedef struct {
    uint64_t bytes;
    GArray *logarithms;
} size_factor;

static void clear_size(void *size)
{
    g_array_unref(((size_factor *)size)->logarithms);
}

/* The trials that share a correction. */
typedef struct {
    fc_value *entry;      /* without its factors */
    GArray *sizes;        /* of size_factor, in order of size */
    fc_value *algorithms; /* inferred from its first curve; may be NULL */
} correction;

static void free_correction(void *memory)
{
    correction *self = memory;
    fc_value_unref(self->entry);
    g_array_unref(self->sizes);
    fc_value_unref(self->algorithms);
    g_free(self);
}

/* Groups that run side by side share links, which is no property of the call. */
static bool can_be_corrected(const fc_curve *curve)
{
    return fc_curve_collective(curve) && !fc_curve_metadata(curve, "group") &&
           !fc_curve_is_overhead(curve) && !curve->below_mpi;
}

static bool is_of_nccl(const fc_trials *trials, guint index)
{
    return json_object_get(fc_trials_point(trials, index)->result, "protocol");
}

/* NCCL's choice at a size is known, and changes with the scale. So each of its algorithms and
 * protocols has a correction of its own. */
static fc_value *entry_of(const fc_platform *platform, const fc_trials *trials, guint index)
{
    const json_t *result = fc_trials_point(trials, index)->result;
    const fc_curve *curve = fc_trials_at(trials, index)->curve;
    bool is_nccl = is_of_nccl(trials, index);
    fc_value *entry = NULL;
    fc_value_set_text(&entry, "collective", fc_json_get_text(result, "collective"), FC_NOWHERE);
    if (is_nccl || fc_curve_forces_algorithm(curve))
        fc_value_set_text(&entry, "algorithm", fc_json_get_text(result, "algorithm"), FC_NOWHERE);
    if (is_nccl)
        fc_value_set_text(&entry, "protocol", fc_json_get_text(result, "protocol"), FC_NOWHERE);
    fc_value_set_text(&entry, "library",
                      is_nccl ? platform->library.nccl_name : platform->library.mpi_name,
                      FC_NOWHERE);
    if (platform->node.device_buffers)
        fc_value_set_text(&entry, "buffers", "device", FC_NOWHERE);
    fc_value_set_figure(&entry, "nodes",
                        is_nccl ? fc_result_domains(result) : fc_json_get_number(result, "nodes"),
                        "");
    fc_value_set_figure(&entry, "ranks", fc_json_get_number(result, "ranks"), "");
    if (fc_curve_collective(curve) == &fc_collectives[FC_STREAM] &&
        json_object_get(result, "window"))
        fc_value_set_figure(&entry, "window", fc_json_get_number(result, "window"), "");
    return entry;
}

static correction *find_correction(GPtrArray *all, const fc_value *entry)
{
    g_autofree char *text = fc_value_text(entry);
    for (guint i = 0; i < all->len; i++) {
        correction *known = all->pdata[i];
        g_autofree char *known_text = fc_value_text(known->entry);
        if (g_str_equal(text, known_text))
            return known;
    }
    correction added = {fc_value_ref(entry), g_array_new(FALSE, FALSE, sizeof(size_factor)), NULL};
    g_array_set_clear_func(added.sizes, clear_size);
    g_ptr_array_add(all, g_memdup2(&added, sizeof added));
    return all->pdata[all->len - 1];
}

static size_factor *find_size(const correction *self, uint64_t bytes)
{
    guint place = 0;
    while (place < self->sizes->len && g_array_index(self->sizes, size_factor, place).bytes < bytes)
        place++;
    if (place == self->sizes->len || g_array_index(self->sizes, size_factor, place).bytes > bytes)
        g_array_insert_vals(self->sizes, place,
                            &(size_factor){bytes, g_array_new(FALSE, FALSE, sizeof(double))}, 1);
    return &g_array_index(self->sizes, size_factor, place);
}

/* The platform's corrections of NCCL, or those of MPI. */
static fc_value *corrections_of(const fc_calibration *self, bool nccl)
{
    const fc_value *all = fc_value_get(self->platform, "corrections");
    fc_value *list = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(all); i++)
        if ((fc_value_get(fc_value_item(all, i), "protocol") != NULL) == nccl)
            fc_value_append(list, NULL, fc_value_ref(fc_value_item(all, i)));
    return list;
}

fc_value *fc_calibration_take_corrections(fc_calibration *self, bool nccl)
{
    fc_value *taken = corrections_of(self, nccl);
    g_autoptr(fc_value) others = corrections_of(self, !nccl);
    fc_value_set(&self->platform, "corrections", fc_value_count(others) ? others : NULL);
    return taken;
}

static void store(fc_calibration *self, const GPtrArray *all, bool nccl)
{
    g_autoptr(fc_value) list = corrections_of(self, !nccl);
    for (guint i = 0; i < all->len; i++) {
        const correction *one = all->pdata[i];
        g_autoptr(fc_value) factors = fc_value_new(FC_MAP, FC_NOWHERE);
        for (guint j = 0; j < one->sizes->len; j++) {
            size_factor size = g_array_index(one->sizes, size_factor, j);
            double median = gsl_stats_median((double *)(void *)size.logarithms->data, 1,
                                             size.logarithms->len),
                   factor = CLAMP(exp(median), 1 / FC_MOST_CORRECTION, FC_MOST_CORRECTION);
            fc_value_append(
                factors, fc_value_scalar(fc_format_exact((double)size.bytes).text, FC_NOWHERE),
                fc_value_scalar(fc_parameter_text(FC_AS_FACTOR, factor).text, FC_NOWHERE));
        }
        fc_value *entry = fc_value_ref(one->entry);
        fc_value_set(&entry, "factors", factors);
        fc_value_set(&entry, "algorithms", one->algorithms);
        fc_value_append(list, NULL, entry);
    }
    fc_value_set(&self->platform, "corrections", fc_value_count(list) ? list : NULL);
}

/* Returns log(simulated / measured) of each trial that `is_wanted`, on the platform as it stands.
 * The caller frees it. The first call of one of NCCL's loops may be unlike the rest, so those are
 * simulated as for a result, with an audit. */
static double *simulate(fc_calibration *self, const GPtrArray *curves, const bool *is_wanted)
{
    g_auto(fc_trials) trials = fc_calibration_trials(self, curves);
    if (trials.trials->len == 0 || !is_of_nccl(&trials, 0))
        return fc_trials_simulate(self->diagnostics, &trials, is_wanted);
    g_autoptr(fc_study) wanted = fc_study_new();
    for (guint i = 0; i < trials.trials->len; i++) {
        const fc_point *point = fc_trials_point(&trials, i);
        if (is_wanted[i])
            g_array_append_vals(
                wanted, (fc_point[]){fc_point_vary(point, point->platform, point->scenario)}, 1);
    }
    g_auto(fc_diagnostics) quiet = {0};
    fc_sweep_run(&quiet, wanted, &(fc_sweep_options){.jobs = self->threads});
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    double *errors = g_new0(double, trials.trials->len + 1);
    for (guint i = 0, next = 0; i < trials.trials->len && fc_is_ok(self->diagnostics); i++)
        if (is_wanted[i])
            errors[i] = log(fc_json_get_number(fc_study_point(wanted, next++)->result, "time_s") /
                            fc_trials_at(&trials, i)->sample.time_s);
    return errors;
}

/* Libraries return from an empty collective at once, which says nothing about other sizes. */
static bool is_empty_call(const fc_trials *trials, guint index)
{
    const fc_collective *collective = fc_curve_collective(fc_trials_at(trials, index)->curve);
    return fc_trials_bytes(trials, index) == 0 && collective->size != FC_SIZE_NONE &&
           collective->before != FC_NOBODY;
}

/* For each trial, the correction that it belongs to or NULL. The caller frees the array. */
static correction **assign(const fc_calibration *self, const fc_trials *trials, GPtrArray *all)
{
    correction **owners = g_new0(correction *, trials->trials->len + 1);
    for (guint first = 0, end = 0; first < trials->trials->len && fc_is_ok(self->diagnostics);
         first = end) {
        end = fc_trials_end_of_curve(trials, first);
        g_autoptr(fc_platform) platform =
            fc_calibration_platform(self, fc_trials_at(trials, first)->curve);
        for (guint i = first; platform && i < end; i++) {
            if (is_empty_call(trials, i) ||
                fc_json_get_number(fc_trials_point(trials, i)->result, "ranks") < 2)
                continue;
            g_autoptr(fc_value) entry = entry_of(platform, trials, i);
            owners[i] = find_correction(all, entry);
        }
    }
    return owners;
}

/* Stores the corrections that take out `errors`, or factors of 1 if that is NULL. */
static void correct(fc_calibration *self, const fc_trials *trials, correction **owners,
                    const GPtrArray *all, const double *errors)
{
    for (guint i = 0; i < all->len; i++)
        g_array_set_size(((correction *)all->pdata[i])->sizes, 0);
    for (guint i = 0; i < trials->trials->len; i++)
        if (owners[i]) {
            size_factor *size = find_size(owners[i], (uint64_t)fc_trials_bytes(trials, i));
            g_array_append_vals(size->logarithms, &(double){errors ? -errors[i] : 0}, 1);
        }
    if (trials->trials->len)
        store(self, all, is_of_nccl(trials, 0));
}

/* Gives each correction the algorithms that its first curve suggests. */
static void infer(fc_calibration *self, const fc_trials *trials, correction **owners,
                  const double *errors)
{
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    for (guint first = 0, end = 0; first < trials->trials->len; first = end) {
        end = fc_trials_end_of_curve(trials, first);
        while (first < end && !owners[first])
            first++;
        correction *owner = first < end ? owners[first] : NULL;
        if (!owner || is_of_nccl(trials, first) || g_ptr_array_find(done, owner, NULL))
            continue;
        owner->algorithms = fc_infer_algorithms(self, trials, first, end, errors);
        g_ptr_array_add(done, owner);
    }
}

/* Simulates again the trials whose algorithm the platform's corrections have changed. */
static void renew_errors(fc_calibration *self, const GPtrArray *curves, double *errors)
{
    g_auto(fc_trials) trials = fc_calibration_trials(self, curves);
    g_autofree bool *is_wanted = g_new0(bool, trials.trials->len + 1);
    for (guint i = 0; i < trials.trials->len; i++)
        is_wanted[i] = json_object_get(fc_trials_point(&trials, i)->result, "inferred");
    g_autofree double *renewed = fc_trials_simulate(self->diagnostics, &trials, is_wanted);
    for (guint i = 0; i < trials.trials->len; i++)
        errors[i] = is_wanted[i] ? renewed[i] : errors[i];
}

/* A factor f below 1 leaves the wire as it is, so the time is wire + f * rest. Given the errors
 * with f = 1 and with the f that should have taken out the `first`, this returns -log(f) of the
 * measured time. That f is at least the square of the one tried, which stays if the wire alone is
 * too slow. */
static double allow_for_wire(double first, double second)
{
    double rest = (exp(first) - exp(second)) / (1 - exp(-first)), wire = exp(first) - rest;
    return rest > 0 && wire < 1 ? CLAMP(log(rest / (1 - wire)), first, 2 * first) : first;
}

static GPtrArray *choose_curves(const GPtrArray *curves)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < curves->len; i++)
        if (can_be_corrected(curves->pdata[i]))
            g_ptr_array_add(chosen, curves->pdata[i]);
    return chosen;
}

static double *simulate_all(fc_calibration *self, const GPtrArray *curves, guint count)
{
    g_autofree bool *is_wanted = memset(g_new(bool, count + 1), true, count + 1);
    return simulate(self, curves, is_wanted);
}

bool fc_calibrate_algorithms(fc_calibration *self, const GPtrArray *curves)
{
    g_autoptr(GPtrArray) chosen = choose_curves(curves),
                         all = g_ptr_array_new_with_free_func(free_correction);
    g_auto(fc_trials) trials = fc_calibration_trials(self, chosen);
    g_autofree double *errors = simulate_all(self, chosen, trials.trials->len);
    g_autofree correction **owners = assign(self, &trials, all);
    infer(self, &trials, owners, errors);
    correct(self, &trials, owners, all, NULL);
    bool departs = false;
    for (guint i = 0; i < all->len; i++)
        departs |= ((correction *)all->pdata[i])->algorithms != NULL;
    return departs;
}

/* A call's time is proportional to a factor above 1, so only the others need a second simulation.
 */
void fc_calibrate_corrections(fc_calibration *self, const GPtrArray *curves)
{
    static const double CLOSE_ENOUGH = 0.01;
    g_autoptr(GPtrArray) chosen = choose_curves(curves);
    g_auto(fc_trials) trials = fc_calibration_trials(self, chosen);
    guint count = trials.trials->len;
    g_autofree bool *is_wanted = g_new0(bool, count + 1);
    g_autofree double *errors = simulate_all(self, chosen, count);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_correction);
    g_autofree correction **owners = assign(self, &trials, all);
    infer(self, &trials, owners, errors);
    for (guint i = 0; i < count; i++) {
        g_autofree char *name = fc_trial_name(fc_trials_at(&trials, i));
        json_object_set_new(self->misses, name, json_real(exp(-errors[i])));
    }
    correct(self, &trials, owners, all, NULL);
    renew_errors(self, chosen, errors);
    correct(self, &trials, owners, all, errors);
    for (guint i = 0; i < count; i++)
        is_wanted[i] =
            errors[i] > CLOSE_ENOUGH && fc_result_domains(fc_trials_point(&trials, i)->result) > 1;
    g_autofree double *left = simulate(self, chosen, is_wanted);
    for (guint i = 0; i < count; i++)
        if (is_wanted[i])
            errors[i] = allow_for_wire(errors[i], left[i]);
    correct(self, &trials, owners, all, errors);
}

static bool has_collective(const fc_value *corrections, const char *name)
{
    bool found = false;
    for (guint i = 0; i < fc_value_count(corrections); i++)
        found |=
            fc_collective_find(fc_value_get(fc_value_item(corrections, i), "collective")->text) ==
            fc_collective_find(name);
    return found;
}

void fc_calibration_warn_of_lost_corrections(const fc_calibration *self, const fc_value *earlier)
{
    g_autoptr(fc_value) renewed = corrections_of(
        self, fc_value_count(earlier) && fc_value_get(fc_value_item(earlier, 0), "protocol"));
    for (guint i = 0; i < fc_value_count(earlier) && fc_is_ok(self->diagnostics); i++) {
        const char *name = fc_value_get(fc_value_item(earlier, i), "collective")->text;
        if (!has_collective(renewed, name))
            fc_warn(self->diagnostics, FC_NOWHERE,
                    "the earlier corrections of %s are left out, since they belonged to the "
                    "earlier fit; give its logs again to keep them",
                    name);
    }
}
