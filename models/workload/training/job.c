/* Reads a training job. */
#include "models/workload/training/job.h"

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/workload/training/profiles.h"

extern const fc_pattern fc_pattern_allreduce, fc_pattern_direct, fc_pattern_pulled,
    fc_pattern_servers;
static const fc_pattern *const patterns[] = {&fc_pattern_allreduce, &fc_pattern_direct,
                                             &fc_pattern_pulled, &fc_pattern_servers};

#define PROFILE_KEYS                                                                               \
    "step_time device step_overhead step_spread over_sockets over_rdma threads "                   \
    "spark " FC_DEVICE_COST_KEYS

enum { MOST_STEPS = 100000 };

fc_value *fc_training_with_exchange(fc_diagnostics *diagnostics, const fc_value *keys)
{
    g_autoptr(fc_value) usual = fc_value_scalar("allreduce", keys->at);
    const fc_value *name = fc_read_scalar(diagnostics, keys, "exchange");
    g_autoptr(fc_value) exchange =
        fc_catalogue_expand(diagnostics, FC_EXCHANGE_FOLDER, name ? name : usual, "exchange",
                            "preset same_as version description source pattern gradient_precision "
                            "spark " FC_PATTERN_KEYS);
    fc_read_version(diagnostics, exchange);
    return fc_is_ok(diagnostics) ? fc_value_merge(exchange, keys) : NULL;
}

static bool trains_at_fp16_peak(const fc_training *job)
{
    return job->value_bytes == 2 && job->device.fp16_flops > 0;
}

double fc_training_peak_flops(const fc_training *job)
{
    return trains_at_fp16_peak(job) ? job->device.fp16_flops : job->device.fp32_flops;
}

/* Without a device, only the proportions count, and only when a step time is given. */
double fc_training_kernel_s(const fc_training *job, double flops, double bytes)
{
    const fc_device *device = &job->device;
    double peak = fc_training_peak_flops(job);
    if (peak == 0)
        return job->step_time_s > 0 ? flops : 0;
    return flops / (peak * device->efficiency) +
           (device->memory_Bps > 0 ? bytes / (device->memory_Bps * device->memory_efficiency) : 0);
}

static void read_pattern(fc_diagnostics *diagnostics, fc_training *job)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", patterns[i]->name);
    job->pattern = patterns[fc_read_choice(diagnostics, job->keys, "pattern", names->str, 0)];
    job->exchange = fc_name_fold(fc_read_text(diagnostics, job->keys, "same_as",
                                              fc_read_text(diagnostics, job->keys, "preset", "")));
    if (!job->model.layers && job->pattern != &fc_pattern_allreduce)
        fc_fail(diagnostics, fc_value_get(job->keys, "preset")->at,
                "%s needs a model that lists its tensors, and %s is given by its shape; use "
                "the exchange allreduce",
                job->exchange, job->model.name);
    if (!job->model.layers)
        job->pattern = &fc_pattern_transformer;
    g_autofree char *why =
        job->model.layers
            ? g_strdup_printf("on %s with the exchange %s", job->model.name, job->exchange)
            : g_strdup("on a transformer that is given by its shape");
    g_auto(GStrv) keys = g_strsplit(FC_PATTERN_KEYS, " ", -1);
    for (char **key = keys; *key; key++)
        if (fc_name_index(*key, job->pattern->keys) < 0)
            fc_read_unused(diagnostics, job->own, *key, why);
    job->overlap = fc_name_index("overlap", job->pattern->keys) >= 0 &&
                   fc_read_bool(diagnostics, job->keys, "overlap", false);
}

static void read_batch(fc_diagnostics *diagnostics, fc_training *job)
{
    const fc_value *global = fc_value_get(job->keys, "global_batch");
    int all = fc_read_int(diagnostics, global, NULL, 1, INT_MAX, job->replicas);
    job->batch =
        fc_read_int(diagnostics, job->keys, "batch", 1, INT_MAX, MAX(all / job->replicas, 1));
    if (!global && !fc_value_get(job->keys, "batch"))
        fc_fail(diagnostics, job->own->at,
                "the samples of a step are not given; add 'batch: 64' for each replica of "
                "the model, or 'global_batch' for all");
    else if (global && all != (int64_t)job->batch * job->replicas)
        fc_fail(diagnostics, global->at,
                "a global batch of %d is not %d replicas times %s; change it or the ranks", all,
                job->replicas, fc_value_get(job->keys, "batch") ? "the batch" : "a whole number");
}

static void read_precisions(fc_diagnostics *diagnostics, fc_training *job)
{
    int bytes = (int)fc_read_element_bytes(diagnostics, job->keys, "precision");
    if (bytes && bytes != 2 && bytes != 4)
        fc_fail(diagnostics, fc_value_get(job->keys, "precision")->at,
                "a device has rates for fp32, and for fp16 or bf16; name one of those");
    job->value_bytes = bytes ? bytes : job->model.layers ? 4 : 2;
    bytes = (int)fc_read_element_bytes(diagnostics, job->keys, "gradient_precision");
    job->gradient_bytes = bytes ? bytes : job->model.layers ? 4 : job->value_bytes;
}

/* These keys select the platform's profiles. */
static void identify(fc_diagnostics *diagnostics, const fc_training *job, json_t *result)
{
    const char *framework = fc_read_text(diagnostics, job->keys, "framework", NULL);
    json_object_update_new(
        result,
        json_pack("{so*sssoso*sisssosb}", "framework", framework ? fc_json_text(framework) : NULL,
                  "model_kind", job->model.layers ? "layers" : "transformer", "model",
                  fc_json_text(job->model.name), "sequence",
                  job->model.sequence ? json_integer(job->model.sequence) : NULL, "batch",
                  job->batch, "precision", job->value_bytes == 2 ? "fp16" : "fp32", "exchange",
                  fc_json_text(job->exchange), "overlap", job->overlap));
}

static void read_costs(fc_diagnostics *diagnostics, fc_training *job)
{
    const fc_value *keys = job->keys, *step_time = fc_value_get(keys, "step_time");
    fc_device_read_costs(diagnostics, keys, &job->device);
    fc_platform_note_use(job->environment->platform,
                         trains_at_fp16_peak(job) ? FC_USED_FP16_PEAK : FC_USED_FP32_PEAK);
    job->step_time_s = fc_read_quantity(diagnostics, step_time, NULL, fc_parse_time, 0);
    if (step_time && job->step_time_s == 0)
        job->device = (fc_device){0};
    else if (!step_time && fc_training_peak_flops(job) == 0)
        fc_warn(diagnostics, job->own->at,
                "computation takes no time; give the workload a step_time, or the platform "
                "a nodes.device");
    if (step_time)
        fc_read_unused(diagnostics, job->own, FC_DEVICE_COST_KEYS,
                       fc_value_get(job->own, "step_time")
                           ? "on the length of a step that step_time gives"
                           : "on the length of a step that the platform's profile gives");
    if (fc_read_bool(diagnostics, keys, "asynchronous", false))
        fc_read_unused(diagnostics, job->own, "step_spread", "on asynchronous workers");
    job->overhead_s = fc_read_quantity(diagnostics, keys, "step_overhead", fc_parse_time, 0);
    job->spread = fc_read_quantity(diagnostics, keys, "step_spread", fc_parse_fraction, 0);
    job->threads = fc_read_int(diagnostics, keys, "threads", 1, (FC_MOST_THREADS - 1) / 2, 1);
    for (int sockets = 0; sockets < 2; sockets++) {
        const fc_value *costs = fc_value_get(keys, sockets ? "over_sockets" : "over_rdma");
        fc_read_keys(diagnostics, costs, "the costs of a stack", "overhead overhead_per_byte");
        double each_s = fc_read_quantity(diagnostics, costs, "overhead", fc_parse_time, 0),
               per_byte = fc_read_quantity(diagnostics, costs, "overhead_per_byte",
                                           fc_parse_time_per_byte, 0);
        if (sockets == job->environment->platform->link->over_sockets &&
            fc_name_index("over_rdma", job->pattern->keys) >= 0) {
            job->message_s = each_s;
            job->message_s_per_byte = per_byte;
        }
    }
}

/* The step of one rank on a device, as the model estimates it without a measured time. */
static double estimate_alone_s(const fc_training *job, const fc_device *device)
{
    fc_training trial = *job;
    trial.device = *device;
    trial.step_time_s = 0;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(json_t) unused = json_object();
    trial.pattern->prepare(&quiet, &trial, unused);
    return trial.alone_s;
}

/* A profile's step time may have been measured on another device than the platform has now. It then
 * changes in the proportion of the model's estimates for the two devices. */
static void move_step_time(fc_diagnostics *diagnostics, fc_training *job, const fc_value *profile)
{
    const fc_value *named = fc_value_get(profile, "device");
    if (!named || job->step_time_s == 0 || fc_value_get(job->own, "step_time"))
        return;
    fc_device measured_on;
    fc_device_read(diagnostics, named, &measured_on);
    fc_device_read_costs(diagnostics, job->keys, &measured_on);
    double then_s = fc_is_ok(diagnostics) ? estimate_alone_s(job, &measured_on) : 0,
           now_s = fc_is_ok(diagnostics) ? estimate_alone_s(job, &job->device) : 0;
    if (then_s > 0 && now_s > 0)
        job->step_time_s *= now_s / then_s;
    else
        fc_warn(diagnostics, named->at,
                "the profile's step_time is used as it was measured, since one of the two "
                "devices has no fp32_tflops to compare them by");
    fc_device_clear(&measured_on);
}

static void read_big_data(fc_diagnostics *diagnostics, fc_training *job)
{
    const fc_value *input = fc_value_get(job->keys, "input"),
                   *spark = fc_value_get(job->keys, "spark");
    fc_read_keys(diagnostics, spark, "spark", "stage task broadcast");
    job->spark = (fc_spark){fc_read_quantity(diagnostics, spark, "stage", fc_parse_time, 0),
                            fc_read_quantity(diagnostics, spark, "task", fc_parse_time, 0),
                            spark != NULL, fc_read_bool(diagnostics, spark, "broadcast", true)};
    if (!input || !fc_read_keys(diagnostics, input, "input", "sample_size locality prefetch"))
        return;
    if (job->model.sample_bytes == 0)
        fc_read_required(diagnostics, input, "sample_size", "110kB");
    double bytes =
        (double)fc_read_size(diagnostics, input, "sample_size", job->model.sample_bytes) *
        job->batch * job->replicas / job->workers;
    if (bytes > (double)FC_MAX_MESSAGE_BYTES)
        fc_fail(diagnostics, input->at, "a batch is above the limit of 2^50 bytes");
    job->input = (fc_input){(uint64_t)MIN(bytes, (double)FC_MAX_MESSAGE_BYTES),
                            fc_read_quantity(diagnostics, input, "locality", fc_parse_fraction, 1),
                            fc_read_bool(diagnostics, input, "prefetch", true)};
    if (job->input.locality > 1)
        fc_fail(diagnostics, fc_value_get(input, "locality")->at,
                "the locality is the share of reads that are local; give at most 100%%");
    if (job->environment->platform->node.disk_Bps == 0)
        fc_warn(diagnostics, input->at,
                "reading takes no time but the network's; give the platform a nodes.disk, "
                "such as 150MB/s");
}

static void read_model(fc_diagnostics *diagnostics, fc_training *job)
{
    g_autoptr(fc_value) model =
        fc_value_ref(fc_read_required(diagnostics, job->own, "model", "resnet50"));
    if (model && model->text && fc_value_get(job->own, "sequence")) {
        fc_model_read(diagnostics, model, &job->model);
        if (job->model.layers && !job->model.sequence)
            fc_fail(diagnostics, fc_value_get(job->own, "sequence")->at,
                    "the samples of %s have no tokens; leave 'sequence' out", job->model.name);
        fc_model_clear(&job->model);
        job->model = (fc_model){0};
    }
    static const char *const shortcuts[] = {"sequence", "samples"};
    for (size_t i = 0; model && i < G_N_ELEMENTS(shortcuts); i++)
        if (fc_value_get(job->own, shortcuts[i]))
            fc_value_set(&model, shortcuts[i], fc_value_get(job->own, shortcuts[i]));
    fc_model_read(diagnostics, model, &job->model);
}

static int count_nodes(const fc_training *job)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < job->workers; i++)
        g_hash_table_add(
            nodes, GINT_TO_POINTER(job->environment->placement->locations[job->ranks[i]].node));
    return (int)g_hash_table_size(nodes);
}

static void describe(const fc_training *job, json_t *result)
{
    const char *basis = fc_value_get(job->own, "step_time")    ? "step_time"
                        : fc_value_get(job->keys, "step_time") ? "platform"
                                                               : "device";
    json_object_update_new(
        result,
        json_pack("{sssisisosososo*sssfsb}", "pattern", job->pattern->name, "ranks", job->workers,
                  "nodes", job->nodes, "global_batch",
                  fc_json_count((double)job->batch * job->replicas), "model_parameters",
                  fc_json_count(job->model.parameters), "gradient_bytes",
                  fc_json_count(job->model.parameters * job->gradient_bytes), "epoch_samples",
                  job->model.samples > 0 ? fc_json_count(job->model.samples) : NULL, "compute_from",
                  basis, "alone_s", job->alone_s, "spark", job->spark.given));
    if (job->step_time_s > 0)
        json_object_set_new(result, "step_time_s", json_real(job->step_time_s));
}

fc_training *fc_training_read(fc_diagnostics *diagnostics, const fc_value *keys,
                              const fc_environment *environment, int *ranks, int workers,
                              json_t *result)
{
    g_autoptr(fc_training) job = g_new(fc_training, 1);
    *job = (fc_training){.environment = environment,
                         .own = fc_value_ref(keys),
                         .keys = fc_training_with_exchange(diagnostics, keys),
                         .workers = workers,
                         .ranks = ranks,
                         .replicas = workers,
                         .device = environment->platform->node.device};
    job->nodes = count_nodes(job);
    read_model(diagnostics, job);
    if (!fc_is_ok(diagnostics))
        return NULL;
    read_pattern(diagnostics, job);
    if (!job->model.layers)
        fc_parallelism_read(diagnostics, job);
    read_batch(diagnostics, job);
    read_precisions(diagnostics, job);
    identify(diagnostics, job, result);
    g_autoptr(fc_value) profile =
        fc_profiles_select(diagnostics, environment->platform->training, result, PROFILE_KEYS);
    g_autoptr(fc_value) settings = fc_value_merge(profile, keys);
    g_autoptr(fc_value) plain = job->keys;
    job->keys = fc_value_merge(plain, settings);
    read_costs(diagnostics, job);
    read_big_data(diagnostics, job);
    job->gpus = fc_gpus_read(
        diagnostics, keys, environment->platform,
        (uint64_t)MIN((double)job->model.sample_bytes * job->batch, (double)FC_MAX_MESSAGE_BYTES),
        result);
    job->local_sum = fc_read_bool(diagnostics, job->keys, "local_sum", true);
    job->steps = fc_read_int(diagnostics, job->keys, "steps", 1, MOST_STEPS, 0);
    job->start_s = fc_read_quantity(diagnostics, job->keys, "start", fc_parse_time, 0);
    if (fc_read_scalar(diagnostics, job->keys, "algorithm"))
        fc_value_set(&job->choices, "algorithm", fc_value_get(job->keys, "algorithm"));
    move_step_time(diagnostics, job, profile);
    if (fc_is_ok(diagnostics))
        job->pattern->prepare(diagnostics, job, result);
    if (job->tasks > FC_MAX_TASKS)
        fc_fail(diagnostics, keys->at,
                "a step of this job has about %.0f million tasks, above the limit of 2^25; "
                "use fewer ranks, partitions or micro-batches",
                job->tasks / 1e6);
    if (!(job->alone_s <= 1e9))
        fc_fail(diagnostics, keys->at, "a step of this job is above the limit of 10^9 seconds");
    if (!fc_is_ok(diagnostics))
        return NULL;
    describe(job, result);
    return g_steal_pointer(&job);
}

void fc_training_free(void *memory)
{
    fc_training *job = memory;
    if (!job)
        return;
    fc_value_unref(job->own);
    fc_value_unref(job->keys);
    fc_value_unref(job->choices);
    fc_model_clear(&job->model);
    g_free(job->exchange);
    g_free(job->ranks);
    g_free(job);
}
