/* What scripts and traces have in common. */
#include "models/workload/application/application.h"

#include "models/workload/application/choice.h"
#include "models/workload/application/preview.h"

static const fc_key rows[] = {
    {"algorithm", FC_KEY_ANY, .default_text = "the library's choice",
     .schema = "{'type': ['string', 'integer', 'object'], 'additionalProperties': {'type': "
               "['string', 'integer']}}",
     .type_text = "a name, or a mapping",
     .meaning =
         "An algorithm's name or Lua file, which is used for every collective that has such an "
         "algorithm; or a mapping from collectives to algorithms, as in `{allreduce: ring}`"},
    {"compute_scale", FC_KEY_NUMBER, "1", .meaning = "A factor on the time of all computation"},
    {0}};
const fc_key_table fc_application_keys = {"application", "an application", rows,
                                          .summary = "What scripts and traces share."};

const fc_column fc_application_columns[] = {
    FC_TIME_COLUMNS,
    {"compute_s", "compute", FC_SHOW_TIME},
    {"mpi_time_s", "inside MPI", FC_SHOW_TIME},
    {0},
};

typedef struct {
    double compute_s;
    fc_ticks end;
    bool has_ended; /* the inner source has no more tasks, though some may be unfinished */
} rank_times;

typedef struct {
    fc_source source;
    fc_source *inner; /* the script's or the trace's */
    fc_diagnostics *diagnostics;
    const fc_platform *platform;
    const fc_location *locations;
    fc_choice choice;
    fc_value *linear; /* the name "linear", for choose_algorithm */
    double compute_scale;
    rank_times *ranks;
    double messages, bytes; /* of point-to-point sends, without those of collectives */
    bool is_extrapolated;
} application;

static bool is_kernel(const fc_algorithm *algorithm)
{
    return algorithm->nccl;
}

static bool may_have_switches(const fc_algorithm *algorithm)
{
    return algorithm->in_network || algorithm->in_nvswitch || algorithm->by_node;
}

static void prepare(fc_source *source, fc_calls *calls)
{
    const fc_choice *choice = &((application *)source)->choice;
    fc_calls_expect_any(calls, fc_choice_may_be(choice, is_kernel),
                        fc_choice_may_be(choice, may_have_switches));
}

static fc_work estimate(fc_source *source, fc_shortcuts allowed)
{
    const application *self = (const application *)source;
    fc_work work =
        fc_preview_work(self->inner, &self->choice, self->platform, self->locations, allowed);
    work.state_bytes = fc_source_ranks(source) * self->inner->rank_bytes;
    return work;
}

static void count_message(application *self, int rank, const fc_task *task)
{
    int peer =
        fc_communicator_rank(fc_source_communicator(&self->source, task->communicator), task->peer);
    bool is_internal = fc_distance_between(self->platform, self->locations[rank].node,
                                           self->locations[peer].node) != FC_ACROSS_NETWORK;
    self->messages++;
    self->bytes += (double)task->bytes;
    fc_primitives_check_message(self->diagnostics, &self->platform->primitives, is_internal,
                                task->bytes, &self->is_extrapolated);
}

/* Libraries send the blocks of an uneven gather or scatter one by one. */
static void choose_algorithm(application *self, const fc_task *task, fc_task_details *details)
{
    self->choice.is_called[task->collective] = true;
    if (task->flags & FC_TASK_UNEVEN && fc_collectives[task->collective].rooted &&
        !self->platform->primitives.are_used)
        details->algorithm = self->linear;
    else if (!details->algorithm)
        details->algorithm = self->choice.named[task->collective];
}

/* When the inner source has no more tasks, the rank first waits for all that it has started. */
static void next(fc_source *source, int rank, fc_ticks now, fc_task *task, fc_task_details *details)
{
    application *self = (application *)source;
    rank_times *own = &self->ranks[rank];
    if (own->has_ended) {
        own->end = now;
        *task = (fc_task){.kind = FC_TASK_END};
        return;
    }
    self->inner->next(self->inner, rank, now, task, details);
    if (task->kind == FC_TASK_END) {
        own->has_ended = true;
        *task = (fc_task){.kind = FC_TASK_WAIT_UNTIL, .bytes = 0};
    } else if (task->kind == FC_TASK_COMPUTE) {
        task->seconds *= self->compute_scale;
        task->kind = task->seconds > 0 ? FC_TASK_COMPUTE : FC_TASK_NOTHING;
        task->flags |= FC_TASK_BLOCKING;
        own->compute_s += MAX(task->seconds, 0);
    } else if (task->kind == FC_TASK_SEND) {
        count_message(self, rank, task);
    } else if (task->kind == FC_TASK_CALL) {
        choose_algorithm(self, task, details);
    }
}

static char *locate(const fc_source *source, int rank, uint32_t place)
{
    const fc_source *inner = ((const application *)source)->inner;
    return inner->locate(inner, rank, place);
}

static double progress(const fc_source *source, double of_calls)
{
    const fc_source *inner = ((const application *)source)->inner;
    return inner->progress(inner, of_calls);
}

/* All of a rank's time that is not its own computation counts as inside MPI. */
static void report(const fc_source *source, json_t *result)
{
    const application *self = (const application *)source;
    const GArray *slow_ranks = self->platform->slow_ranks;
    int ranks = fc_source_ranks(source);
    fc_choice_warn_if_unused(self->diagnostics, &self->choice);
    for (guint i = 0; i < slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(slow_ranks, fc_slow_rank, i);
        if (slow.rank < ranks)
            self->ranks[slow.rank].compute_s =
                self->ranks[slow.rank].compute_s * slow.slowdown + slow.delay_s;
    }
    json_t *inside = json_array();
    double compute_s = 0, inside_s = 0;
    for (const rank_times *own = self->ranks; own < self->ranks + ranks; own++) {
        double own_s = fc_to_seconds(MAX(own->end - fc_to_ticks(own->compute_s), 0));
        json_array_append_new(inside, json_real(own_s));
        compute_s += (fc_to_seconds(own->end) - own_s) / ranks;
        inside_s += own_s / ranks;
    }
    json_object_update_new(result, json_pack("{sfsfsososo}", "compute_s", compute_s, "mpi_time_s",
                                             inside_s, "rank_mpi_time_s", inside, "p2p_messages",
                                             fc_json_count(self->messages), "p2p_bytes",
                                             fc_json_count(self->bytes)));
    if (self->inner->report)
        self->inner->report(self->inner, result);
    if (self->is_extrapolated)
        json_object_set_new(result, "extrapolated", json_true());
}

static void free_application(fc_source *source)
{
    application *self = (application *)source;
    fc_source_free(self->inner);
    fc_choice_clear(&self->choice);
    fc_value_unref(self->linear);
    g_free(self->ranks);
    g_free(self);
}

static double read_compute_scale(fc_diagnostics *diagnostics, const fc_value *workload)
{
    return fc_read_quantity(diagnostics, workload, "compute_scale", fc_parse_number, 1);
}

void fc_application_check(fc_diagnostics *diagnostics, const fc_value *workload)
{
    read_compute_scale(diagnostics, workload);
    fc_choice_check(diagnostics, workload);
}

fc_source *fc_application_source(fc_diagnostics *diagnostics, const fc_value *workload,
                                 const fc_environment *environment, fc_source *inner)
{
    if (!inner)
        return NULL;
    application *self = g_new(application, 1);
    *self = (application){.source = {.communicators = inner->communicators,
                                     .cpus = 1,
                                     .any_source = inner->any_source,
                                     .sizes_may_differ = inner->sizes_may_differ,
                                     .is_dynamic = true,
                                     .prepare = prepare,
                                     .estimate = estimate,
                                     .next = next,
                                     .locate = locate,
                                     .progress = progress,
                                     .report = report,
                                     .free = free_application},
                          .inner = inner,
                          .diagnostics = diagnostics,
                          .platform = environment->platform,
                          .locations = environment->placement->locations,
                          .choice = fc_choice_read(diagnostics, workload, environment->platform),
                          .linear = fc_value_scalar("linear", FC_NOWHERE),
                          .compute_scale = read_compute_scale(diagnostics, workload),
                          .ranks = g_new0(rank_times, fc_source_ranks(inner))};
    return &self->source;
}
