/* Turns what an observer has seen into a result's "explanation". */
#include <gsl/gsl_statistics_double.h>

#include "sim/engine/observe/loads.h"
#include "sim/engine/observe/observing.h"

static void mark_timed(const fc_observer *self)
{
    const fc_program *program = self->run.program;
    memset(self->is_timed, true, program->ranks * sizeof(bool));
    if (program->mark_timed)
        program->mark_timed(program, self->is_timed);
}

/* The causes, in ticks, of the trail that ends last. Under LogGP a CPU may still be busy after its
 * rank's last operation, so the CPUs' trails count too. */
static fc_causes longest_path(const fc_observer *self)
{
    const fc_program *program = self->run.program;
    fc_trail last = {0};
    mark_timed(self);
    for (int rank = 0; rank < program->ranks; rank++) {
        if (!self->is_timed[rank])
            continue;
        last = self->ranks[rank].end.end > last.end ? self->ranks[rank].end : last;
        for (int cpu = 0; cpu < program->cpus; cpu++) {
            const fc_trail *own = fc_cpu_trail(self, rank, cpu);
            if (own->end > last.end && own->end == self->run.rank_end[rank])
                last = *own;
        }
    }
    for (int i = 0; i < FC_CAUSE_COUNT; i++)
        last.spent.of[i] += self->skipped.of[i];
    last.spent.of[FC_CAUSE_UNTIMED] = 0;
    return last.spent;
}

fc_causes fc_observer_causes(const fc_observer *self)
{
    fc_causes path = longest_path(self);
    for (int i = 0; i < FC_CAUSE_COUNT; i++)
        path.of[i] = fc_to_seconds(path.of[i]);
    return path;
}

static fc_ticks median_computation(const fc_observer *self)
{
    g_autofree double *all = g_new(double, self->run.program->ranks);
    size_t count = 0;
    for (int rank = 0; rank < self->run.program->ranks; rank++)
        if (self->is_timed[rank])
            all[count++] = self->ranks[rank].computed;
    return count ? gsl_stats_select(all, 1, count, count / 2) : 0;
}

static fc_ticks lateness(const fc_observer *self, int rank, fc_ticks usual)
{
    const fc_rank_notes *own = &self->ranks[rank];
    return self->is_timed[rank] ? own->lost + MAX(own->computed - usual, 0) : 0;
}

/* Describes the latest rank if it accounts for at least half of the waiting; otherwise NULL. */
static json_t *find_late_rank(const fc_observer *self, fc_ticks usual, fc_ticks waiting,
                              double unit_s)
{
    static const double ALIKE = 0.9;
    const fc_fabric *fabric = self->run.fabric;
    int latest = 0, alike = 0;
    for (int rank = 1; rank < self->run.program->ranks; rank++)
        latest = lateness(self, rank, usual) > lateness(self, latest, usual) ? rank : latest;
    fc_ticks most = lateness(self, latest, usual);
    if (waiting <= 0 || most < waiting / 2)
        return NULL;
    for (int rank = 0; rank < self->run.program->ranks; rank++)
        alike += rank != latest && lateness(self, rank, usual) >= ALIKE * most;
    g_autofree char *node =
        fc_topology_node_name(fabric->platform->topology, fabric->locations[latest].node);
    return json_pack("{sisosfsi}", "rank", latest, "node", fc_json_text(node), "late_s",
                     most * unit_s, "others_as_late", alike);
}

static json_t *describe_causes(const fc_causes *path, double unit_s)
{
    static const char *const keys[] = {
        [FC_CAUSE_COMPUTE] = "compute",       [FC_CAUSE_OVERHEAD] = "overhead",
        [FC_CAUSE_LATENCY] = "latency",       [FC_CAUSE_SERIALISATION] = "serialisation",
        [FC_CAUSE_CONGESTION] = "congestion", [FC_CAUSE_WAITING] = "waiting",
        [FC_CAUSE_INPUT] = "input",           [FC_CAUSE_GPU_ACCESS] = "gpu_access"};
    json_t *breakdown = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i] && (i <= FC_CAUSE_WAITING || path->of[i] > 0))
            json_object_set_new(breakdown, keys[i], json_real(path->of[i] * unit_s));
    return breakdown;
}

/* The computation of the busiest rank. A program that computes on several CPUs at once, as on a
 * GPU's streams, reports that itself. */
static double least_compute_s(const fc_observer *self, const json_t *result, double unit_s)
{
    if (json_object_get(result, "busiest_compute_s"))
        return fc_json_get_number(result, "busiest_compute_s");
    fc_ticks longest_work = 0;
    for (int rank = 0; rank < self->run.program->ranks; rank++)
        if (self->is_timed[rank])
            longest_work = MAX(longest_work, self->ranks[rank].on_first_cpu);
    return longest_work * unit_s;
}

/* Computation on the critical path beyond the median rank's is reported as waiting, since the
 * typical rank waits for it. The causes are scaled to the result's time, which may be one step of
 * several. */
void fc_observer_report(const fc_observer *self, double network_bytes, json_t *result)
{
    static const double ROUNDING = 1e-9;
    const fc_program *program = self->run.program;
    fc_causes path = longest_path(self);
    fc_ticks total = fc_causes_total(&path), usual = median_computation(self);
    fc_ticks excess = path.of[FC_CAUSE_COMPUTE] - usual;
    excess = excess > ROUNDING * total ? excess : 0;
    path.of[FC_CAUSE_WAITING] += excess;
    path.of[FC_CAUSE_COMPUTE] += path.of[FC_CAUSE_REDUCTION] - excess;
    double unit_s = total > 0 ? fc_json_get_number(result, "time_s") / total : 0;
    json_t *explanation =
        json_pack("{sosfso*}", "breakdown", describe_causes(&path, unit_s), "least_compute_s",
                  least_compute_s(self, result, unit_s), "late_rank",
                  find_late_rank(self, usual, path.of[FC_CAUSE_WAITING], unit_s));
    fc_ticks run = MAX(total, *self->run.now + program->skipped.time);
    double share =
        network_bytes > 0 ? fc_json_get_number(result, "network_bytes") / network_bytes : 1;
    fc_loads_report(&(fc_loads){self->run.fabric, self->link_bytes, fc_to_seconds(run), share},
                    self->run.watches & FC_WATCH_MAP, explanation);
    if (self->run.trees)
        json_object_set_new(explanation, "congestion_trees",
                            fc_trees_describe(self->run.trees, self->run.fabric, *self->run.now));
    json_object_set_new(result, "explanation", explanation);
    if (self->timeline)
        json_object_set_new(result, "timeline",
                            fc_timeline_events(self->timeline, self->link_bytes));
}
