/* Reads a training job. Its own keys override the platform's profiles, and those the exchange's. */
#include "models/workload/training/read.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/workload/training/exchange.h"
#include "models/workload/training/profiles.h"
#include "models/workload/training/transformer/pattern.h"

enum { MOST_STEPS = 100000 };

static const fc_key input_rows[] = {
    {"sample_size", FC_KEY_SIZE, FC_FIELD(fc_input, sample_bytes), .default_text = "the model's",
     .meaning = "The size of a sample on disk. A worker reads its batch in every step"},
    {"locality", FC_KEY_FRACTION, "100%", FC_FIELD(fc_input, locality),
     .meaning = "The share of the batch that is on the worker's own node. The rest comes from "
                "three other nodes of the job, which read it and then send it over the network"},
    {"prefetch", FC_KEY_BOOL, "true", FC_FIELD(fc_input, prefetch),
     .meaning = "The next batch is read during this step. Otherwise a batch is read before its "
                "computation starts"},
    {0}};
static const fc_key_table input_keys = {
    "input", "input", input_rows,
    .summary = "How a training job reads its samples from HDFS, on the platform's `nodes.disk`."};

static const fc_key job_rows[] = {
    {"model", FC_KEY_MAPPING, .table = &fc_model_keys, .shape = FC_ONE_OR_LIST,
     .meaning = "What is trained: a name from `fabricast list models`, a file, a config.json from "
                "Hugging Face, or a mapping. "
                "Required. A list gives a run for each"},
    {"batch", FC_KEY_INT, .least = 1, .shape = FC_SWEEP,
     .meaning = "The samples that each replica of the model trains on in a step. This or "
                "`global_batch` is required"},
    {"global_batch", FC_KEY_INT, .least = 1,
     .meaning = "The samples of all the replicas together in a step"},
    {"sequence", FC_KEY_INT, .least = 1, .default_text = "the model's",
     .meaning = "The tokens of a sample"},
    {"samples", FC_KEY_NUMBER, .default_text = "the model's", .meaning = "The samples of an epoch"},
    {"precision", FC_KEY_TEXT, .choices = "fp32 fp16 bf16 fp8",
     .default_text = "`fp32`; for a transformer, `bf16`",
     .meaning = "The datatype of the computation: `fp32`, or `fp16` or `bf16`, which count alike. "
                "A transformer may also multiply by its layers' weights in `fp8`"},
    {"gradient_precision", FC_KEY_TEXT, .choices = "fp32 fp16 bf16",
     .default_text = "`fp32`; for a transformer, its `precision`, or `bf16` under `fp8`",
     .meaning = "The datatype in which gradients are sent"},
    {"exchange", FC_KEY_TEXT, "allreduce", .shape = FC_ONE_OR_LIST,
     .meaning = "How the gradients travel: a name from `fabricast list exchanges`, or a file like "
                "those. A list gives a run for each"},
    {"framework", FC_KEY_TEXT,
     .meaning = "A label by which the platform's [profiles](training.md#profiles) can select the "
                "job"},
    {"input", FC_KEY_MAPPING, FC_FIELD(fc_training, input), .table = &input_keys,
     .meaning = "Simulates the reading of the samples, which is otherwise free"},
    {"steps", FC_KEY_INT, FC_FIELD(fc_training, steps), .least = 1, .most = MOST_STEPS,
     .default_text = "1; 4 under noise or among several jobs; 10 for asynchronous workers",
     .meaning = "How many steps are simulated and averaged. Asynchronous workers do at least 10"},
    {"start", FC_KEY_TIME, "0", FC_FIELD(fc_training, start_s),
     .meaning = "When the job begins, among several"},
    {FC_INCLUDE(fc_step_cost_keys), FC_SAME_STRUCT},
    {FC_INCLUDE(fc_pattern_keys), FC_SAME_STRUCT},
    {FC_INCLUDE(fc_gpu_keys)},
    {0}};
const fc_key_table fc_job_keys = {"training_job", "a job", job_rows,
                                  .summary = "The keys of one training job."};

static void read_batch(fc_diagnostics *diagnostics, fc_training *job)
{
    const fc_value *global = fc_value_get(job->keys, "global_batch");
    int all = fc_read_int(diagnostics, global, NULL, 1, INT_MAX, job->replicas);
    job->batch =
        fc_read_int(diagnostics, job->keys, "batch", 1, INT_MAX, MAX(all / job->replicas, 1));
    if (!global && !fc_value_get(job->keys, "batch"))
        fc_fail(diagnostics, job->own_keys->at,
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
    bool is_transformer = fc_model_is_transformer(&job->model);
    job->uses_fp8 = is_transformer &&
                    fc_name_equal(fc_read_text(diagnostics, job->keys, "precision", ""), "fp8");
    bytes = job->uses_fp8 ? 2 : bytes;
    if (bytes && bytes != 2 && bytes != 4)
        fc_fail(diagnostics, fc_value_get(job->keys, "precision")->at,
                "a device has rates for fp32, for fp16 or bf16 and, in a transformer, for fp8; "
                "name one of those");
    if (job->uses_fp8 && job->device.fp8_flops == 0 &&
        job->device.fp32_flops + job->device.fp16_flops > 0)
        fc_fail(diagnostics, fc_value_get(job->keys, "precision")->at,
                "the device %s has no fp8_tflops; train in bf16, or on a device that has",
                job->device.name);
    job->value_bytes = bytes ? bytes : is_transformer ? 2 : 4;
    bytes = (int)fc_read_element_bytes(diagnostics, job->keys, "gradient_precision");
    job->gradient_bytes = bytes ? bytes : is_transformer ? job->value_bytes : 4;
}

/* Adds the keys of the result that a profile's `when` can test. */
static void describe_for_profiles(fc_diagnostics *diagnostics, const fc_training *job,
                                  json_t *result)
{
    const char *framework = fc_read_text(diagnostics, job->keys, "framework", NULL);
    json_object_update_new(
        result,
        json_pack("{so*sssoso*sisssosb}", "framework", framework ? fc_json_text(framework) : NULL,
                  "model_kind", fc_model_is_transformer(&job->model) ? "transformer" : "layers",
                  "model", fc_json_text(job->model.name), "sequence",
                  job->model.sequence ? json_integer(job->model.sequence) : NULL, "batch",
                  job->batch, "precision",
                  job->uses_fp8           ? "fp8"
                  : job->value_bytes == 2 ? "fp16"
                                          : "fp32",
                  "exchange", fc_json_text(job->exchange), "overlap", job->overlap));
}

static void read_device_costs(fc_diagnostics *diagnostics, fc_training *job)
{
    bool has_step_time = fc_value_get(job->keys, "step_time");
    fc_device_read_costs(diagnostics, job->keys, &job->device);
    fc_platform_note_use(job->environment->platform,
                         (fc_training_uses_fp16_peak(job) ? FC_USED_FP16_PEAK : FC_USED_FP32_PEAK) |
                             (job->uses_fp8 ? FC_USED_FP8_PEAK : 0));
    if (has_step_time && job->step_time_s == 0)
        job->device = (fc_device){0}; /* so that computation is free */
    else if (!has_step_time && fc_training_peak_flops(job) == 0)
        fc_warn(diagnostics, job->own_keys->at,
                "computation takes no time; give the workload a step_time, or the platform "
                "a nodes.device");
    if (has_step_time)
        fc_keys_warn_unused(diagnostics, job->own_keys, &fc_device_cost_keys,
                            fc_value_get(job->own_keys, "step_time")
                                ? "on the length of a step that step_time gives"
                                : "on the length of a step that the platform's profile gives");
}

/* The step of one rank on a device, estimated from the device's figures alone. */
static double estimate_alone_s(const fc_training *job, const fc_device *device)
{
    fc_training estimated = *job;
    estimated.device = *device;
    estimated.step_time_s = 0;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(json_t) unused = json_object();
    estimated.pattern->prepare(&quiet, &estimated, unused);
    return estimated.alone_s;
}

/* A profile's step time may have been measured on another device than the platform has now. It is
 * then multiplied by the ratio of the estimated steps on the two devices. */
static void rescale_step_time(fc_diagnostics *diagnostics, fc_training *job,
                              const fc_value *profile)
{
    const fc_value *named = fc_value_get(profile, "device");
    if (!named || job->step_time_s == 0 || fc_value_get(job->own_keys, "step_time"))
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

static void read_input(fc_diagnostics *diagnostics, fc_training *job)
{
    const fc_value *input = fc_value_get(job->keys, "input");
    if (!input || !fc_is_ok(diagnostics))
        return;
    if (job->model.sample_bytes == 0)
        fc_read_required(diagnostics, input, "sample_size", "110kB");
    double bytes = (double)job->input.sample_bytes * job->batch * job->replicas / job->workers;
    if (bytes > (double)FC_MAX_MESSAGE_BYTES)
        fc_fail(diagnostics, input->at, "a batch is above the limit of 2^50 bytes");
    job->input.bytes = (uint64_t)MIN(bytes, (double)FC_MAX_MESSAGE_BYTES);
    if (job->input.locality > 1)
        fc_fail(diagnostics, fc_value_get(input, "locality")->at,
                "the locality is the share of reads that are local; give at most 100%%");
    if (job->environment->platform->node.disk_Bps == 0)
        fc_warn(diagnostics, input->at,
                "reading takes no time but the network's; give the platform a nodes.disk, "
                "such as 150MB/s");
}

/* Reads the keys that a profile may give, and all others that do not select profiles. */
static void read_with_profiles(fc_diagnostics *diagnostics, fc_training *job, json_t *result)
{
    const fc_platform *platform = job->environment->platform;
    g_autoptr(fc_value) profile = fc_profiles_select(diagnostics, platform->training, result);
    g_autoptr(fc_value) over_profile = fc_value_merge(profile, job->own_keys);
    g_autoptr(fc_value) over_exchange = job->keys;
    job->keys = fc_value_merge(over_exchange, over_profile);
    /* A stack's costs are fitted together, so the exchange's are not mixed with others. */
    static const char *const costs[] = {"over_sockets", "over_rdma"};
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        if (fc_value_get(over_profile, costs[i]))
            fc_value_set(&job->keys, costs[i], fc_value_get(over_profile, costs[i]));

    if (!fc_value_get(job->keys, "spark") && platform->link->is_built_in &&
        !fc_value_get(profile, "over_sockets") && !fc_value_get(profile, "over_rdma"))
        fc_value_set(&job->keys, "spark", fc_value_get(job->keys, "typical_spark"));

    job->input.sample_bytes = job->model.sample_bytes;
    fc_keys_fill(diagnostics, job->keys, &fc_job_keys, job);
    job->spark.given = fc_value_get(job->keys, "spark");
    read_device_costs(diagnostics, job);
    if (fc_read_bool(diagnostics, job->keys, "asynchronous", false))
        fc_read_unused(diagnostics, job->own_keys, "step_spread", "on asynchronous workers");
    read_input(diagnostics, job);
    double batch_bytes = (double)job->model.sample_bytes * job->batch;
    job->gpus = fc_gpus_read(diagnostics, job->own_keys, platform,
                             (uint64_t)MIN(batch_bytes, (double)FC_MAX_MESSAGE_BYTES), result);
    if (fc_read_scalar(diagnostics, job->keys, "algorithm"))
        fc_value_set(&job->choices, "algorithm", fc_value_get(job->keys, "algorithm"));
    rescale_step_time(diagnostics, job, profile);
}

/* The job's `sequence` and `samples` override the model's. */
static void read_model(fc_diagnostics *diagnostics, fc_training *job)
{
    g_autoptr(fc_value) model =
        fc_value_ref(fc_read_required(diagnostics, job->own_keys, "model", "resnet50"));
    if (model && model->text && fc_value_get(job->own_keys, "sequence")) {
        g_auto(fc_diagnostics) quiet = {0};
        fc_model_read(&quiet, model, &job->model);
        if (job->model.layers && !job->model.sequence)
            fc_fail(diagnostics, fc_value_get(job->own_keys, "sequence")->at,
                    "the samples of %s have no tokens; leave 'sequence' out", job->model.name);
        fc_model_clear(&job->model);
        job->model = (fc_model){0};
    }
    static const char *const overrides[] = {"sequence", "samples"};
    for (size_t i = 0; model && i < G_N_ELEMENTS(overrides); i++)
        if (fc_value_get(job->own_keys, overrides[i]))
            fc_value_set(&model, overrides[i], fc_value_get(job->own_keys, overrides[i]));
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
    const char *basis = fc_value_get(job->own_keys, "step_time") ? "step_time"
                        : fc_value_get(job->keys, "step_time")   ? "platform"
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
                         .own_keys = fc_value_ref(keys),
                         .keys = fc_exchange_apply(diagnostics, keys),
                         .workers = workers,
                         .ranks = ranks,
                         .replicas = workers,
                         .device = environment->platform->node.device};
    job->nodes = count_nodes(job);
    read_model(diagnostics, job);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_exchange_read(diagnostics, job);
    if (fc_model_is_transformer(&job->model))
        fc_transformer_read_layout(diagnostics, job);
    read_batch(diagnostics, job);
    read_precisions(diagnostics, job);
    describe_for_profiles(diagnostics, job, result);
    read_with_profiles(diagnostics, job, result);
    if (fc_is_ok(diagnostics))
        job->pattern->prepare(diagnostics, job, result);
    if (job->tasks > FC_MAX_TASKS &&
        !fc_name_equal(fc_read_text(diagnostics, keys, "phase", ""), "startup"))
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
