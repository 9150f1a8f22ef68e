/* Sets up the replay of a PyTorch or Chakra trace. */
#include "models/workload/replay/gpu/program.h"

#include <string.h>

#include "models/workload/replay/gpu/run.h"
#include "models/workload/replay/gpu/scaling.h"

static const fc_key rows[] = {
    {"host_scale", FC_KEY_NUMBER, "1",
     .meaning = "In a PyTorch or Chakra trace, a factor on the time of the host, such as that "
                "between two launches. `compute_scale` is then for the GPU alone"},
    {"data_parallel_group", FC_KEY_TEXT,
     .default_text = "[found from the trace](gpu-traces.md#scaling)", .choices = "world none",
     .meaning = "The group that grows when a PyTorch or Chakra trace runs on another number of "
                "ranks: its name or description, several with commas, `world`, or `none` for "
                "independent copies of the job"},
    {0}};
const fc_key_table fc_gpu_trace_keys = {.rows = rows};

static double read_scale(fc_diagnostics *diagnostics, const fc_value *workload, const char *key)
{
    static const double MOST_SCALE = 1e6;
    double scale = fc_read_quantity(diagnostics, workload, key, fc_parse_number, 1);
    if (scale > MOST_SCALE)
        fc_fail(diagnostics, fc_value_get(workload, key)->at, "%s is above the limit of a million",
                key);
    return scale;
}

void fc_gpu_trace_check(fc_diagnostics *diagnostics, const fc_value *workload)
{
    read_scale(diagnostics, workload, "compute_scale");
    read_scale(diagnostics, workload, "host_scale");
    fc_read_scalar(diagnostics, workload, "data_parallel_group");
}

/* Only letters and digits, in lower case. The caller frees it. */
static char *squeeze(const char *name)
{
    GString *text = g_string_new(NULL);
    for (; *name; name++)
        if (g_ascii_isalnum(*name))
            g_string_append_c(text, g_ascii_tolower(*name));
    return g_string_free(text, FALSE);
}

static void warn_of_other_device(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                                 const fc_device *device)
{
    if (!trace->device || !device->is_gpu || !device->name)
        return;
    g_autofree char *recorded = squeeze(trace->device), *own = squeeze(device->name);
    if (!strstr(recorded, own))
        fc_warn(diagnostics, trace->at,
                "computation keeps the time that it took on %s, although the platform has %s; set "
                "compute_scale to the ratio of their times",
                trace->device, device->name);
}

/* A trace is read once for all the attempts at a run. */
static void read_recording(fc_gpu_run *self, const fc_value *workload, const char *path,
                           const fc_environment *environment)
{
    fc_attempt *attempt = environment->attempt;
    fc_trace_options options = {read_scale(self->diagnostics, workload, "compute_scale"),
                                read_scale(self->diagnostics, workload, "host_scale"),
                                &self->platform->node.device, environment->placement->ranks};
    g_autofree char *name = g_strdup_printf("%a %a %d %s", options.compute_scale,
                                            options.host_scale, options.ranks, path);
    if (attempt && g_strcmp0(attempt->input_name, name) == 0) {
        self->recording = attempt->input;
        return;
    }
    self->recording = self->own_recording = fc_gpu_recording_read(self->diagnostics, path, options);
    if (self->recording && !fc_value_get(workload, "compute_scale"))
        warn_of_other_device(self->diagnostics, self->recording->trace, options.device);
    if (self->recording && attempt && !attempt->input) {
        attempt->input_name = g_steal_pointer(&name);
        attempt->input = g_steal_pointer(&self->own_recording);
        attempt->free_input = fc_gpu_recording_free;
    }
}

static void bind(fc_program *program, const fc_simulator *simulator)
{
    fc_gpu_run *self = (fc_gpu_run *)program;
    self->condenser = fc_condenser_new(self->calls, simulator, self->condenser_client);
}

static double audit(fc_program *program)
{
    const fc_gpu_run *self = (fc_gpu_run *)program;
    if (self->condenser)
        fc_condenser_finish(self->condenser);
    fc_ticks end = 0, latest = 0;
    for (int rank = 0; rank < program->ranks; rank++) {
        end = MAX(end, self->ranks[rank].end);
        latest = MAX(latest, self->ranks[rank].latest_end);
    }
    return latest > end ? (latest - end) / end : 0;
}

static double progress(const fc_program *program)
{
    const fc_gpu_run *self = (const fc_gpu_run *)program;
    return (double)self->ranks[0].finished / self->job->graphs[0]->nodes->len;
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const fc_gpu_run *self = (const fc_gpu_run *)program;
    return g_strdup_printf("a %s of %s", fc_is_of_call(op) ? "collective" : "message",
                           op->rank < program->ranks ? self->job->graphs[op->rank]->at.source
                                                     : "a switch");
}

static void free_run(fc_program *program)
{
    fc_gpu_run *self = (fc_gpu_run *)program;
    g_clear_pointer(&self->condenser, fc_condenser_free);
    g_clear_pointer(&self->calls, fc_calls_free);
    for (int rank = 0; self->ranks && rank < program->ranks; rank++) {
        g_free(self->ranks[rank].followed);
        g_free(self->ranks[rank].latest);
        g_free(self->ranks[rank].entered);
    }
    for (guint i = 0; self->groups && i < self->job->groups->len; i++) {
        fc_communicator_free(self->groups[i].communicator);
        g_free(self->groups[i].calls);
    }
    g_clear_pointer(&self->scaled_job, fc_gpu_job_free);
    g_clear_pointer(&self->own_recording, fc_gpu_recording_free);
    fc_choice_clear(&self->choice);
    g_hash_table_unref(self->sites);
    g_array_unref(self->ended);
    g_free(self->groups);
    g_free(self->ranks);
    g_free(self);
}

/* The executor slows down a slow rank's work, but not its pauses, which here are its host's time.
 */
static void add_ranks(fc_gpu_run *self, bool condenses)
{
    self->ranks = g_new0(fc_replayed_rank, self->job->ranks);
    for (int rank = 0; rank < self->job->ranks; rank++) {
        const fc_rank_graph *graph = self->job->graphs[rank];
        self->ranks[rank] =
            (fc_replayed_rank){.followed = g_new0(uint32_t, graph->nodes->len),
                               .latest = condenses ? g_new0(fc_ticks, graph->nodes->len) : NULL,
                               .entered = g_new0(fc_ticks, graph->groups->len),
                               .slowdown = 1};
        self->message_cpu = (uint8_t)MAX(self->message_cpu, graph->queues);
    }
    for (guint i = 0; i < self->platform->slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(self->platform->slow_ranks, fc_slow_rank, i);
        if (slow.rank < self->job->ranks)
            self->ranks[slow.rank].slowdown *= slow.slowdown;
    }
}

static void prepare(fc_gpu_run *self, const fc_value *workload, const fc_environment *environment)
{
    self->calls = fc_calls_new(self->diagnostics,
                               (fc_calls_client){.program = &self->program,
                                                 .platform = self->platform,
                                                 .locations = environment->placement->locations,
                                                 .seed = environment->seed,
                                                 .left = fc_gpu_run_left_call});
    self->groups = g_new0(fc_replayed_group, self->job->groups->len);
    self->choice = fc_choice_read(self->diagnostics, workload, self->platform);
    bool condenses = fc_gpu_run_prepare_calls(self, environment);
    fc_choice_warn_if_unused(self->diagnostics, &self->choice);
    add_ranks(self, condenses);
    fc_calls_seal(self->calls, self->message_cpu + 1);
    self->program.bind = condenses ? bind : NULL;
    self->program.audit = condenses ? audit : NULL;
}

fc_program *fc_gpu_trace_program(fc_diagnostics *diagnostics, const fc_value *workload,
                                 const char *path, const fc_environment *environment)
{
    fc_gpu_run *self = g_new(fc_gpu_run, 1);
    *self = (fc_gpu_run){.program = {.ranks = environment->placement->ranks,
                                     .nics = 1,
                                     .needs_ordered_completions = true,
                                     .start = fc_gpu_run_start,
                                     .finished = fc_gpu_run_finished,
                                     .estimate = fc_gpu_run_estimate,
                                     .locate = locate,
                                     .progress = progress,
                                     .report = fc_gpu_run_report,
                                     .apportion = fc_gpu_run_apportion,
                                     .free = free_run},
                         .diagnostics = diagnostics,
                         .platform = environment->platform,
                         .sites = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .ended = g_array_new(FALSE, FALSE, sizeof(fc_rank_node)),
                         .condenser_client = {.attempt = environment->attempt,
                                              .tolerance = environment->tolerance,
                                              .clock_of = fc_gpu_run_clock_of,
                                              .sent = fc_gpu_run_sent}};
    g_autoptr(fc_program) program = &self->program;
    read_recording(self, workload, path, environment);
    if (!self->recording)
        return NULL;
    self->job = self->recording->job;
    if (program->ranks != self->job->ranks)
        self->job = self->scaled_job = fc_gpu_job_scaled(
            diagnostics, self->recording->trace, self->job,
            fc_read_scalar(diagnostics, workload, "data_parallel_group"), program->ranks);
    if (self->job)
        prepare(self, workload, environment);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&program) : NULL;
}
