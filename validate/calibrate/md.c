/* Takes the costs of molecular dynamics from LAMMPS's own breakdown of its runs. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sim/study/sweep.h"
#include "validate/calibrate/stage.h"

static const fc_curve *run_at(const GPtrArray *runs, guint index)
{
    return runs->pdata[index];
}

static double figure_of(const fc_value *map, const char *key, fc_parser *parse)
{
    g_auto(fc_diagnostics) quiet = {0};
    return fc_read_quantity(&quiet, map, key, parse, 0);
}

/* Unless a manifest chose them, the runs on the fewest ranks are fitted on. */
static void choose_runs(fc_diagnostics *diagnostics, GPtrArray *runs)
{
    int fewest = INT_MAX;
    for (guint i = 0; i < runs->len; i++)
        fewest = MIN(fewest, fc_curve_ranks(run_at(runs, i)));
    for (guint i = runs->len; i-- > 0;) {
        const fc_curve *run = run_at(runs, i);
        if (!run->costs)
            fc_fail(diagnostics, run->at,
                    "this run has no whole timing breakdown; run LAMMPS with 'timer "
                    "normal', to its end");
        if (fabs(figure_of(run->workload, "cutoff", fc_parse_number) /
                     figure_of(run_at(runs, 0)->workload, "cutoff", fc_parse_number) -
                 1) > 0.01)
            fc_fail(diagnostics, run->at,
                    "this run has another cutoff than the first; a platform holds the costs "
                    "of one system");
        if (!fc_curve_metadata(run, "use") && fc_curve_ranks(run) > fewest) {
            fc_warn(diagnostics, run->at,
                    "left for 'validate' to test on, since others ran on fewer ranks; 'use: "
                    "fit' in a manifest fits on it");
            g_ptr_array_remove_index(runs, i);
        }
    }
}

static void note(fc_calibration *self, const char *name, double *times_s, size_t count)
{
    g_autofree char *key = g_strconcat("md.", name, NULL);
    fc_calibration_set_text(self, key, "0ns");
    fc_calibration_note(self, &(fc_parameter){.key = key,
                                              .unit = FC_IN_SECONDS,
                                              .value = MAX(gsl_stats_median(times_s, 1, count), 0),
                                              .origin = "the median of the runs"});
}

/* What is left of a run's time after its computation and its messages is charged to its ghost
 * atoms, for packing them, copying them from a GPU, and waiting for slower neighbours. */
static void find_packing(fc_calibration *self, const GPtrArray *runs, double *times_s)
{
    g_auto(fc_trials) trials = fc_trials_new();
    for (guint i = 0; i < runs->len; i++) {
        fc_curve own = *run_at(runs, i);
        g_autoptr(fc_value) workload = fc_value_merge(own.workload, own.costs);
        own.workload = workload;
        fc_trials_add(self->diagnostics, &trials, &own, self->platform, self->settings, 0);
    }
    if (fc_is_ok(self->diagnostics))
        fc_sweep_run(self->diagnostics, trials.study, &(fc_sweep_options){.jobs = self->threads});
    for (guint i = 0; i < runs->len && fc_is_ok(self->diagnostics); i++) {
        const json_t *result = fc_trials_point(&trials, i)->result;
        times_s[i] =
            (fc_curve_sample(run_at(runs, i), 0).time_s - fc_json_get_number(result, "time_s")) /
            MAX(fc_json_get_number(result, "steps") * fc_json_get_number(result, "ghost_atoms"), 1);
    }
}

void fc_calibrate_md(fc_calibration *self, GPtrArray *runs)
{
    static const char *const system[] = {"density", "cutoff", "skin", "rebuild"},
                             *const costs[] = {"pair_time", "neighbour_time", "other_time"};
    choose_runs(self->diagnostics, runs);
    if (!fc_is_ok(self->diagnostics))
        return;
    fc_value_set(&self->platform, "md", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(system); i++) {
        g_autofree char *key = g_strconcat("md.", system[i], NULL),
                        *text = g_strdup_printf("%.6g", figure_of(run_at(runs, 0)->workload,
                                                                  system[i], fc_parse_number));
        fc_calibration_set_text(self, key, text);
    }
    g_autofree double *times_s = g_new0(double, runs->len);
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
        for (guint j = 0; j < runs->len; j++)
            times_s[j] = figure_of(run_at(runs, j)->costs, costs[i], fc_parse_time);
        note(self, costs[i], times_s, runs->len);
    }
    find_packing(self, runs, times_s);
    note(self, "pack_time", times_s, runs->len);
}
