/* One simulation: a scenario without lists, on a platform. */
#include "sim/job.h"

#include "base/limits.h"
#include "base/names.h"
#include "sim/deadlock.h"

fc_job_options fc_job_options_read(fc_reader *reader, const fc_value *scenario)
{
    static const fc_link_model *const models[] = {&fc_flow_model, &fc_loggp_model};
    static const char *const solvers[] = {"simgrid"};
    g_autofree char *solver_names = FC_NAMES_OF(solvers);
    fc_job_options options = {
        .link_model = models[fc_read_choice(reader, scenario, "link_model", "flow loggp", 0)],
        .solver = fc_read_choice(reader, scenario, "solver", solver_names, FC_SOLVER_SIMGRID),
        .seed = fc_read_int(reader, scenario, "seed", 0, INT_MAX - FC_MAX_POINTS, 1),
        .repeat = fc_read_int(reader, scenario, "repeat", 1, FC_MAX_POINTS, 1)};
    options.solver_name = solvers[options.solver];
    if (!options.link_model->shares_links)
        fc_read_unused(reader, scenario, "solver", "under loggp, which shares no links");
    return options;
}

static json_t *measure(const fc_executor *executor, bool reports_ranks)
{
    int ranks = executor->program->ranks;
    fc_ticks last = 0, sum = 0;
    json_t *rank_times = reports_ranks ? json_array() : NULL;
    for (int rank = 0; rank < ranks; rank++) {
        last = MAX(last, executor->rank_end[rank]);
        sum += executor->rank_end[rank];
        if (rank_times)
            json_array_append_new(rank_times, json_real(fc_to_seconds(executor->rank_end[rank])));
    }
    json_t *congestion = executor->model->shares_links
                             ? json_real(MAX(round(executor->congestion * 1000) / 1000, 1))
                             : NULL;
    return json_pack("{sfsfsIsoso*so*}", "time_s", fc_to_seconds(last), "mean_rank_time_s",
                     fc_to_seconds(sum / ranks), "messages", (json_int_t)executor->messages,
                     "network_bytes", fc_json_count(executor->network_bytes), "congestion",
                     congestion, "rank_time_s", rank_times);
}

fc_program *fc_job_build(fc_reader *reader, const fc_platform *platform, const fc_value *scenario,
                         fc_placement **placement)
{
    const fc_value *workload = fc_value_get(scenario, "workload");
    const fc_workload_kind *kind = fc_workload_read_kind(reader, workload);
    int seed = fc_job_options_read(reader, scenario).seed,
        ranks = fc_read_int(reader, scenario, "ranks", 1, FC_MAX_RANKS, 1);
    *placement = fc_placement_read(reader, scenario, platform, ranks, seed);
    if (!*placement)
        return NULL;
    fc_setting setting = {platform, *placement, seed};
    g_autoptr(fc_program) program = kind->build(reader, workload, &setting);
    if (program && program->ranks != ranks)
        fc_reader_fail(reader, workload->at, "the workload's file changed during the run");
    return fc_reader_ok(reader) ? g_steal_pointer(&program) : NULL;
}

json_t *fc_job_run(fc_reader *reader, const fc_kernel *kernel, const fc_platform *platform,
                   const fc_value *scenario)
{
    const fc_workload_kind *kind =
        fc_workload_read_kind(reader, fc_value_get(scenario, "workload"));
    fc_job_options options = fc_job_options_read(reader, scenario);
    g_autoptr(fc_placement) placement = NULL;
    g_autoptr(fc_program) program = fc_job_build(reader, platform, scenario, &placement);
    if (!program)
        return NULL;
    g_autoptr(fc_fabric) fabric = fc_fabric_new(platform, placement, options.seed);
    fc_fabric_add_switches(fabric, program->switch_nodes, program->switches);
    g_autoptr(fc_executor) executor =
        fc_executor_new(options.link_model, kernel->new_simgrid_solver, program, fabric, reader);
    kernel->run(fc_executor_step, executor);
    if (fc_reader_ok(reader))
        fc_deadlock_check(executor);
    return fc_reader_ok(reader) ? measure(executor, kind->reports_ranks) : NULL;
}
