/* Keeps those of a profiler's events that a replay needs: the GPU's work, the host's launches and
 * waits, the records of collectives, and the steps. Most events are operators, which are dropped.
 */
#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "models/workload/replay/gpu/pytorch/profile.h"
#include "models/workload/replay/gpu/trace/input.h"

/* A call of the runtime that is shorter than this has not waited for anything. */
static const double LEAST_WAIT_US = 20;

typedef struct {
    const char *name;
    fc_gpu_kind kind;
} kernel;

fc_profile *fc_profile_new(fc_diagnostics *diagnostics, const char *path)
{
    fc_profile *self = g_new(fc_profile, 1);
    *self = (fc_profile){.diagnostics = diagnostics,
                         .at = {g_intern_string(path), 0, 0},
                         .header = json_object(),
                         .operations = g_array_new(FALSE, FALSE, sizeof(fc_gpu_operation)),
                         .host_calls = g_array_new(FALSE, FALSE, sizeof(fc_host_call)),
                         .syncs = g_array_new(FALSE, FALSE, sizeof(fc_sync_event)),
                         .records = g_array_new(FALSE, FALSE, sizeof(fc_call_record)),
                         .steps = g_array_new(FALSE, FALSE, sizeof(fc_profiler_step)),
                         .streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .texts = g_string_chunk_new(1 << 12),
                         .device = FC_NONE,
                         .nccl_device = FC_NONE,
                         .parts = g_array_new(FALSE, FALSE, sizeof(fc_nccl_part)),
                         .host_waits = g_array_new(FALSE, FALSE, sizeof(fc_host_wait)),
                         .host_awaited = g_array_new(FALSE, FALSE, sizeof(int))};
    return self;
}

void fc_profile_free(fc_profile *self)
{
    GArray *arrays[] = {self->operations, self->host_calls, self->syncs,      self->records,
                        self->steps,      self->parts,      self->host_waits, self->host_awaited};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    json_decref(self->header);
    g_hash_table_unref(self->streams);
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->kernels);
    g_string_chunk_free(self->texts);
    g_free(self);
}

static bool has(const fc_profiler_event *event, fc_event_field field)
{
    return event->present & 1U << field;
}

static const char *text_of(const fc_profiler_event *event, fc_event_field field)
{
    return has(event, field) ? event->texts[field]->str : "";
}

/* -1 if it is missing, or is no number from 0 to `most`. */
static double number_of(const fc_profiler_event *event, fc_event_field field, double most)
{
    char *end = NULL;
    const char *text = text_of(event, field);
    double number = g_ascii_strtod(text, &end);
    return end > text && number >= 0 && number <= most ? number : -1;
}

static int64_t identifier_of(const fc_profiler_event *event, fc_event_field field)
{
    return (int64_t)number_of(event, field, 0x1p62);
}

static int count_of(const fc_profiler_event *event, fc_event_field field)
{
    return (int)number_of(event, field, INT_MAX);
}

static const char *keep_text(const fc_profile *self, const char *text, size_t length)
{
    g_autofree char *printable = fc_trace_printable(text, length);
    return g_string_chunk_insert_const(self->texts, printable);
}

static const char *keep_field(const fc_profile *self, const fc_profiler_event *event,
                              fc_event_field field)
{
    return keep_text(self, text_of(event, field), strlen(text_of(event, field)));
}

/* Numbers the streams or the threads. */
static int index_in(const fc_profile *self, GHashTable *table, const fc_profiler_event *event,
                    fc_event_field field)
{
    char name[64];
    size_t length = MIN(g_strlcpy(name, text_of(event, FC_EVENT_PROCESS), 32), 31);
    name[length] = ' ';
    g_strlcpy(name + length + 1, text_of(event, field), 32);
    void *index = NULL;
    if (!g_hash_table_lookup_extended(table, name, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(table));
        g_hash_table_insert(table, g_strdup(name), index);
    }
    if (g_hash_table_size(table) > FC_MAX_TRACE_STREAMS)
        fc_fail(self->diagnostics, self->at, "it has more than the limit of %d streams or threads",
                FC_MAX_TRACE_STREAMS);
    return GPOINTER_TO_INT(index);
}

/* An operation's stream is its `tid`. A `cuda_sync` event names streams in its arguments. */
static int stream_of(const fc_profile *self, const fc_profiler_event *event, fc_event_field field)
{
    bool is_named = field == FC_EVENT_THREAD || count_of(event, field) >= 0;
    return is_named ? index_in(self, self->streams, event, field) : FC_NONE;
}

static int thread_of(const fc_profile *self, const fc_profiler_event *event)
{
    return index_in(self, self->threads, event, FC_EVENT_THREAD);
}

/* A kernel's name is kept without its types and arguments. RCCL names its kernels as NCCL does, or
 * after MSCCL. */
static const kernel *kernel_named(const fc_profile *self, const char *whole)
{
    enum { MOST_TELLING_BYTES = 160 };
    char name[MOST_TELLING_BYTES];
    g_strlcpy(name, whole, sizeof name);
    kernel *found = g_hash_table_lookup(self->kernels, name);
    if (found)
        return found;
    found = g_new(kernel, 1);
    g_hash_table_insert(self->kernels, g_strdup(name), found);
    const char *start = name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0),
               *anonymous = strstr(start, "(anonymous namespace)::");
    if (anonymous && anonymous <= start + strcspn(start, "<("))
        start = anonymous + strlen("(anonymous namespace)::");
    found->name = keep_text(self, start, strcspn(start, "<("));
    bool is_nccl = g_str_has_prefix(start, "nccl") || g_str_has_prefix(start, "rccl") ||
                   g_str_has_prefix(start, "mscclKernel");
    found->kind = is_nccl                                    ? FC_GPU_NCCL
                  : fc_is_foreign_communication(found->name) ? FC_GPU_KEPT
                                                             : FC_GPU_COMPUTE;
    return found;
}

/* Where the event has none of the newer keys, the last of eight or more inputs of
 * `record_param_comms` is the size of its group. */
static int add_record(fc_profile *self, const fc_profiler_event *event, fc_call_record record)
{
    enum { INPUTS_WITH_SIZE = 8, MOST_LIST_BYTES = 512 };
    double most = (double)FC_MAX_MESSAGE_BYTES;
    char ranks[MOST_LIST_BYTES];
    g_strlcpy(ranks, text_of(event, FC_EVENT_GROUP_RANKS), sizeof ranks);
    record.datatype =
        keep_field(self, event, record.is_annotation ? FC_EVENT_INPUT_TYPE : FC_EVENT_DATATYPE);
    record.elements_in = !record.is_annotation ? number_of(event, FC_EVENT_ELEMENTS_IN, most)
                         : has(event, FC_EVENT_INPUT_DIMS) ? event->elements
                                                           : -1;
    record.elements_out = number_of(event, FC_EVENT_ELEMENTS_OUT, most);
    record.dimensions = event->dimensions;
    record.group_name = keep_field(self, event, FC_EVENT_GROUP_NAME);
    record.group_description = keep_field(self, event, FC_EVENT_GROUP_DESCRIPTION);
    record.group_ranks = g_string_chunk_insert_const(self->texts, ranks);
    record.group_size = count_of(event, !has(event, FC_EVENT_GROUP_SIZE) &&
                                                event->concrete_inputs >= INPUTS_WITH_SIZE
                                            ? FC_EVENT_CONCRETE_INPUT
                                            : FC_EVENT_GROUP_SIZE);
    record.peer =
        count_of(event, strstr(record.name, "send") ? FC_EVENT_DESTINATION : FC_EVENT_SOURCE);
    record.peer_position = count_of(event, FC_EVENT_PEER_POSITION);
    return (int)g_array_append_val(self->records, record)->len - 1;
}

static void note_device(fc_profile *self, int device, bool is_nccl)
{
    if (is_nccl && self->nccl_device != FC_NONE && self->nccl_device != device)
        fc_fail(self->diagnostics, self->at,
                "this process ran NCCL on several GPUs, as torch.nn.DataParallel does; a replay "
                "needs one process for each GPU");
    self->nccl_device = is_nccl ? device : self->nccl_device;
    self->device = is_nccl || self->device == FC_NONE ? device : self->device;
}

static void add_operation(fc_profile *self, const fc_profiler_event *event, double start,
                          double end, bool is_copy)
{
    const char *name = text_of(event, FC_EVENT_NAME);
    const kernel *named = kernel_named(self, name);
    fc_gpu_operation operation = {.start = start,
                                  .end = end,
                                  .correlation = identifier_of(event, FC_EVENT_CORRELATION),
                                  .name = named->name,
                                  .stream = stream_of(self, event, FC_EVENT_THREAD),
                                  .thread = FC_NONE,
                                  .record = FC_NONE,
                                  .awaited = {FC_NONE, FC_NONE},
                                  .kind = is_copy && named->kind == FC_GPU_COMPUTE ? FC_GPU_COPY
                                                                                   : named->kind,
                                  .is_pageable = is_copy && strstr(name, "Pageable"),
                                  .is_to_host = is_copy && strstr(name, "DtoH")};
    if (operation.kind == FC_GPU_NCCL && has(event, FC_EVENT_COLLECTIVE))
        operation.record = add_record(self, event,
                                      (fc_call_record){start, end, FC_NONE,
                                                       keep_field(self, event, FC_EVENT_COLLECTIVE),
                                                       .has_kernel = true});
    note_device(self, count_of(event, FC_EVENT_PROCESS), operation.kind == FC_GPU_NCCL);
    g_array_append_val(self->operations, operation);
}

/* The names differ between CUDA's runtime, its driver and HIP only in what comes before these. */
static fc_host_kind host_kind_of(const char *name)
{
    static const struct {
        const char *word;
        fc_host_kind kind;
    } words[] = {{"GraphLaunch", FC_HOST_GRAPH_LAUNCH},
                 {"Launch", FC_HOST_LAUNCH},
                 {"Memset", FC_HOST_LAUNCH},
                 {"StreamWaitEvent", FC_HOST_STREAM_WAIT},
                 {"StreamSynchronize", FC_HOST_STREAM_SYNC},
                 {"EventSynchronize", FC_HOST_EVENT_SYNC},
                 {"Synchronize", FC_HOST_DEVICE_SYNC},
                 {"Free", FC_HOST_FREE}};
    if (strstr(name, "Memcpy"))
        return strstr(name, "Async") ? FC_HOST_COPY : FC_HOST_BLOCKING_COPY;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(name, words[i].word))
            return words[i].kind;
    return FC_HOST_OTHER;
}

static void add_host_call(fc_profile *self, const fc_profiler_event *event, double start,
                          double end, fc_host_kind kind)
{
    if (kind == FC_HOST_OTHER && end - start < LEAST_WAIT_US)
        return;
    fc_host_call call = {start, end, identifier_of(event, FC_EVENT_CORRELATION),
                         thread_of(self, event), .kind = kind};
    g_array_append_val(self->host_calls, call);
}

static void add_sync(fc_profile *self, const fc_profiler_event *event)
{
    fc_sync_event sync = {
        identifier_of(event, FC_EVENT_CORRELATION), identifier_of(event, FC_EVENT_AWAITED_RECORD),
        stream_of(self, event, FC_EVENT_STREAM), stream_of(self, event, FC_EVENT_AWAITED_STREAM)};
    g_array_append_val(self->syncs, sync);
}

static void add_host_range(fc_profile *self, const fc_profiler_event *event, double start,
                           double end)
{
    const char *name = text_of(event, FC_EVENT_NAME);
    bool is_annotation = g_str_has_prefix(name, "nccl:"),
         is_step = g_str_has_prefix(name, "ProfilerStep#");
    if (is_annotation || g_str_equal(name, "record_param_comms"))
        add_record(self, event,
                   (fc_call_record){
                       start, end, thread_of(self, event),
                       keep_field(self, event, is_annotation ? FC_EVENT_NAME : FC_EVENT_COLLECTIVE),
                       .is_annotation = is_annotation});
    if (is_step) {
        fc_profiler_step step = {start, end, g_ascii_strtod(strchr(name, '#') + 1, NULL)};
        g_array_append_val(self->steps, step);
    }
    if (is_step || g_str_has_prefix(name, "Optimizer.step"))
        add_host_call(self, event, start, start, FC_HOST_DEADLINE);
    if (g_str_has_prefix(name, "gloo:") || g_str_has_prefix(name, "mpi:"))
        self->host_collective = keep_field(self, event, FC_EVENT_NAME);
    self->has_wrapper |= g_str_has_prefix(name, "DistributedDataParallel") ||
                         g_str_has_prefix(name, "FullyShardedDataParallel") ||
                         g_str_has_prefix(name, "FSDP::");
}

/* Traces from before PyTorch 1.12 have the second name of each category. */
static bool is_category(const char *category, const char *name, const char *older_name)
{
    return g_str_equal(category, name) || g_str_equal(category, older_name);
}

void fc_profile_add_event(fc_profile *self, const fc_profiler_event *event)
{
    static const double LATEST_US = 1e17, LONGEST_US = 1e12;
    if (!g_str_equal(text_of(event, FC_EVENT_PHASE), "X"))
        return;
    const char *category = text_of(event, FC_EVENT_CATEGORY);
    bool is_kernel = is_category(category, "kernel", "Kernel"),
         is_copy = is_category(category, "gpu_memcpy", "Memcpy") ||
                   is_category(category, "gpu_memset", "Memset");
    double start = g_ascii_strtod(text_of(event, FC_EVENT_TIME), NULL),
           duration = number_of(event, FC_EVENT_DURATION, LONGEST_US), end = start + duration;
    if (!has(event, FC_EVENT_TIME) || !(fabs(start) < LATEST_US) || duration < 0) {
        if (is_kernel)
            fc_fail(self->diagnostics, self->at, "the kernel %s has no valid 'ts' and 'dur'",
                    keep_field(self, event, FC_EVENT_NAME));
    } else if (is_kernel || is_copy) {
        add_operation(self, event, start, end, is_copy);
    } else if (is_category(category, "cuda_runtime", "Runtime") ||
               g_str_equal(category, "cuda_driver")) {
        add_host_call(self, event, start, end, host_kind_of(text_of(event, FC_EVENT_NAME)));
    } else if (g_str_equal(category, "cuda_sync")) {
        add_sync(self, event);
    } else if (is_category(category, "cpu_op", "Operator") ||
               g_str_equal(category, "user_annotation")) {
        add_host_range(self, event, start, end);
    }
    if (self->operations->len + self->host_calls->len + self->syncs->len + self->records->len >
        FC_MAX_TRACE_EVENTS)
        fc_fail(self->diagnostics, self->at,
                "it has more than the limit of 2^24 kernels, launches and waits; profile fewer "
                "steps");
}
