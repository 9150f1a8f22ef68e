/* The workload that shows how much of a transfer hides behind computation. In each pair, both ranks
 * compute for `lead`, post their send or receive, compute again, and wait. */
#include "models/runtime/sources/schedule.h"
#include "models/workload/collective/pair.h"
#include "models/workload/workload.h"

enum { SENDER, RECEIVER, BOTH };
enum { EARLY_REGISTRATION = 1, EARLY_HANDSHAKE = 2 };

typedef struct {
    uint64_t bytes;
    double compute_s, lead_s;
    int computes;
    int early; /* the choices are in such an order that their positions are the EARLY flags */
} overlap;

static const fc_key rows[] = {
    FC_KIND_KEY,
    {"size", FC_KEY_SIZE, FC_FIELD(overlap, bytes), .shape = FC_SWEEP, .default_text = "required",
     .meaning = "The size of the transfer"},
    {"compute", FC_KEY_TIME, FC_FIELD(overlap, compute_s), .shape = FC_SWEEP,
     .default_text = "required",
     .meaning = "The computation between posting the transfer and waiting for it. It takes a list, "
                "but no range"},
    {"computes", FC_KEY_CHOICE, "both", FC_FIELD(overlap, computes),
     .choices = "sender receiver both", .meaning = "Which rank of a pair does that computation"},
    {"lead", FC_KEY_TIME, "0", FC_FIELD(overlap, lead_s),
     .meaning = "The computation of both ranks before they post the transfer"},
    {"early", FC_KEY_CHOICE, "none", FC_FIELD(overlap, early),
     .choices = "none registration handshake both",
     .meaning = "What is done before `lead`: registering the buffers, posting the receive so that "
                "the handshake can start, or both"},
    {0}};
static const fc_key_table keys = {
    "overlap_workload", "a workload of kind overlap", rows,
    .summary = "How much of a transfer hides behind computation. In each pair, both ranks compute "
               "for `lead`, post a transfer of `size`, compute for `compute`, and wait."};

static void expand(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment G_GNUC_UNUSED, GPtrArray *points)
{
    g_autoptr(fc_value) sizes = fc_series_read(
        diagnostics, fc_read_required(diagnostics, workload, "size", "1MiB"), fc_parse_size);
    g_autoptr(fc_value) times = fc_series_read(
        diagnostics, fc_read_required(diagnostics, workload, "compute", "100us"), NULL);
    g_ptr_array_add(points, fc_value_ref(workload));
    fc_points_multiply(diagnostics, points, "size", sizes);
    fc_points_multiply(diagnostics, points, "compute", times);
}

static overlap read_overlap(fc_diagnostics *diagnostics, const fc_value *workload,
                            const fc_environment *environment)
{
    overlap self = {0};
    fc_keys_fill(diagnostics, workload, &keys, &self);
    if (environment->placement->ranks % 2)
        fc_fail(diagnostics, workload->at,
                "overlap runs on pairs; give an even number of ranks, not %d",
                environment->placement->ranks);
    return self;
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    overlap self = read_overlap(diagnostics, workload, environment);
    json_object_update_new(result, json_pack("{sIsfsf}", "bytes", (json_int_t)self.bytes,
                                             "compute_s", self.compute_s, "lead_s", self.lead_s));
}

static uint32_t add_task(fc_schedule *schedule, int rank, fc_task task, const char *label,
                         uint32_t after)
{
    return fc_schedule_add(schedule, (fc_scheduled_task){task, label, .rank = rank}, after);
}

static void add_rank(fc_schedule *schedule, const overlap *self, int rank)
{
    int pairs = schedule->ranks / 2, side = rank < pairs ? SENDER : RECEIVER;
    fc_task transfer = {
        .kind = FC_TASK_REGISTER, .peer = (rank + pairs) % schedule->ranks, .bytes = self->bytes};
    uint32_t start = self->early & EARLY_REGISTRATION
                         ? add_task(schedule, rank, transfer, "register", FC_NO_TASK)
                         : FC_NO_TASK;
    fc_task work = {.kind = FC_TASK_COMPUTE, .seconds = self->lead_s};
    uint32_t lead = add_task(schedule, rank, work, "lead", start);
    transfer.kind = side == SENDER ? FC_TASK_SEND : FC_TASK_RECV;
    transfer.flags = self->early & EARLY_REGISTRATION ? FC_TASK_REGISTERED : 0;
    add_task(schedule, rank, transfer, "post",
             side == RECEIVER && self->early & EARLY_HANDSHAKE ? start : lead);
    work.seconds = self->compute_s;
    if (self->computes == BOTH || self->computes == side)
        add_task(schedule, rank, work, "compute", lead);
}

static fc_source *open_source(fc_diagnostics *diagnostics, const fc_value *workload,
                              const fc_environment *environment)
{
    overlap self = read_overlap(diagnostics, workload, environment);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_schedule *schedule = fc_schedule_new("overlap");
    schedule->ranks = environment->placement->ranks;
    for (int rank = 0; rank < schedule->ranks; rank++)
        add_rank(schedule, &self, rank);
    return fc_schedule_source(schedule, &diagnostics->error);
}

/* The transfer alone, with nothing issued early. */
static fc_value *reference(const fc_value *workload, const json_t *described G_GNUC_UNUSED,
                           int index)
{
    if (index > 0)
        return NULL;
    fc_value *alone = fc_value_ref(workload);
    static const char *const dropped[] = {"compute", "lead", "early"};
    for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
        fc_value_set(&alone, dropped[i], NULL);
    return alone;
}

static void conclude(json_t *result, const double *references_s)
{
    if (!references_s)
        return;
    double transfer_s = references_s[0];
    double busy_s = fc_json_get_number(result, "compute_s") + fc_json_get_number(result, "lead_s");
    double exposed_s =
        fc_to_seconds(fc_to_ticks(MAX(fc_json_get_number(result, "time_s") - busy_s, 0)));
    json_object_update_new(
        result, json_pack("{sfsfsf}", "transfer_s", transfer_s, "exposed_s", exposed_s, "hidden",
                          transfer_s > 0 ? MAX(1 - exposed_s / transfer_s, 0) : 0));
}

static const fc_column columns[] = {
    {"bytes", "size", FC_SHOW_SIZE},
    FC_TIME_COLUMNS,
    {"compute_s", "compute", FC_SHOW_TIME},
    {"transfer_s", "transfer alone", FC_SHOW_TIME},
    {"exposed_s", "exposed", FC_SHOW_TIME},
    {"hidden", "hidden", FC_SHOW_SHARE},
    {0},
};

const fc_workload_kind fc_workload_overlap = {
    .name = "overlap",
    .summary = "post, compute, wait: how much of a transfer hides behind computation",
    .key_table = &keys,
    .imply = fc_imply_pair,
    .expand = expand,
    .describe = describe,
    .open = open_source,
    .reference = reference,
    .conclude = conclude,
    .table = {.columns = columns, .shown_keys = "size"},
};
