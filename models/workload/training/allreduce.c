/* Data parallelism by allreduce, as in DDP, Horovod and CNTK. Gradients are gathered into buckets
 * in the order in which the backward pass makes them, and the buckets are summed one after another.
 * Cost without overlap: the step time, and an allreduce of each bucket. */
#include "models/workload/training/job/step.h"
#include "models/workload/training/passes.h"

typedef struct {
    uint64_t bytes;
    double ready_s; /* when its last gradient is ready, from the start of the backward pass */
} bucket;

static const fc_key bucket_rows[] = {
    {"bucket", FC_KEY_SIZE, .default_text = "the exchange's; without overlap, one bucket for all",
     .meaning = "A bucket of gradients closes when it reaches this size. With 0, each tensor is "
                "sent alone. For the pattern `allreduce`"},
    {"cycle", FC_KEY_TIME, "0", FC_FIELD(fc_training, cycle_s),
     .meaning = "With overlap, a bucket also closes whenever a cycle of this length ends. 0 means "
                "no cycle. For the pattern `allreduce`"},
    {"pack", FC_KEY_SIZE, "0", FC_FIELD(fc_training, pack_bytes),
     .meaning = "All tensors up to this size share one last allreduce. For the pattern "
                "`allreduce`"},
    {"over_mpi", FC_KEY_BOOL, "false", FC_FIELD(fc_training, over_mpi),
     .meaning = "MPI's rules choose the algorithm, even where the platform's library is NCCL. For "
                "the pattern `allreduce`"},
    {0}};
const fc_key_table fc_bucket_keys = {"buckets", "the buckets", bucket_rows,
                                     .summary = "The keys of the pattern `allreduce`."};

/* Without overlap nothing is gained by buckets, so the exchange's bucket size is then ignored,
 * unless it packs small tensors as CNTK does. */
static void prepare(fc_diagnostics *diagnostics, fc_training *job, json_t *result G_GNUC_UNUSED)
{
    fc_keys_fill(diagnostics, job->keys, &fc_bucket_keys, job);
    job->bucket_bytes =
        fc_read_size(diagnostics, job->overlap || job->pack_bytes ? job->keys : job->own_keys,
                     "bucket", UINT64_MAX);
    if (!job->overlap) {
        job->cycle_s = 0;
        fc_read_unused(diagnostics, job->own_keys, "cycle", "without overlap");
    }
    fc_passes_prepare(job);
}

static void close_bucket(GArray *buckets, bucket *open)
{
    if (open->bytes)
        g_array_append_val(buckets, *open);
    open->bytes = 0;
}

static GArray *fill_buckets(const fc_training *job, const fc_passes *passes)
{
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(bucket));
    bucket open = {0}, pack = {0};
    for (guint i = job->model.tensors->len; i-- > 0;) {
        const fc_tensor *tensor = &g_array_index(job->model.tensors, fc_tensor, i);
        uint64_t bytes = tensor->elements * job->gradient_bytes;
        double ready_s = fc_passes_ready_s(passes, tensor->layer);
        if (job->cycle_s > 0 && floor(ready_s / job->cycle_s) > floor(open.ready_s / job->cycle_s))
            close_bucket(buckets, &open);
        bucket *into = bytes <= job->pack_bytes ? &pack : &open;
        *into = (bucket){into->bytes + bytes, ready_s};
        if (open.bytes >= job->bucket_bytes)
            close_bucket(buckets, &open);
    }
    close_bucket(buckets, &open);
    close_bucket(buckets, &pack);
    return buckets;
}

static void build(const fc_training *job, fc_routine *routine)
{
    g_auto(fc_passes) passes = fc_passes_of(job);
    g_autoptr(GArray) buckets = fill_buckets(job, &passes);
    fc_track *main = fc_routine_common_track(routine, FC_MAIN_TRACK),
             *side = job->overlap ? fc_routine_common_track(routine, FC_GRADIENT_TRACK) : main;
    fc_site_request request = {fc_routine_all_workers(routine), "allreduce", 0, job->choices,
                               job->over_mpi};
    double done_s = -passes.forward_s; /* the backward pass starts at 0 */
    fc_training_begin(job, main);
    for (guint i = 0; i < buckets->len; i++) {
        const bucket *next = &g_array_index(buckets, bucket, i);
        fc_compute_until(main, &done_s, job->overlap ? next->ready_s : passes.backward_s);
        fc_track_await(side, main, FC_COMMUNICATING);
        request.bytes = next->bytes;
        fc_track_call(side, fc_routine_site(routine, request), FC_COMMUNICATING);
    }
    fc_compute_until(main, &done_s, passes.backward_s);
    fc_track_await(main, side, FC_COMMUNICATING);
    fc_track_compute(main, passes.update_s, FC_COMPUTING);
    fc_training_end(job, main);
}

const fc_pattern fc_pattern_allreduce = {.name = "allreduce",
                                         .keys = &fc_bucket_keys,
                                         .can_overlap = true,
                                         .prepare = prepare,
                                         .build = build};
