/* The table of patterns, the keys that several of them share, and the exchanges that name them. */
#include "models/workload/training/exchange.h"

#include "base/catalogue.h"
#include "base/names.h"

extern const fc_pattern fc_pattern_allreduce, fc_pattern_direct, fc_pattern_pulled,
    fc_pattern_servers, fc_pattern_transformer;
extern const fc_key_table fc_bucket_keys, fc_server_keys;

/* An exchange cannot name the last. It is the pattern of every model that is given by its shape. */
static const fc_pattern *const patterns[] = {&fc_pattern_allreduce, &fc_pattern_direct,
                                             &fc_pattern_pulled, &fc_pattern_servers,
                                             &fc_pattern_transformer};

static char *list_patterns(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; patterns[i] != &fc_pattern_transformer; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", patterns[i]->name);
    return g_string_free(names, FALSE);
}

static const fc_key stack_cost_rows[] = {
    {"overhead", FC_KEY_TIME, "0", FC_FIELD(fc_stack_costs, overhead_s),
     .meaning = "The time for each message"},
    {"overhead_per_byte", FC_KEY_TIME_PER_BYTE, "0", FC_FIELD(fc_stack_costs, overhead_s_per_byte),
     .meaning = "The time for each byte"},
    {"large_overhead_per_byte", FC_KEY_TIME_PER_BYTE, "0",
     FC_FIELD(fc_stack_costs, large_s_per_byte),
     .meaning = "A further time for each byte of a message of 32 MiB or more, whose buffer the C "
                "library has to map afresh"},
    {0}};
static const fc_key_table stack_cost_keys = {
    "stack_costs", "the costs of a stack", stack_cost_rows,
    .summary =
        "What a training stack that sends its own messages spends at each end of one, on "
        "top of the platform's costs. A job's or a profile's costs replace all of the exchange's."};

/* An executor has `threads` for its connections, as many for adding up, and one for input. */
static const fc_key stack_rows[] = {
    {"threads", FC_KEY_INT, "1", FC_FIELD(fc_training, threads), .least = 1,
     .most = (FC_MOST_THREADS - 1) / 2,
     .meaning = "The threads among which a process divides its connections. For `bigdl` this is "
                "also the number of fetches under way. Not for the pattern `allreduce`"},
    {"over_sockets", FC_KEY_MAPPING, FC_FIELD(fc_training, over_sockets), .table = &stack_cost_keys,
     .meaning = "The stack's own costs when the platform's transport is TCP or IPoIB. Not for the "
                "pattern `allreduce`"},
    {"over_rdma", FC_KEY_MAPPING, FC_FIELD(fc_training, over_rdma), .table = &stack_cost_keys,
     .meaning = "The stack's own costs when the transport is RDMA. Not for the pattern "
                "`allreduce`"},
    {0}};
const fc_key_table fc_stack_keys = {
    "stack", "a stack", stack_rows,
    .summary = "The costs of a training stack that sends its own messages."};

static const fc_key executor_rows[] = {
    {"local_sum", FC_KEY_BOOL, "true", FC_FIELD(fc_training, local_sum),
     .meaning = "The ranks of a node form one executor, and sum their gradients before the "
                "exchange. The exchange `tensorflowonspark` turns this off. Not for the pattern "
                "`allreduce`"},
    {FC_INCLUDE(fc_stack_keys), FC_SAME_STRUCT},
    {0}};
static const fc_key_table executor_keys = {"executors", "the executors", executor_rows,
                                           .summary = "The keys of every pattern but `allreduce`."};

static const fc_key pattern_rows[] = {
    {"overlap", FC_KEY_BOOL, .default_text = "the exchange's",
     .meaning = "Gradients leave during the backward pass, and TensorFlow's variables arrive "
                "during the forward pass. For the patterns `allreduce` and `servers`, and for "
                "transformers"},
    {"algorithm", FC_KEY_TEXT, .default_text = "the library's choice",
     .meaning = "The algorithm of the pattern `allreduce`, or of a transformer's data-parallel "
                "collectives"},
    {FC_INCLUDE(executor_keys), FC_SAME_STRUCT},
    {FC_INCLUDE(fc_bucket_keys)},
    {FC_INCLUDE(fc_server_keys)},
    {FC_INCLUDE(fc_layout_keys)},
    {0}};
const fc_key_table fc_pattern_keys = {
    "pattern", "a pattern", pattern_rows,
    .summary = "How gradients are exchanged. An [exchange](training.md#exchanges) gives these "
               "keys its own defaults."};

static const fc_key spark_rows[] = {
    {"stage", FC_KEY_TIME, "0", FC_FIELD(fc_spark, stage_s),
     .meaning = "The driver's time to start a stage. BigDL has two stages in every step; the "
                "other exchanges have one, at start-up"},
    {"task", FC_KEY_TIME, "0", FC_FIELD(fc_spark, task_s),
     .meaning = "The driver's time to start one executor's task. It starts them in turn, after "
                "the stage"},
    {"broadcast", FC_KEY_BOOL, "true", FC_FIELD(fc_spark, broadcast),
     .meaning = "At start-up every node fetches the fp32 weights, in blocks, from the driver and "
                "from other nodes"},
    {0}};
const fc_key_table fc_spark_keys = {"spark", "spark", spark_rows,
                                    .summary = "The costs of Spark's driver."};

static const fc_key exchange_rows[] = {
    {"preset", FC_KEY_TEXT, .meaning = "Another exchange to start from"},
    {"same_as", FC_KEY_TEXT, .meaning = "The exchange that this one is another name for"},
    {"pattern", FC_KEY_CHOICE, "allreduce", .list_choices = list_patterns,
     .meaning = "How the workers combine their gradients. [Training](training.md#exchanges) "
                "describes each pattern"},
    {"gradient_precision", FC_KEY_TEXT, .meaning = "The default of the job's key"},
    {"spark", FC_KEY_MAPPING, .table = &fc_spark_keys, .meaning = "The default of the job's key"},
    {"typical_spark", FC_KEY_MAPPING, .table = &fc_spark_keys,
     .meaning = "The same, but only where the network's link starts from a preset, and no profile "
                "has the stack's fitted costs, which would include these"},
    {FC_INCLUDE(fc_pattern_keys)},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_exchange_keys = {
    "exchange",
    "exchange",
    exchange_rows,
    .may_be_name = true,
    .presets = FC_EXCHANGE_FOLDER,
    .summary =
        "A file that a training job's `exchange` names: a pattern, with defaults for its keys."};

fc_value *fc_exchange_apply(fc_diagnostics *diagnostics, const fc_value *keys)
{
    g_autoptr(fc_value) usual = fc_value_scalar("allreduce", keys->at);
    const fc_value *name = fc_read_scalar(diagnostics, keys, "exchange");
    g_autoptr(fc_value) exchange =
        fc_preset_expand(diagnostics, name ? name : usual, &fc_exchange_keys);
    return fc_is_ok(diagnostics) ? fc_value_merge(exchange, keys) : NULL;
}

static void warn_of_other_patterns(fc_diagnostics *diagnostics, const fc_training *job)
{
    const fc_pattern *pattern = job->pattern;
    g_autofree char *why =
        fc_model_is_transformer(&job->model)
            ? g_strdup("on a transformer that is given by its shape")
            : g_strdup_printf("on %s with the exchange %s", job->model.name, job->exchange);
    if (!pattern->can_overlap)
        fc_read_unused(diagnostics, job->own_keys, "overlap", why);
    if (pattern->has_executors)
        fc_read_unused(diagnostics, job->own_keys, "algorithm", why);
    else
        fc_keys_warn_unused(diagnostics, job->own_keys, &executor_keys, why);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (patterns[i] != pattern && patterns[i]->keys)
            fc_keys_warn_unused(diagnostics, job->own_keys, patterns[i]->keys, why);
}

void fc_exchange_read(fc_diagnostics *diagnostics, fc_training *job)
{
    g_autofree char *names = list_patterns();
    job->pattern = patterns[fc_read_choice(diagnostics, job->keys, "pattern", names, 0)];
    job->exchange = fc_name_fold(fc_read_text(diagnostics, job->keys, "same_as",
                                              fc_read_text(diagnostics, job->keys, "preset", "")));
    if (fc_model_is_transformer(&job->model)) {
        if (job->pattern != &fc_pattern_allreduce)
            fc_fail(diagnostics, fc_value_get(job->keys, "preset")->at,
                    "%s needs a model that lists its tensors, and %s is given by its shape; use "
                    "the exchange allreduce",
                    job->exchange, job->model.name);
        job->pattern = &fc_pattern_transformer;
    }
    warn_of_other_patterns(diagnostics, job);
    job->overlap =
        job->pattern->can_overlap && fc_read_bool(diagnostics, job->keys, "overlap", false);
}
