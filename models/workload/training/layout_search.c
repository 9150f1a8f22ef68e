/* Tries every combination of the layout's keys that the workload leaves open. */
#include "models/workload/training/layout_search.h"

#include "base/limits.h"
#include "models/workload/training/read.h"
#include "models/workload/training/transformer/estimate.h"
#include "models/workload/training/transformer/memory.h"
#include "models/workload/training/transformer/pattern.h"

/* The rest is left for the libraries' buffers and for fragmentation. */
static const double USABLE_MEMORY = 0.9;

enum { LEAST_CONTEXT_TOKENS = 1024, MOST_CHUNKS = 8, LARGEST_MICRO_BATCH = 64 };

/* The keys that are searched, in the order in which they are chosen. */
typedef enum { TENSOR, CONTEXT, PIPELINE, EXPERT, MICRO_BATCH, CHUNKS, ZERO, RECOMPUTE, AXES } axis;
static const char *const keys[AXES] = {"tensor_parallel",
                                       "context_parallel",
                                       "pipeline_parallel",
                                       "expert_parallel",
                                       "micro_batch",
                                       "interleave",
                                       "zero",
                                       "recompute"};

typedef struct {
    int values[AXES]; /* of those keys that are open */
    fc_parallelism layout;
    double estimate_s;
} candidate;

typedef struct {
    const fc_value *workload;
    fc_training job; /* a copy that owns nothing; its layout is that of the candidate at hand */
    int global_batch;
    int values[AXES];
    GArray *candidates;
    fc_diagnostics refusal; /* of the first combination that cannot run */
} search;

static bool is_open(const search *self, axis key)
{
    return !fc_value_get(self->workload, keys[key]);
}

static bool is_power_of_two(int value)
{
    return (value & (value - 1)) == 0;
}

/* The largest value that is worth trying for a key, given those before it. */
static int most_of(const search *self, axis key)
{
    const fc_training *job = &self->job;
    const fc_shape *shape = &job->model.shape;
    int domain =
        fc_divide_up(job->workers, job->nodes) * job->environment->platform->node.domain_size;
    const int most[AXES] = {[TENSOR] = MIN(2 * domain, shape->heads),
                            [CONTEXT] = job->model.sequence / LEAST_CONTEXT_TOKENS,
                            [PIPELINE] = shape->layers,
                            [EXPERT] = shape->experts,
                            [MICRO_BATCH] = LARGEST_MICRO_BATCH,
                            [CHUNKS] = self->values[PIPELINE] > 1 ? MOST_CHUNKS : 1,
                            [ZERO] = 3,
                            [RECOMPUTE] = FC_RECOMPUTE_FULL};
    return MAX(most[key], 1);
}

/* Only rules out early what the reader would refuse, and what is never the best. ZeRO-2 sends more
 * than ZeRO-1 and saves little, and FlashAttention leaves `selective` nothing to save. */
static bool is_worth_trying(const search *self, axis key, int value)
{
    const fc_training *job = &self->job;
    const int *values = self->values;
    int64_t replica = value;
    for (int i = 0; i < (int)key && key <= PIPELINE; i++)
        replica *= values[i];
    switch (key) {
    case TENSOR:
    case CONTEXT:
        return job->workers % replica == 0;
    case PIPELINE: /* a workload that names a schedule asks for a pipeline */
        return job->workers % replica == 0 &&
               (value > 1 || !fc_value_get(self->workload, "schedule"));
    case EXPERT:
        return value == 1 || (job->model.shape.experts % value == 0 &&
                              job->workers % ((int64_t)values[PIPELINE] * value) == 0);
    case MICRO_BATCH:
        return self->global_batch % value == 0 && (value <= 3 || is_power_of_two(value));
    case ZERO:
        return value != 2;
    default:
        return key == CHUNKS || value != FC_RECOMPUTE_SELECTIVE ||
               !job->parallelism.flash_attention;
    }
}

/* A tensor group divides the sequence too, unless the workload says otherwise. */
static fc_value *with_values(const search *self, const fc_value *base, const int *values)
{
    static const char *const recomputes[] = {"none", "selective", "full"};
    g_autoptr(fc_value) chosen = fc_value_new(FC_MAP, base->at);
    for (int key = 0; key < AXES; key++) {
        bool applies =
            key == CHUNKS ? values[PIPELINE] > 1 : key != EXPERT || self->job.model.shape.experts;
        if (is_open(self, key) && applies)
            fc_value_append(chosen, fc_value_scalar(keys[key], base->at),
                            fc_value_scalar(key == RECOMPUTE ? recomputes[values[key]]
                                                             : fc_format_exact(values[key]).text,
                                            base->at));
    }
    if (values[TENSOR] > 1 && !fc_value_get(base, "sequence_parallel"))
        fc_value_set_text(&chosen, "sequence_parallel", "true", base->at);
    return fc_value_merge(base, chosen);
}

/* Reads the combination as any job is read, so that the same rules refuse it. */
static void add_candidate(search *self)
{
    fc_training job = self->job;
    g_autoptr(fc_value) own = with_values(self, self->workload, self->values);
    g_auto(fc_diagnostics) quiet = {0};
    job.keys = job.own_keys = own;
    fc_transformer_read_layout(&quiet, &job);
    if (fc_is_ok(&quiet) && self->global_batch % job.replicas)
        return;
    job.batch = self->global_batch / job.replicas;
    if (fc_is_ok(&quiet))
        fc_transformer_divide_batch(&quiet, &job);
    if (fc_is_ok(&quiet) && job.tasks <= FC_MAX_TASKS) {
        candidate one = {.layout = job.parallelism, .estimate_s = fc_transformer_estimate_s(&job)};
        memcpy(one.values, self->values, sizeof one.values);
        g_array_append_val(self->candidates, one);
    }
    fc_diagnostics_take_error(&self->refusal, &quiet);
}

static void choose(search *self, axis key)
{
    if (key == AXES) {
        add_candidate(self);
    } else if (!is_open(self, key)) {
        g_auto(fc_diagnostics) quiet = {0}; /* the reader reports a wrong value */
        self->values[key] = fc_read_int(&quiet, self->workload, keys[key], 1, FC_MAX_RANKS, 1);
        choose(self, key + 1);
    } else {
        for (int value = key < ZERO; value <= most_of(self, key); value++)
            if (is_worth_trying(self, key, value)) {
                self->values[key] = value;
                choose(self, key + 1);
            }
    }
}

static int compare_estimates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return (a->estimate_s > b->estimate_s) - (a->estimate_s < b->estimate_s);
}

/* Candidates that divide the ranks alike would fill the list with near copies. */
static int count_alike(const GPtrArray *chosen, const candidate *one)
{
    int count = 0;
    for (guint i = 0; i < chosen->len; i++)
        count += !memcmp(((const candidate *)chosen->pdata[i])->values, one->values,
                         MICRO_BATCH * sizeof *one->values);
    return count;
}

/* ZeRO changes nothing without replicas, and recomputation only costs where a layout fits without.
 */
static bool is_needless(const search *self, const GPtrArray *fitting, const candidate *one)
{
    const fc_parallelism *layout = &one->layout;
    if (is_open(self, ZERO) && layout->zero && layout->data * layout->context == 1)
        return true;
    for (guint i = 0; i < fitting->len; i++)
        if (!memcmp(((const candidate *)fitting->pdata[i])->values, one->values,
                    RECOMPUTE * sizeof *one->values))
            return true;
    return false;
}

/* Returns the least memory that any of the candidates that it looked at needs. */
static double choose_fitting(const search *self, guint wanted, double room, GPtrArray *chosen)
{
    enum { LEAST_ALIKE = 2, DIVISIONS = 4 };
    double least_bytes = INFINITY;
    for (guint i = 0; i < self->candidates->len && chosen->len < wanted; i++) {
        candidate *one = &g_array_index(self->candidates, candidate, i);
        if (count_alike(chosen, one) >= MAX(LEAST_ALIKE, (int)wanted / DIVISIONS) ||
            is_needless(self, chosen, one))
            continue;
        fc_training job = self->job;
        job.parallelism = one->layout;
        double bytes = fc_transformer_memory_bytes(&job);
        least_bytes = MIN(least_bytes, bytes);
        if (room == 0 || bytes <= room)
            g_ptr_array_add(chosen, one);
    }
    return least_bytes;
}

/* The job on one rank, for all that does not depend on the layout. NULL after an error. */
static fc_training *read_plain_job(fc_diagnostics *diagnostics, const fc_value *workload,
                                   const fc_environment *environment)
{
    g_autoptr(fc_value) plain = fc_value_ref(workload);
    g_autofree char *names = fc_keys_names(&fc_layout_keys);
    g_auto(GStrv) layout_keys = g_strsplit(names, " ", -1);
    for (char **key = layout_keys; *key; key++)
        if (!g_str_equal(*key, "flash_attention"))
            fc_value_set(&plain, *key, NULL);
    fc_value_set_text(&plain, "global_batch", "1", workload->at);
    g_auto(fc_diagnostics) own = {0};
    g_autoptr(json_t) unused = json_object();
    fc_training *job = fc_training_read(&own, plain, environment, g_new0(int, 1), 1, unused);
    fc_diagnostics_take_error(diagnostics, &own);
    return job;
}

static void check_request(fc_diagnostics *diagnostics, const fc_value *workload)
{
    fc_position at = fc_value_get(workload, "layouts")->at;
    if (fc_value_get(workload, "jobs"))
        fc_fail(diagnostics, at, "layouts are searched for one job; leave 'jobs' out");
    else if (!fc_value_get(workload, "global_batch"))
        fc_fail(diagnostics, at,
                "layouts differ in their number of replicas, so a search needs the samples of all; "
                "give 'global_batch' and no 'batch'");
    else if (fc_value_get(workload, "step_time"))
        fc_fail(diagnostics, at,
                "a step_time holds for one replica's batch, which differs between layouts; leave "
                "it out, or calibrate the platform on a measured run");
}

static void fail_for_none(fc_diagnostics *diagnostics, search *self, double least_bytes,
                          double room)
{
    fc_position at = fc_value_get(self->workload, "layouts")->at;
    if (self->candidates->len)
        fc_fail(diagnostics, at,
                "no layout of %s fits on %d ranks: the smallest needs %.1f GiB on each, and a "
                "search uses at most %.1f GiB; use more ranks",
                self->job.model.name, self->job.workers, least_bytes / (1 << 30), room / (1 << 30));
    else
        fc_fail(diagnostics, at, "no layout divides %s and a batch of %d among %d ranks%s%s",
                self->job.model.name, self->global_batch, self->job.workers,
                self->refusal.error ? "; for example, " : "",
                self->refusal.error ? self->refusal.error->message : "");
}

void fc_layouts_search(fc_diagnostics *diagnostics, const fc_value *workload,
                       const fc_environment *environment, GPtrArray *found)
{
    int wanted = fc_read_int(diagnostics, workload, "layouts", 1, FC_MOST_LAYOUTS, 1),
        global_batch = fc_read_int(diagnostics, workload, "global_batch", 1, INT_MAX, 1);
    check_request(diagnostics, workload);
    g_autoptr(fc_training) plain =
        fc_is_ok(diagnostics) ? read_plain_job(diagnostics, workload, environment) : NULL;
    if (plain && (!fc_model_is_transformer(&plain->model) || fc_training_peak_flops(plain) == 0))
        fc_fail(diagnostics, fc_value_get(workload, "layouts")->at,
                "a search needs a transformer that is given by its shape, and a nodes.device");
    if (!plain || !fc_is_ok(diagnostics))
        return;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    search self = {workload, *plain, global_batch, .candidates = candidates};
    g_autofree int *ranks = self.job.ranks = g_new(int, environment->placement->ranks);
    for (self.job.workers = 0; self.job.workers < environment->placement->ranks; self.job.workers++)
        ranks[self.job.workers] = self.job.workers;
    self.job.nodes = environment->placement->nodes;
    choose(&self, 0);
    g_array_sort(candidates, compare_estimates);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    double room = USABLE_MEMORY * (double)environment->platform->node.device.memory_bytes,
           least_bytes = choose_fitting(&self, wanted, room, chosen);
    for (guint i = 0; i < chosen->len; i++)
        g_ptr_array_add(found,
                        with_values(&self, workload, ((candidate *)chosen->pdata[i])->values));
    if (chosen->len == 0)
        fail_for_none(diagnostics, &self, least_bytes, room);
    fc_diagnostics_clear(&self.refusal);
}

bool fc_layout_is_open(const fc_value *workload)
{
    for (int key = 0; key <= EXPERT; key++)
        if (fc_value_get(workload, keys[key]))
            return false;
    g_auto(fc_diagnostics) quiet = {0};
    fc_model model;
    fc_model_read(&quiet, fc_value_get(workload, "model"), &model);
    bool is_transformer = model.shape.layers > 0;
    fc_model_clear(&model);
    return is_transformer && !fc_value_get(workload, "data_parallel") &&
           !fc_value_get(workload, "layouts");
}
