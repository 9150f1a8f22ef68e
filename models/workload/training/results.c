/* What a training workload reports: the figures that follow from a step's time, and their table. */
#include "models/workload/training/results.h"

#include "models/workload/gpus.h"

static bool has_startup(const json_t *result)
{
    return json_is_true(json_object_get(result, "spark")) && !json_object_get(result, "phase");
}

static bool has_gpus(const json_t *result)
{
    return json_object_get(result, "gpu_location") && !json_object_get(result, "phase");
}

/* With several jobs, the references are each job alone on the same nodes. A single job has up to
 * two: Spark's start-up, and then the same job with ordinary GPUs in its own nodes. */
fc_value *fc_training_reference(const fc_value *workload, const json_t *described, int index)
{
    size_t jobs = json_array_size(json_object_get(described, "jobs"));
    if (!jobs && index == has_startup(described) && has_gpus(described))
        return fc_gpus_at_hand(workload);
    if ((size_t)index >= (jobs ? jobs : has_startup(described)))
        return NULL;
    fc_value *other = fc_value_ref(workload);
    fc_value_set_text(&other, jobs ? "alone" : "phase",
                      jobs ? fc_format_exact(index + 1).text : "startup", workload->at);
    return other;
}

/* Sets a figure only if the `basis` that it is computed from is known. */
static void set_if_known(json_t *result, const char *key, double basis, double value)
{
    if (basis > 0)
        json_object_set_new(result, key, json_real(value));
}

/* The time may be a median over several seeds, while its split into activities is that of the first
 * seed. The activities are scaled to add up to the time. */
static void conclude_job(json_t *job)
{
    double time_s = fc_json_get_number(job, "time_s"),
           samples = fc_json_get_number(job, "global_batch"), spent_s = 0;
    for (int i = 0; i < FC_ACTIVITY_COUNT; i++)
        spent_s += fc_json_get_number(job, fc_activity_keys[i]);
    for (int i = 0; i < FC_ACTIVITY_COUNT && fabs(spent_s - time_s) > 1e-9 * time_s; i++)
        set_if_known(job, fc_activity_keys[i], spent_s,
                     fc_json_get_number(job, fc_activity_keys[i]) * time_s / spent_s);
    if (time_s == 0 || json_object_get(job, "phase"))
        return;
    double tokens = samples * fc_json_get_number(job, "sequence"),
           epoch = fc_json_get_number(job, "epoch_samples"),
           at_peak_s = fc_json_get_number(job, "at_peak_s"),
           alone_s = fc_json_get_number(job, "alone_s");
    set_if_known(job, "samples_per_s", samples, samples / time_s);
    set_if_known(job, "tokens_per_s", tokens, tokens / time_s);
    set_if_known(job, "scaling_efficiency", alone_s, alone_s / time_s);
    set_if_known(job, "flops_utilisation", at_peak_s, at_peak_s / time_s);
    set_if_known(job, "epoch_s", epoch, ceil(epoch / samples) * time_s);
}

void fc_training_conclude(json_t *result, const double *references_s)
{
    json_t *jobs = json_object_get(result, "jobs");
    if (!jobs) {
        conclude_job(result);
        if (references_s && has_startup(result))
            json_object_set_new(result, "startup_s", json_real(references_s[0]));
        double at_hand_s = references_s && has_gpus(result) ? references_s[has_startup(result)] : 0;
        set_if_known(result, "slowdown", at_hand_s,
                     fc_json_get_number(result, "time_s") / at_hand_s);
        return;
    }
    double samples_per_s = 0;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        json_object_update(job, json_array_get(json_object_get(result, "job_results"), i));
        conclude_job(job);
        samples_per_s += fc_json_get_number(job, "samples_per_s");
        double time_s = fc_json_get_number(job, "time_s"),
               by_itself_s = references_s ? references_s[i] : 0;
        set_if_known(job, "time_alone_s", by_itself_s, by_itself_s);
        set_if_known(job, "slowdown", by_itself_s, time_s / by_itself_s);
    }
    json_object_del(result, "job_results");
    json_object_set_new(result, "samples_per_s", json_real(samples_per_s));
}

const fc_subject fc_training_subjects[] = {
    {"name", "job", FC_SHOW_TEXT, "job ", "", ""},
    {"model", "model", FC_SHOW_TEXT, "", "", ""},
    {"exchange", "exchange", FC_SHOW_TEXT, "by ", "", ""},
    {"layout", "layout", FC_SHOW_TEXT, "", "", ""},
    {"batch", "batch", FC_SHOW_COUNT, "batch ", "", ""},
    {"phase", "phase", FC_SHOW_TEXT, "", "", ""},
    {0},
};

/* Each after the first is left out when it is 0 in every row. */
const fc_column fc_training_columns[] = {
    {"time_s", "step", FC_SHOW_TIME},
    FC_RANGE_COLUMN,
    {"time_min_s", "least", FC_SHOW_TIME},
    {"time_max_s", "most", FC_SHOW_TIME},
    {"held_time_s", "algorithm held", FC_SHOW_TIME},
    {"speedup", "speed-up", FC_SHOW_FACTOR},
    {"cost", "cost", FC_SHOW_MONEY},
    {"time_alone_s", "alone", FC_SHOW_TIME},
    {"slowdown", "slowdown", FC_SHOW_FACTOR},
    {"samples_per_s", "samples/s", FC_SHOW_RATE},
    {"tokens_per_s", "tokens/s", FC_SHOW_RATE},
    {"scaling_efficiency", "scaling", FC_SHOW_SHARE},
    {"flops_utilisation", "of peak", FC_SHOW_SHARE},
    {"compute_s", "compute", FC_SHOW_TIME},
    {"communication_s", "exposed comm.", FC_SHOW_TIME},
    {"input_s", "input", FC_SHOW_TIME},
    {"bubble_s", "bubble", FC_SHOW_TIME},
    {"imbalance_s", "imbalance", FC_SHOW_TIME},
    {"scheduling_s", "scheduling", FC_SHOW_TIME},
    {"gpu_access_s", "GPU access", FC_SHOW_TIME},
    {"epoch_s", "epoch", FC_SHOW_DURATION},
    {"startup_s", "start-up", FC_SHOW_DURATION},
    {"memory_bytes", "memory", FC_SHOW_MEMORY},
    {"shortcut_bound", "shortcuts, at most", FC_SHOW_SHARE},
    {0},
};

/* Whether a job's computation comes from the device's figures, and not from a measurement. */
static bool is_estimated(const json_t *job)
{
    return !g_strcmp0(fc_json_get_text(job, "compute_from"), "device") &&
           fc_json_get_number(job, "alone_s") > 0;
}

void fc_training_prepare_table(json_t *rows)
{
    bool is_mixed = fc_rows_differ(rows, "compute_from");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (json_object_get(row, "layout")) { /* a transformer is counted in tokens */
            json_object_del(row, "exchange");
            json_object_del(row, "samples_per_s");
        }
        if (json_object_get(row, "found_layout")) {
            json_object_set(row, "layout", json_object_get(row, "found_layout"));
            json_object_del(row, "batch");
        }
        if (json_object_get(row, "name")) { /* one of several jobs, and these describe them all */
            json_object_del(row, "time_min_s");
            json_object_del(row, "time_max_s");
            json_object_del(row, "held_time_s");
        }
        if (json_is_false(json_object_get(row, "fits_memory")))
            json_object_set_new(row, "caveat", json_string("does not fit"));
        else if (is_mixed && is_estimated(row) && !json_object_get(row, "caveat"))
            json_object_set_new(row, "caveat", json_string("estimated"));
    }
    fc_rows_drop(rows, "congestion");
    for (const fc_column *column = fc_training_columns + 1; column->key; column++)
        if (fc_rows_largest(rows, column->key) == 0)
            fc_rows_drop(rows, column->key);
}

char *fc_training_note(const json_t *rows)
{
    size_t estimated = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        estimated += is_estimated(json_array_get(rows, i));
    if (estimated == 0)
        return NULL;
    return g_strdup_printf("%s computation is estimated from FLOPs and the device's figures. A "
                           "measured step_time, or calibration on throughput, makes it surer.",
                           estimated < json_array_size(rows) ? "In some rows" : "The");
}
