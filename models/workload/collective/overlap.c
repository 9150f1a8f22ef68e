/* The workload that shows how much of a transfer hides behind computation. In each pair, both ranks
 * compute for `lead`, post their send or receive, compute again, and wait. */
#include "base/names.h"
#include "models/runtime/graph/schedule.h"
#include "models/workload/collective/pair.h"
#include "models/workload/workload.h"

enum { SENDER, RECEIVER, BOTH };

typedef struct {
    uint64_t bytes;
    double compute_s, lead_s;
    int computes;
    bool registers_early, posts_early;
} plan;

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

static plan read_plan(fc_diagnostics *diagnostics, const fc_value *workload,
                      const fc_environment *environment)
{
    plan self = {.bytes = fc_read_size(diagnostics, workload, "size", 0),
                 .compute_s = fc_read_quantity(diagnostics, workload, "compute", fc_parse_time, 0),
                 .lead_s = fc_read_quantity(diagnostics, workload, "lead", fc_parse_time, 0),
                 .computes = fc_read_choice(diagnostics, workload, "computes",
                                            "sender receiver both", BOTH)};
    int early =
        fc_read_choice(diagnostics, workload, "early", "none registration handshake both", 0);
    self.registers_early = early & 1;
    self.posts_early = early & 2;
    if (environment->placement->ranks % 2)
        fc_fail(diagnostics, workload->at,
                "overlap runs on pairs; give an even number of ranks, not %d",
                environment->placement->ranks);
    return self;
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    plan self = read_plan(diagnostics, workload, environment);
    json_object_update_new(result, json_pack("{sIsfsf}", "bytes", (json_int_t)self.bytes,
                                             "compute_s", self.compute_s, "lead_s", self.lead_s));
}

static void add_rank(fc_schedule *schedule, const plan *self, int rank)
{
    int pairs = schedule->ranks / 2, side = rank < pairs ? SENDER : RECEIVER;
    fc_op transfer = {.kind = FC_OP_REGISTER,
                      .rank = rank,
                      .peer = (rank + pairs) % schedule->ranks,
                      .bytes = self->bytes};
    uint32_t start = self->registers_early
                         ? fc_schedule_add(schedule, transfer, "register", FC_NO_TASK)
                         : FC_NO_TASK;
    fc_op work = {.kind = FC_OP_COMPUTE, .rank = rank, .seconds = self->lead_s};
    uint32_t lead = fc_schedule_add(schedule, work, "lead", start);
    transfer.kind = side == SENDER ? FC_OP_SEND : FC_OP_RECV;
    transfer.flags = self->registers_early ? FC_OP_REGISTERED : 0;
    fc_schedule_add(schedule, transfer, "post",
                    side == RECEIVER && self->posts_early ? start : lead);
    work.seconds = self->compute_s;
    if (self->computes == BOTH || self->computes == side)
        fc_schedule_add(schedule, work, "compute", lead);
}

static fc_program *build(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment)
{
    plan self = read_plan(diagnostics, workload, environment);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_schedule *schedule = fc_schedule_new("overlap");
    schedule->ranks = environment->placement->ranks;
    for (int rank = 0; rank < schedule->ranks; rank++)
        add_rank(schedule, &self, rank);
    return fc_schedule_program(schedule, &diagnostics->error);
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
    .keys = "kind size compute computes lead early",
    .imply = fc_imply_pair,
    .expand = expand,
    .describe = describe,
    .build = build,
    .reference = reference,
    .conclude = conclude,
.table = {.columns = columns, .shown_keys = "size"},
};
