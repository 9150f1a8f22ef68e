/* fabricast run: simulates a scenario, or what the flags describe. */
#include "base/names.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/report/results.h"
#include "sim/goal_export.h"
#include "sim/scenario.h"

static const fc_flag flags[] = {
    {"collective", "C", "allreduce, bcast, ... ('fabricast list algorithms')",
     "workload.collective"},
    {"algorithm", "A", "A name, several with commas, auto (the default) or all",
     "workload.algorithm"},
    {"ranks", "N", "A number, several with commas, or a range such as 2..64", "ranks"},
    {"nodes", "N", "Spread the ranks evenly over this many nodes", "node_count"},
    {"size", "S", "As the MPI call counts it: 1MiB, several, or a range such as 8..1GiB",
     "workload.size"},
    {"total-size", "S", "The same as nccl-tests counts it, with all P blocks",
     "workload.total_size"},
    {"datatype", "T", "The elements' type (default float32)", "workload.datatype"},
    {"root", "RANK", "The root of a rooted collective (default 0)", "workload.root"},
    {"library", "L", "Whose rules choose: openmpi-4.1, mpich-4.1, nccl-2.23, ..., or a rules file",
     "library"},
    {"segment", "S", "The segment size of a pipelined algorithm; 0 for none", "workload.segment"},
    {"radix", "R", "The radix of a k-nomial tree, or the number of chains", "workload.radix"},
    {"protocol", "P", "Force NCCL's protocol: ll, ll128 or simple", "workload.protocol"},
    {"channels", "N", "Force the number of NCCL's channels", "workload.channels"},
    {"sizes", "FILE", "The block sizes of allgatherv or alltoallv", "workload.sizes"},
    {"skew", "X", "Or skew them by Zipf's law with this exponent", "workload.skew"},
    {"buffers", "B", "Where the data is: host or device", "buffers"},
    {"method", "M",
     "Time it as a benchmark does: osu, imb, nccl-tests, barrier, loop, ...; several with commas",
     "method"},
    {"iterations", "N", "The calls in such a method's loop", "iterations"},
    {"model", "M", "Train a model ('fabricast list models'), or several with commas",
     "workload.model"},
    {"exchange", "E", "How its gradients travel ('fabricast list exchanges')", "workload.exchange"},
    {"batch", "N", "The samples of each replica in a step", "workload.batch"},
    {"step-time", "T", "The measured step of one rank alone (default: from the device)",
     "workload.step_time"},
    {"script", "FILE", "Run a data-parallel program in Lua", "workload.script"},
    {"atoms", "N", "Run molecular dynamics with LAMMPS's pattern on this many atoms",
     "workload.atoms"},
    {"replay", "TRACE",
     "Replay an OTF2 archive, a SimGrid time-independent trace or a GOAL schedule",
     "workload.trace"},
    {"export-goal", "FILE", "Also write the run as a GOAL schedule", NULL},
    {"vary", "KEY=A,B", "Run once for each value of a key; may be repeated", NULL},
    {0},
};

/* Removes what the file says and the flags contradict: another kind of workload, or its size
 * counted the other way. */
static void make_way_for_flags(fc_invocation *invocation, fc_value **scenario)
{
    static const struct {
        const char *flag, *kind;
    } kinds[] = {{"collective", "collective"},
                 {"model", "training"},
                 {"replay", "replay"},
                 {"script", "script"},
                 {"atoms", "md"}};
    const fc_value *given = invocation->flags, *replay = fc_value_get(given, "replay");
    const char *kind = fc_read_text(&invocation->reader, fc_value_get(*scenario, "workload"),
                                    "kind", "collective");
    const char *wanted = kind, *chosen_by = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const fc_value *flag = fc_value_get(given, kinds[i].flag);
        if (flag && chosen_by)
            fc_reader_fail(&invocation->reader, flag->at,
                           "--%s and --%s name different workloads; keep one of the two flags",
                           chosen_by, kinds[i].flag);
        wanted = flag ? kinds[i].kind : wanted;
        chosen_by = flag ? kinds[i].flag : chosen_by;
    }
    if (!fc_name_equal(kind, wanted)) {
        fc_value_set(scenario, "workload", NULL);
        fc_value_set(scenario, "ranks", replay ? NULL : fc_value_get(*scenario, "ranks"));
        fc_value_set_text(scenario, "workload.kind", wanted, FC_NOWHERE);
    }
    if (fc_value_get(given, "batch"))
        fc_value_set(scenario, "workload.global_batch", NULL);
    if (fc_value_get(given, "size"))
        fc_value_set(scenario, "workload.total_size", NULL);
    if (fc_value_get(given, "total-size"))
        fc_value_set(scenario, "workload.size", NULL);
}

/* The schedule is made first, so that what GOAL cannot express is refused at once. */
static GString *make_schedule(fc_invocation *invocation, const fc_study *study)
{
    const fc_value *file = fc_read_scalar(&invocation->reader, invocation->flags, "export-goal");
    if (file && study->len > 1)
        fc_reader_fail(
            &invocation->reader, file->at,
            "a schedule holds one run, and these are %u; give one size, algorithm and rank count",
            study->len);
    return file && fc_reader_ok(&invocation->reader)
               ? fc_goal_export(&invocation->reader, fc_study_point(study, 0))
               : NULL;
}

static void run(fc_invocation *invocation)
{
    fc_reader *reader = &invocation->reader;
    if (!fc_command_expect(invocation, 0, 1, "one scenario"))
        return;
    g_autoptr(fc_value) name = invocation->operands[0] ? fc_command_operand(invocation, 0) : NULL;
    g_autoptr(fc_value) scenario =
        name ? fc_scenario_load(reader, name) : fc_value_new(FC_MAP, FC_NOWHERE);
    if (!scenario)
        return;
    make_way_for_flags(invocation, &scenario);
    g_autoptr(fc_study) study = fc_study_new();
    fc_study_add(reader, study, scenario, invocation->settings, invocation->varied);
    g_autoptr(GString) schedule = make_schedule(invocation, study);
    if (schedule)
        fc_text_write(fc_read_text(reader, invocation->flags, "export-goal", ""), schedule,
                      &reader->error);
    fc_progress progress;
    fc_progress_begin(&progress, invocation);
    if (fc_reader_ok(reader))
        fc_sweep_run(reader, study, &progress.options);
    fc_progress_end(&progress);

    g_autoptr(json_t) results = json_array();
    for (guint i = 0; i < study->len; i++)
        if (fc_point_is_finished(fc_study_point(study, i)))
            json_array_append(results, fc_study_point(study, i)->result);
    g_autoptr(json_t) document = json_pack("{sisO}", "version", 1, "results", results);
    if (json_array_size(results) && !g_error_matches(reader->error, FC_ERROR, FC_ERROR_INPUT))
        fc_command_print(invocation, document, "results", fc_results_write);
}

const fc_command fc_command_run = {
    .name = "run",
    .operands = "[SCENARIO]",
    .summary = "Predict the time of a collective or another workload",
    .examples =
        "Examples:\n"
        "  fabricast run --platform edr-64 --collective allreduce --algorithm all --size 8..64MiB\n"
        "  fabricast run allreduce-algorithms --vary network.link=edr,ndr\n"
        "  fabricast run --platform a100-hdr --model resnet50 --batch 128 --ranks 8..512\n"
        "  fabricast run --platform loggops --link-model loggp --replay schedule.goal\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, flags, fc_simulation_flags,
                                      fc_output_flags, NULL},
    .run = run,
};
