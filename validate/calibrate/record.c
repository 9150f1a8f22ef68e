/* Records the basis of a calibration in its platform and its report. */
#include "validate/calibrate/record.h"

#include <gsl/gsl_statistics_double.h>

#include "models/workload/benchmark/timing.h"
#include "sim/study/sweep.h"
#include "validate/diagnose/ceiling.h"
#include "validate/diagnose/summary.h"

/* On a healthy link, a long transfer gets more than this share of the rate. The share is lower
 * under NCCL, which has limits of its own, and for a drafted link, which may be a generation too
 * fast. */
static const double PAIR_SHARE = 0.7, NCCL_SHARE = 0.55, DRAFTED_SHARE = 0.3;
/* A transfer counts as long if it would take this long at the ceiling. */
static const double LONG_PAIR_S = 40e-6, LONG_NCCL_S = 100e-6;
static const double SOUND_LATENCY = 4; /* a healthy latency is within this factor of the preset's */
static const double MOST_SOUND_CORRECTION = 2.5, LONG_CALL_BYTES = 256 << 10;
static const double MISS = 1.5; /* a larger factor of error counts as a miss */

/* Keeps, for each part of the machine, the measurement that came nearest to its ceiling. */
static void note_ceiling(json_t *best, const fc_trial *trial, const fc_point *point,
                         bool is_drafted)
{
    bool is_nccl = json_object_get(point->result, "protocol");
    const fc_collective *collective = fc_curve_collective(trial->curve);
    if (!collective || !(is_nccl || collective->paired) || fc_curve_is_overhead(trial->curve))
        return;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
    fc_ceiling ceiling = fc_ceiling_of_link(point, platform, trial->sample.time_s, true);
    if (!*ceiling.name.text ||
        ceiling.bytes / ceiling.rate_Bps < (is_nccl ? LONG_NCCL_S : LONG_PAIR_S))
        return;
    double rate_Bps = ceiling.bytes / trial->sample.time_s, share = rate_Bps / ceiling.rate_Bps;
    const char *part = fc_result_part(point->result);
    if (share > fc_json_get_number(json_object_get(best, part), "share"))
        json_object_set_new(
            best, part,
            json_pack("{sfsbso}", "share", share, "is_short",
                      share < (is_drafted ? DRAFTED_SHARE
                               : is_nccl  ? NCCL_SHARE
                                          : PAIR_SHARE),
                      "text",
                      json_sprintf("%s reached %s %s, which is %.0f%% of the %s of %s",
                                   is_nccl ? "NCCL" : "point-to-point traffic",
                                   fc_format_bandwidth(rate_Bps).text,
                                   ceiling.is_internal ? "inside a node" : "between nodes",
                                   100 * share, fc_format_bandwidth(ceiling.rate_Bps).text,
                                   ceiling.name.text)));
}

static void note_latency(json_t *best, const fc_trial *trial, const fc_point *point)
{
    if (fc_curve_collective(trial->curve) != &fc_collectives[FC_PINGPONG] ||
        fc_curve_is_overhead(trial->curve) || fc_curve_nodes(trial->curve) == 1 ||
        trial->sample.bytes > 64)
        return;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
    g_autoptr(fc_link) preset = fc_ceiling_preset(&quiet, platform->link->name);
    if (!preset || strcmp(preset->transport, platform->link->transport) != 0)
        return;
    const fc_link_range *costs = &preset->ranges[0];
    double usual_s = costs->latency_s + costs->send_overhead_s + costs->receive_overhead_s +
                     preset->hop_latency_s,
           share = usual_s / trial->sample.time_s;
    if (share > fc_json_get_number(json_object_get(best, "mpi network latency"), "share"))
        json_object_set_new(
            best, "mpi network latency",
            json_pack("{sfsbso}", "share", share, "is_short", share * SOUND_LATENCY < 1, "text",
                      json_sprintf("a small message took %s between nodes, where %s takes about %s",
                                   fc_format_time(trial->sample.time_s).text, preset->name,
                                   fc_format_time(usual_s).text)));
}

/* A correction or an inferred algorithm would make a collective that is far too slow look normal.
 * So this notes the largest miss of a long call, which no cost of small messages can explain. */
static void note_correction(json_t *best, const json_t *misses, const fc_trial *trial,
                            const fc_point *point)
{
    const json_t *result = point->result;
    g_autofree char *name = fc_trial_name(trial);
    double factor = json_object_get(result, "inferred") ? fc_json_get_number(misses, name)
                                                        : fc_json_get_number(result, "correction");
    if (factor < MOST_SOUND_CORRECTION || fc_json_get_number(result, "bytes") < LONG_CALL_BYTES)
        return;
    g_autofree char *part = g_strconcat(fc_result_part(result), " collectives", NULL);
    if (factor > fc_json_get_number(json_object_get(best, part), "factor"))
        json_object_set_new(
            best, part,
            json_pack(
                "{sfsbso}", "factor", factor, "is_short", true, "text",
                json_sprintf("%s of %s on %.0f ranks took %.1f times as long as the fitted links "
                             "and memory allow",
                             fc_curve_label(trial->curve),
                             fc_format_size((uint64_t)fc_json_get_number(result, "bytes")).text,
                             fc_json_get_number(result, "ranks"), factor)));
}

static void append_text(fc_value *parent, const char *key, const char *text)
{
    fc_value_append(parent, key ? fc_value_scalar(key, FC_NOWHERE) : NULL,
                    fc_value_scalar(text, FC_NOWHERE));
}

/* What an earlier calibration found of a part holds until that part is measured again. */
static json_t *record_shortfalls(fc_calibration *self, const fc_trials *trials)
{
    g_autoptr(json_t) best = json_object();
    for (guint i = 0; i < trials->trials->len; i++) {
        note_ceiling(best, fc_trials_at(trials, i), fc_trials_point(trials, i), self->is_drafted);
        note_latency(best, fc_trials_at(trials, i), fc_trials_point(trials, i));
        note_correction(best, self->misses, fc_trials_at(trials, i), fc_trials_point(trials, i));
    }
    json_t *shortfalls = json_array(), *finding = NULL;
    const char *part = NULL;
    json_object_foreach(best, part, finding)
    {
        bool is_short = json_is_true(json_object_get(finding, "is_short"));
        g_autofree char *key = g_strconcat("calibration.shortfalls.", part, NULL);
        g_autoptr(fc_value) text =
            is_short ? fc_value_scalar(fc_json_get_text(finding, "text"), FC_NOWHERE) : NULL;
        fc_value_set(&self->platform, key, text);
        if (is_short)
            json_array_append(shortfalls, json_object_get(finding, "text"));
    }
    return shortfalls;
}

static fc_value *source_of(const json_t *log, const fc_curve *curve, const char *part)
{
    fc_value *source = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autofree char *error =
        g_strdup_printf("%.1f%%", 100 * fc_json_get_number(log, "median_abs_error"));
    append_text(source, "log", fc_json_get_text(log, "log"));
    append_text(source, "collective", fc_json_get_text(log, "collective"));
    append_text(source, "nodes", fc_format_exact(fc_json_get_number(log, "nodes")).text);
    append_text(source, "ranks", fc_format_exact(fc_json_get_number(log, "ranks")).text);
    if (fc_curve_metadata(curve, "sizes"))
        append_text(source, "sizes", fc_curve_metadata(curve, "sizes"));
    append_text(source, "part", part);
    append_text(source, "median_error", error);
    append_text(source, "digest", curve->digest.text);
    return source;
}

/* Names the stage that fitted on a source. The caller frees it. */
static char *stage_of(fc_diagnostics *diagnostics, const fc_value *source)
{
    const char *name = fc_read_text(diagnostics, source, "collective", "");
    const fc_collective *collective = fc_collective_find(name);
    bool is_paired = collective ? collective->paired : g_str_has_suffix(name, "-overhead");
    return g_strconcat(fc_read_text(diagnostics, source, "part", ""), is_paired ? " pairs" : "",
                       NULL);
}

static double uncorrected_error(const fc_trials *trials, guint index)
{
    double factor = fc_json_get_number(fc_trials_point(trials, index)->result, "correction");
    return (1 + fc_trials_error(trials, index)) / (factor > 0 ? factor : 1) - 1;
}

static void add_uncorrected_error(json_t *log, const fc_trials *trials, guint first, guint end)
{
    g_autofree double *errors = g_new(double, end - first);
    bool is_corrected = false;
    for (guint i = first; i < end; i++) {
        errors[i - first] = fabs(uncorrected_error(trials, i));
        is_corrected |= json_object_get(fc_trials_point(trials, i)->result, "correction") != NULL;
    }
    if (is_corrected)
        json_object_set_new(log, "uncorrected_median_abs_error",
                            json_real(gsl_stats_median(errors, 1, end - first)));
}

/* A median can hide a whole range of sizes, and a correction can hide a wrong platform. */
static void warn_of_misses(fc_diagnostics *diagnostics, const fc_trials *trials, guint first,
                           guint end)
{
    guint missed = 0;
    double worst = 0;
    for (guint i = first; i < end; i++) {
        double error = fabs(log1p(uncorrected_error(trials, i)));
        missed += error > log(MISS);
        worst = MAX(worst, error);
    }
    if (2 * missed >= end - first || fabs(log1p(uncorrected_error(trials, end - 1))) > log(2))
        fc_warn(diagnostics, fc_trials_at(trials, first)->curve->at,
                "without corrections, the fit misses %u of this log's %u sizes by a factor of %.1f "
                "to %.1f; "
                "check its metadata, and the platform's NICs, links and library",
                missed, end - first, MISS, exp(worst));
}

/* The sources of an earlier calibration stay while their stage's values do. */
static json_t *record_sources(fc_calibration *self, const fc_trials *trials)
{
    const fc_value *earlier = fc_value_get(fc_value_get(self->platform, "calibration"), "sources");
    g_autoptr(fc_value) sources = fc_value_new(FC_LIST, FC_NOWHERE);
    g_autoptr(json_t) stages = json_object();
    json_t *logs = json_array();
    for (guint first = 0, end = 0; first < trials->trials->len; first = end) {
        end = fc_trials_end_of_curve(trials, first);
        json_t *log = fc_summary_of_log(trials, first, end);
        add_uncorrected_error(log, trials, first, end);
        fc_value *source = source_of(log, fc_trials_at(trials, first)->curve,
                                     fc_result_part(fc_trials_point(trials, first)->result));
        g_autofree char *stage = stage_of(self->diagnostics, source);
        if (!fc_trials_at(trials, first)->curve->workload)
            warn_of_misses(self->diagnostics, trials, first, end);
        fc_value_append(sources, NULL, source);
        json_object_set_new(stages, stage, json_true());
        json_array_append_new(logs, log);
    }
    for (guint i = 0; i < fc_value_count(earlier); i++) {
        g_autofree char *stage = stage_of(self->diagnostics, fc_value_item(earlier, i));
        if (!json_object_get(stages, stage))
            fc_value_append(sources, NULL, fc_value_ref(fc_value_item(earlier, i)));
    }
    fc_value_set(&self->platform, "calibration.sources", sources);
    return logs;
}

/* Calls that each follow a barrier differ little, but a loop of them seldom settles exactly. The
 * skew that one call leaves does not show in a long one. */
static void shorten_loops(const fc_trials *trials)
{
    static const double LONG_CALL_S = 1e-3;
    g_auto(fc_diagnostics) quiet = {0};
    for (guint i = 0; i < trials->trials->len; i++) {
        fc_point *point = fc_trials_point(trials, i);
        if (fc_timing_read(&quiet, point->scenario).pacing == FC_AFTER_BARRIER &&
            !fc_value_get(point->scenario, "iterations") &&
            !fc_trial_needs_whole_loop(fc_trials_at(trials, i)))
            fc_value_set_text(&point->scenario, "iterations",
                              fc_trials_at(trials, i)->sample.time_s > LONG_CALL_S ? "1" : "2",
                              FC_NOWHERE);
    }
}

json_t *fc_calibration_record(fc_calibration *self, const GPtrArray *curves)
{
    g_auto(fc_trials) trials = fc_calibration_trials(self, curves);
    shorten_loops(&trials);
    g_auto(fc_diagnostics) quiet = {0};
    if (fc_is_ok(self->diagnostics))
        fc_sweep_run(&quiet, trials.study, &(fc_sweep_options){.jobs = self->threads});
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    if (!fc_is_ok(self->diagnostics))
        return NULL;
    json_t *logs = record_sources(self, &trials), *shortfalls = record_shortfalls(self, &trials);
    fc_calibration_record_parameters(self);
    return json_pack("{sisososOso}", "version", 1, "logs", logs, "shortfalls", shortfalls,
                     "parameters", self->parameters, "measure_next",
                     fc_calibration_advise(self, &trials));
}
