/* Finds what each of NCCL's kernels did. A kernel's name does not tell: in older traces even an
 * allreduce is called SendRecv. Newer kernels carry their collective, size and group. For the
 * others, those come from the host's records around the kernel's launch. */
#include <string.h>

#include "base/limits.h"
#include "base/names.h"
#include "models/workload/replay/gpu/pytorch/profile.h"

/* Beside the collectives: */
enum { SEND = FC_COLLECTIVE_COUNT, RECEIVE, UNKNOWN };

/* NCCL's buffer. A send that does not fit into it cannot end before its receive has begun. */
static const uint64_t BUFFER_BYTES = 4 << 20;

typedef struct {
    fc_profile *profile;
    fc_gpu_trace *trace;
    fc_rank_graph *graph;
    GPtrArray *ranges;               /* the host's records, by thread and start */
    bool has_sized;                  /* some kernel can be simulated */
    const fc_gpu_operation *unsized; /* the first that cannot, for want of a size */
} finder;

/* Knows "nccl:_all_gather_base" as well as "allgather_into_tensor_coalesced". */
static int operation_named(const char *name)
{
    static const struct {
        const char *word;
        int operation;
    } words[] = {{"barrier", FC_BARRIER},
                 {"reducescatter", FC_REDUCE_SCATTER},
                 {"allreduce", FC_ALLREDUCE},
                 {"allgather", FC_ALLGATHER},
                 {"alltoall", FC_ALLTOALL},
                 {"broadcast", FC_BCAST},
                 {"gather", FC_GATHER},
                 {"scatter", FC_SCATTER},
                 {"reduce", FC_REDUCE},
                 {"sendrecv", UNKNOWN},
                 {"send", SEND},
                 {"recv", RECEIVE}};
    g_autofree char *letters = g_ascii_strdown(name, -1);
    char *end = letters;
    for (const char *at = letters; *at; at++)
        if (*at != '_')
            *end++ = *at;
    *end = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(letters, words[i].word))
            return words[i].operation;
    return UNKNOWN;
}

/* Annotations have the names of C++, and records those of PyTorch. 0 for an unknown one. */
static int element_bytes(const char *datatype)
{
    static const char *const names[] = {
        "Byte Char Bool byte char bool signed_char unsigned_char QInt8 QUInt8",
        "Half BFloat16 Short UInt16 short short_int short_unsigned_int unsigned_short",
        "Float Int UInt32 ComplexHalf unsigned_int complex<c10::Half>",
        "Double Long UInt64 ComplexFloat long_int long_long long_unsigned_int complex<float>",
        "ComplexDouble complex<double>"};
    const char *name = datatype + (g_str_has_prefix(datatype, "c10::") ? strlen("c10::") : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (fc_name_index(name, names[i]) >= 0)
            return 1 << i;
    return g_str_has_prefix(name, "Float8") || g_str_has_prefix(name, "Float4");
}

static int compare_ranges(const void *left, const void *right)
{
    const fc_call_record *a = *(void *const *)left, *b = *(void *const *)right;
    return a->thread != b->thread ? a->thread - b->thread : fc_order_of(a->start, b->start);
}

/* The index of the thread's last record that began by that time, or of an earlier thread's. */
static int last_range(const finder *self, int thread, double time)
{
    int low = 0, high = (int)self->ranges->len;
    const fc_call_record wanted = {.start = time, .thread = thread}, *pointer = &wanted;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (compare_ranges(&self->ranges->pdata[middle], &pointer) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}

/* The innermost annotation, or the innermost `record_param_comms`, around a time. */
static fc_call_record *range_around(const finder *self, int thread, double time, bool is_annotation)
{
    enum { MOST_NESTED = 8 };
    int last = last_range(self, thread, time);
    for (int i = last; i >= 0 && i > last - MOST_NESTED; i--) {
        fc_call_record *range = self->ranges->pdata[i];
        if (range->thread == thread && range->end >= time && range->is_annotation == is_annotation)
            return range;
    }
    return NULL;
}

static bool is_complete(const fc_call_record *record)
{
    return record && operation_named(record->name) != UNKNOWN &&
           (operation_named(record->name) == FC_BARRIER || record->elements_in >= 0);
}

/* The whole buffer. PyTorch counts the input of an allgather or a gather as one rank's block. */
static uint64_t bytes_of(const finder *self, const fc_call_record *record, int operation, int ranks)
{
    int each = element_bytes(record->datatype);
    double elements = operation == FC_ALLGATHER || operation == FC_GATHER
                          ? record->elements_in * ranks
                      : operation == FC_SCATTER && record->elements_out > 0
                          ? record->elements_out * ranks
                          : MAX(record->elements_in, record->elements_out);
    if (each == 0)
        fc_fail(self->profile->diagnostics, self->profile->at,
                "%s has the datatype '%s', whose size is not known", record->name,
                record->datatype);
    if (!(elements * each <= (double)FC_MAX_MESSAGE_BYTES))
        fc_fail(self->profile->diagnostics, self->profile->at,
                "%s is above the limit of 2^50 bytes", record->name);
    return fc_is_ok(self->profile->diagnostics) ? (uint64_t)(elements * each) : 0;
}

static void keep(const finder *self, fc_gpu_operation *kernel, fc_kept_cause cause)
{
    g_array_set_size(self->profile->parts, kernel->first_part);
    kernel->kind = FC_GPU_KEPT;
    kernel->parts = 0;
    fc_gpu_trace_note_kept(self->trace, cause, kernel->name);
}

/* The "Rank" of a send or a receive is its peer's position in the group. */
static int peer_of(const finder *self, const fc_call_record *record, int stream)
{
    if (record->peer >= 0 || record->peer_position < 0)
        return record->peer;
    int group = fc_profile_group_of(self->profile, self->trace, self->graph, record, stream);
    const GArray *members = group < 0 ? NULL : fc_graph_group_at(self->graph, group)->members;
    return members && record->peer_position < (int)members->len
               ? fc_rank_at(members, record->peer_position)
               : FC_NONE;
}

static void add_message(const finder *self, fc_gpu_operation *kernel, const fc_call_record *record)
{
    int peer = peer_of(self, record, kernel->stream), operation = operation_named(record->name);
    if (peer == self->graph->rank || !fc_gpu_trace_has_file(self->trace, peer)) {
        keep(self, kernel, FC_KEPT_NO_PEER);
        return;
    }
    uint64_t bytes = bytes_of(self, record, operation, 1);
    fc_nccl_part part = {.message = {.peer = peer,
                                     .tag = g_str_hash(record->group_name),
                                     .bytes = bytes,
                                     .is_send = operation == SEND,
                                     .is_synchronous = bytes > BUFFER_BYTES}};
    g_array_append_val(self->profile->parts, part);
    kernel->parts++;
}

/* PyTorch's barrier is an allreduce of one number. A group of one rank only copies its data. */
static void add_call(const finder *self, fc_gpu_operation *kernel, const fc_call_record *record)
{
    int operation = operation_named(record->name),
        group =
            fc_profile_group_of(self->profile, self->trace, self->graph, record, kernel->stream);
    int ranks = group < 0 ? 1 : (int)fc_graph_group_at(self->graph, group)->members->len;
    if (ranks == 1) {
        kernel->kind = FC_GPU_COPY;
        return;
    }
    bool is_barrier = operation == FC_BARRIER;
    fc_nccl_part part = {
        true,
        .call = {.collective = is_barrier ? FC_ALLREDUCE : operation,
                 .bytes = is_barrier ? sizeof(float) : bytes_of(self, record, operation, ranks),
                 .group = group,
                 .dimensions = record->dimensions}};
    g_array_append_val(self->profile->parts, part);
    kernel->parts++;
}

static void add_part(const finder *self, fc_gpu_operation *kernel, const fc_call_record *record)
{
    if (kernel->kind == FC_GPU_NCCL)
        (operation_named(record->name) >= SEND ? add_message : add_call)(self, kernel, record);
}

/* batch_isend_irecv records each send and receive, and launches one kernel after the last. */
static bool add_batch(const finder *self, fc_gpu_operation *kernel)
{
    int last = last_range(self, kernel->thread, kernel->launch), first = last + 1;
    for (; first > 0; first--) {
        const fc_call_record *range = self->ranges->pdata[first - 1];
        if (range->thread != kernel->thread || (range->has_kernel && range->end < kernel->launch))
            break;
    }
    bool has_any = false;
    for (int i = first; i <= last; i++) {
        fc_call_record *range = self->ranges->pdata[i];
        if (!range->is_annotation && is_complete(range) && operation_named(range->name) >= SEND) {
            add_part(self, kernel, range);
            has_any = true;
        }
        range->has_kernel = true;
    }
    return has_any;
}

/* An annotation has the size of an older trace's call, and the record around it that of its group.
 */
static bool describe(const fc_call_record *own, const fc_call_record *record,
                     const fc_call_record *annotation, fc_call_record *out)
{
    const fc_call_record *best = is_complete(own) ? own : is_complete(record) ? record : annotation;
    if (!is_complete(best))
        return false;
    *out = *best;
    if (annotation)
        out->dimensions = annotation->dimensions;
    if (record && out->group_size < 0)
        out->group_size = record->group_size;
    if (record && out->peer_position < 0)
        out->peer_position = record->peer_position;
    return true;
}

static void refuse_unsized(const fc_profile *profile, const fc_gpu_operation *kernel)
{
    if (kernel->is_in_graph_launch)
        fc_fail(profile->diagnostics, profile->at,
                "%s ran in a CUDA graph, for which the profiler records no sizes; profile with "
                "record_shapes=True and without CUDA graphs",
                kernel->name);
    fc_fail(profile->diagnostics, profile->at,
            "this trace does not give the size of %s; profile with record_shapes=True, and with "
            "ProfilerActivity.CPU among the activities",
            kernel->name);
}

/* NCCL may divide one call among several kernels. The first then stands for them all. */
static void identify(finder *self, fc_gpu_operation *kernel)
{
    GArray *records = self->profile->records;
    bool has_launch = kernel->thread != FC_NONE && !kernel->is_in_graph_launch;
    fc_call_record *record = has_launch ? range_around(self, kernel->thread, kernel->launch, false)
                                        : NULL,
                   *annotation =
                       has_launch ? range_around(self, kernel->thread, kernel->launch, true) : NULL,
                   *inner = annotation ? annotation : record, found;
    const fc_call_record *own =
        kernel->record == FC_NONE ? NULL : &g_array_index(records, fc_call_record, kernel->record);
    kernel->first_part = (int)self->profile->parts->len;
    if (inner && inner->has_kernel && is_complete(inner))
        return;
    if (describe(own, record, annotation, &found)) {
        add_part(self, kernel, &found);
    } else if (annotation && operation_named(annotation->name) < SEND) {
        refuse_unsized(self->profile, kernel);
    } else if (!has_launch || !add_batch(self, kernel)) {
        self->unsized = self->unsized ? self->unsized : kernel;
        keep(self, kernel, FC_KEPT_NO_SIZE);
    }
    self->has_sized |= kernel->parts > 0;
    if (record)
        record->has_kernel = true;
    if (annotation)
        annotation->has_kernel = true;
}

static void mark_calls_in_collectives(const finder *self)
{
    for (guint i = 0; i < self->profile->host_calls->len; i++) {
        fc_host_call *call = fc_host_call_at(self->profile, i);
        for (int is_annotation = 0; call->kind == FC_HOST_STREAM_WAIT && is_annotation < 2;
             is_annotation++) {
            const fc_call_record *range =
                range_around(self, call->thread, call->start, is_annotation);
            call->is_in_collective |= range && range->has_kernel;
        }
    }
}

void fc_profile_find_collectives(fc_profile *profile, fc_gpu_trace *trace, fc_rank_graph *graph)
{
    g_autoptr(GPtrArray) ranges = g_ptr_array_new();
    for (guint i = 0; i < profile->records->len; i++)
        if (g_array_index(profile->records, fc_call_record, i).thread != FC_NONE)
            g_ptr_array_add(ranges, &g_array_index(profile->records, fc_call_record, i));
    g_ptr_array_sort(ranges, compare_ranges);
    finder self = {profile, trace, graph, ranges, false, NULL};
    for (int i = 0; i < (int)profile->operations->len && fc_is_ok(profile->diagnostics); i++) {
        fc_gpu_operation *operation = fc_operation_at(profile, i);
        if (operation->kind == FC_GPU_KEPT)
            fc_gpu_trace_note_kept(trace, FC_KEPT_FOREIGN, operation->name);
        if (operation->kind == FC_GPU_NCCL && !operation->is_earlier)
            identify(&self, operation);
    }
    if (profile->host_collective)
        fc_gpu_trace_note_kept(trace, FC_KEPT_FOREIGN, profile->host_collective);
    if (self.unsized && !self.has_sized)
        refuse_unsized(profile, self.unsized);
    mark_calls_in_collectives(&self);
}
