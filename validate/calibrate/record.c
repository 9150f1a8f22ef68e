/* Says what a calibration rests on. */
#include "validate/calibrate/record.h"

#include "sim/sweep.h"
#include "validate/ceiling.h"
#include "validate/summary.h"

/* A sound link gives a long transfer more than this share of its rate. */
static const double SOUND_SHARE = 0.7;
/* Transfers that last this long at the ceiling are bound by it: between two ranks, and of NCCL. */
static const double LONG_PAIR_S = 40e-6, LONG_NCCL_S = 100e-6;
static const double SOUND_LATENCY = 4; /* times the preset's estimate */
static const double POOR_FIT = 0.25;

/* Keeps, for each part of the machine, the measurement that came nearest to its ceiling. */
static void note_ceiling(json_t *best, const fc_trial *trial, const fc_point *point)
{
    bool is_nccl = json_object_get(point->result, "protocol");
    const fc_collective *collective = fc_curve_collective(trial->curve);
    if (!collective || !(is_nccl || collective->paired) || fc_curve_is_overhead(trial->curve))
        return;
    fc_ceiling ceiling = fc_ceiling_of(point);
    if (!*ceiling.name.text ||
        ceiling.bytes / ceiling.rate_Bps < (is_nccl ? LONG_NCCL_S : LONG_PAIR_S))
        return;
    double rate_Bps = ceiling.bytes / trial->sample.time_s, share = rate_Bps / ceiling.rate_Bps;
    g_autofree char *part =
        g_strconcat(is_nccl ? "nccl " : "mpi ", ceiling.is_internal ? "internal" : "network", NULL);
    if (share > fc_json_get_number(json_object_get(best, part), "share"))
        json_object_set_new(
            best, part,
            json_pack("{sfsbso}", "share", share, "is_short", share < SOUND_SHARE, "text",
                      json_sprintf("%s reached %s %s, which is %.0f%% of the %s of %s",
                                   is_nccl ? "NCCL" : "MPI", fc_format_bandwidth(rate_Bps).text,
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
    g_auto(fc_reader) quiet = {0};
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
        note_ceiling(best, fc_trials_at(trials, i), fc_trials_point(trials, i));
        note_latency(best, fc_trials_at(trials, i), fc_trials_point(trials, i));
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

static fc_value *source_of(const json_t *log, const fc_curve *curve)
{
    fc_value *source = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autofree char *error =
        g_strdup_printf("%.1f%%", 100 * fc_json_get_number(log, "median_abs_error"));
    append_text(source, "log", fc_json_get_text(log, "log"));
    append_text(source, "collective", fc_json_get_text(log, "collective"));
    append_text(source, "nodes", fc_format_exact(fc_json_get_number(log, "nodes")).text);
    append_text(source, "ranks", fc_format_exact(fc_json_get_number(log, "ranks")).text);
    if (fc_curve_fact(curve, "sizes"))
        append_text(source, "sizes", fc_curve_fact(curve, "sizes"));
    append_text(source, "median_error", error);
    append_text(source, "digest", curve->digest.text);
    return source;
}

/* The sources of an earlier calibration stay, since some of its values do. */
static json_t *record_sources(fc_calibration *self, const fc_trials *trials)
{
    const fc_value *earlier = fc_value_get(fc_value_get(self->platform, "calibration"), "sources");
    g_autoptr(fc_value) sources = fc_value_new(FC_LIST, FC_NOWHERE);
    g_autoptr(json_t) digests = json_object();
    json_t *logs = json_array();
    for (guint first = 0, end = 0; first < trials->trials->len; first = end) {
        const fc_curve *curve = fc_trials_at(trials, first)->curve;
        end = fc_trials_end_of_curve(trials, first);
        json_t *log = fc_summary_of_log(trials, first, end);
        if (fc_json_get_number(log, "median_abs_error") > POOR_FIT)
            fc_reader_warn(self->reader, curve->at,
                           "the fit misses this log by a median of %.0f%%; check its facts, and "
                           "the platform's NICs, links and library",
                           100 * fc_json_get_number(log, "median_abs_error"));
        fc_value_append(sources, NULL, source_of(log, curve));
        json_object_set_new(digests, curve->digest.text, json_true());
        json_array_append_new(logs, log);
    }
    for (guint i = 0; i < fc_value_count(earlier); i++)
        if (!json_object_get(digests,
                             fc_read_text(self->reader, fc_value_item(earlier, i), "digest", "")))
            fc_value_append(sources, NULL, fc_value_ref(fc_value_item(earlier, i)));
    fc_value_set(&self->platform, "calibration.sources", sources);
    return logs;
}

/* A link that was fitted again has other ranges. */
static bool is_outdated(const char *key, const json_t *parameters)
{
    const char *ranges = strstr(key, ".ranges.");
    g_autofree char *link = ranges ? g_strndup(key, ranges - key + strlen(".ranges.")) : NULL;
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const char *fitted = fc_json_get_text(json_array_get(parameters, i), "key");
        if (link ? g_str_has_prefix(fitted, link) : !strcmp(fitted, key))
            return true;
    }
    return false;
}

static json_t *record_intervals(fc_calibration *self)
{
    const fc_value *earlier =
        fc_value_get(fc_value_get(self->platform, "calibration"), "intervals");
    g_autoptr(fc_value) intervals = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autoptr(fc_value) next = fc_value_new(FC_LIST, FC_NOWHERE);
    g_autoptr(json_t) asked = json_object();
    json_t *advice = json_array();
    for (guint i = 0; earlier && earlier->keys && i < fc_value_count(earlier); i++)
        if (!is_outdated(fc_value_key(earlier, i)->text, self->parameters))
            fc_value_append(intervals, fc_value_ref(fc_value_key(earlier, i)),
                            fc_value_ref(fc_value_item(earlier, i)));
    for (size_t i = 0; i < json_array_size(self->parameters); i++) {
        const json_t *one = json_array_get(self->parameters, i);
        const char *ask = fc_json_get_text(one, "advice");
        append_text(intervals, fc_json_get_text(one, "key"), fc_json_get_text(one, "interval"));
        if (ask && !json_object_get(asked, ask)) {
            json_object_set_new(asked, ask, json_true());
            json_array_append_new(advice, json_string(ask));
            append_text(next, NULL, ask);
        }
    }
    fc_value_set(&self->platform, "calibration.intervals", intervals);
    fc_value_set(&self->platform, "calibration.measure_next", fc_value_count(next) ? next : NULL);
    return advice;
}

json_t *fc_calibration_record(fc_calibration *self, const GPtrArray *curves)
{
    g_auto(fc_trials) trials = fc_calibration_trials(self, curves);
    g_auto(fc_reader) quiet = {0};
    if (fc_reader_ok(self->reader))
        fc_sweep_run(&quiet, trials.study,
                     &(fc_sweep_options){.jobs = (int)g_get_num_processors()});
    fc_reader_take_error(self->reader, &quiet);
    if (!fc_reader_ok(self->reader))
        return NULL;
    json_t *logs = record_sources(self, &trials), *shortfalls = record_shortfalls(self, &trials);
    return json_pack("{sisososOso}", "version", 1, "logs", logs, "shortfalls", shortfalls,
                     "parameters", self->parameters, "measure_next", record_intervals(self));
}
