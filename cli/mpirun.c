/* fabricast mpirun: runs an MPI program on a platform, under SMPI. */
#include <string.h>

#include "base/names.h"
#include "cli/command.h"
#include "sim/simgrid/mpirun/launch.h"

static const fc_flag flags[] = {
    {"ranks", "N", "How many ranks; also -np N (default: all of the platform)", "ranks"},
    {"nodes", "N", "Spread the ranks evenly over this many nodes", "node_count"},
    {"placement", "P", "block (the default), cyclic, random or a host file", "placement"},
    {"library", "L", "Whose rules choose the collectives: openmpi-4.1, mpich-4.1, ...", "library"},
    {"collectives", "C",
     "Whose algorithms time them: fabricast (the default), or smpi for its copy of the library",
     NULL},
    {"buffers", "B", "Where the data is: host or device", "buffers"},
    {"seed", "N", "For hashed routes, random placement and noise (default 1)", "seed"},
    {"compute-scale", "X", "A factor on the time that computation takes here; 0 leaves it out",
     NULL},
    {"record", "FOLDER", "Also write a trace, for --replay", NULL},
    {"output", "FILE.json", "Also write the simulated time to a file", NULL},
    {0},
};

/* What the flags of mpirun and smpirun stand for. Each of the first kind is followed by a value. */
static const char *const SYNONYMS[][2] = {{"-np", "--ranks"},
                                          {"--np", "--ranks"},
                                          {"-n", "--ranks"},
                                          {"-platform", "--platform"},
                                          {"-hostfile", "--placement"},
                                          {"--hostfile", "--placement"},
                                          {"-machinefile", "--placement"}};
static const char *const SWITCHES[][2] = {
    {"-map", "--cfg=smpi/map:1"},
    {"-no-privatize", "--cfg=smpi/privatization:no"},
    {"-trace", "--cfg=tracing:yes tracing/smpi:yes tracing/filename:smpi_simgrid.trace"},
    {"-trace-ti", "--cfg=tracing:yes tracing/smpi:yes tracing/smpi/format:TI "
                  "tracing/smpi/computing:yes tracing/filename:smpi_simgrid.txt"}};

static const char *look_up(const char *const table[][2], size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, table[i][0]) == 0)
            return table[i][1];
    return word;
}

/* Each of SimGrid's settings has a colon, which tells it from a program's own --log=FILE. */
static bool is_for_simgrid(const char *word)
{
    return (g_str_has_prefix(word, "--cfg=") || g_str_has_prefix(word, "--log=")) &&
           (strchr(word, ':') || strcmp(word, "--log=no_loc") == 0);
}

/* Gives this command's flags, then "--", SimGrid's options, the program and its arguments. As under
 * smpirun, SimGrid's options may also follow the program. */
static GStrv translate(fc_diagnostics *diagnostics, char **arguments)
{
    g_autoptr(GStrvBuilder) own = g_strv_builder_new(), operands = g_strv_builder_new();
    char **word = arguments;
    g_strv_builder_add(own, *word++);
    for (; *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        const char *flag = look_up(SYNONYMS, G_N_ELEMENTS(SYNONYMS), *word);
        flag = look_up(SWITCHES, G_N_ELEMENTS(SWITCHES), flag);
        g_strv_builder_add(is_for_simgrid(flag) ? operands : own, flag);
        if ((g_str_has_prefix(flag, "--cfg") || g_str_has_prefix(flag, "--log")) &&
            !is_for_simgrid(flag))
            fc_fail(diagnostics, FC_NOWHERE, "write '%s' as %.5s=NAME:VALUE", flag, flag);
        else if (flag[1] != '-' && fc_name_index(flag, "-h -o") < 0)
            fc_fail(diagnostics, FC_NOWHERE, "unknown flag '%s'; see 'fabricast mpirun --help'",
                    flag);
        if (!strchr(flag, '=') && fc_name_index(flag, "-h --help") < 0 && word[1])
            g_strv_builder_add(own, *++word);
    }
    word += *word && strcmp(*word, "--") == 0;
    for (char **rest = word; *rest && rest[1]; rest++)
        if (strcmp(*rest, ":") == 0 && fc_name_index(rest[1], "-np -n") >= 0)
            fc_fail(diagnostics, FC_NOWHERE,
                    "SMPI runs one program on all the ranks, so ':' cannot add another");
    for (int pass = 0; pass < 2; pass++)
        for (char **rest = word; *rest; rest++)
            if (is_for_simgrid(*rest) == (pass == 0))
                g_strv_builder_add(operands, *rest);
    g_auto(GStrv) all = g_strv_builder_end(operands);
    if (*all)
        g_strv_builder_add(own, "--");
    g_strv_builder_addv(own, (const char **)all);
    return g_strv_builder_end(own);
}

static void print_warnings(void *invocation)
{
    fc_command_warn(invocation);
}

static void report(fc_invocation *invocation, const fc_allocation *allocation, double time_s)
{
    const fc_placement *placement = allocation->placement;
    g_autofree char *line =
        g_strdup_printf("simulated time %s, for %s rank%s on %s node%s of %s",
                        fc_format_time(time_s).text, fc_format_count(placement->ranks).text,
                        placement->ranks == 1 ? "" : "s", fc_format_count(placement->nodes).text,
                        placement->nodes == 1 ? "" : "s", allocation->platform->name);
    fc_command_complain("fabricast: ", line);
    if (!fc_value_get(invocation->flags, "output"))
        return;
    g_autoptr(json_t) document =
        json_pack("{sisosisisfsi}", "version", 1, "platform",
                  fc_json_text(allocation->platform->name), "ranks", placement->ranks, "nodes",
                  placement->nodes, "time_s", time_s, "exit_status", invocation->status);
    g_autofree char *json = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    g_autoptr(GString) text = g_string_append_c(g_string_new(json), '\n');
    fc_command_emit(invocation, text);
}

static void conclude(fc_invocation *invocation, const fc_launch *launch, fc_launch_result result)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    fc_outcome_of_run outcome = result.outcome;
    invocation->status = result.status;
    if (!result.has_ended) {
        fc_command_complain("fabricast: ",
                            "the simulation did not reach its end, so it has no time");
        invocation->status = result.status ? result.status : FC_ERROR_STUCK;
    } else if (outcome.is_aborted) {
        fc_command_complain("fabricast: ", "the program called MPI_Abort, so it has no time");
        invocation->status = outcome.abort_code & UINT8_MAX;
    } else if (outcome.is_deadlocked) {
        fc_command_complain("fabricast: ",
                            result.status ? "a rank failed, and others wait for it for ever"
                                          : "the program is deadlocked; its ranks wait as listed");
        invocation->status = result.status ? result.status : FC_ERROR_STUCK;
    } else {
        report(invocation, launch->allocation, outcome.time_s);
    }
    if (launch->trace && !outcome.has_trace && invocation->status)
        fc_warn(diagnostics, FC_NOWHERE, "no trace is written of a run that did not finish");
    else if (launch->trace && !outcome.has_trace)
        g_set_error(&diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM,
                    "no trace is written: a rank did not call MPI_Finalize, or the disk is full");
}

static void warn_of_recording(fc_diagnostics *diagnostics, const fc_platform *platform)
{
    if (platform->slow_ranks->len || platform->noise.compute > 0 || platform->noise.interval_s > 0)
        fc_warn(diagnostics, FC_NOWHERE,
                "the trace's computation includes this platform's slow ranks and noise, which a "
                "replay on it adds again; record on a platform without them");
}

static void run(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    char **command = invocation->operands;
    while (*command && is_for_simgrid(*command))
        command++;
    if (!*command)
        fc_fail(
            diagnostics, FC_NOWHERE,
            "fabricast mpirun needs a program built with smpicc; see 'fabricast mpirun --help'");
    g_autofree char **options = g_new0(char *, command - invocation->operands + 1);
    memcpy(options, invocation->operands, (command - invocation->operands) * sizeof *options);
    g_autoptr(fc_value) scenario = fc_value_new(FC_MAP, FC_NOWHERE);
    g_auto(fc_case) one = fc_case_only(diagnostics, scenario, invocation->settings);
    g_auto(fc_allocation) allocation = {0};
    if (!fc_allocation_read(diagnostics, &one, &allocation))
        return;
    fc_launch launch = {.one = &one,
                        .allocation = &allocation,
                        .options = options,
                        .command = command,
                        .trace = fc_read_text(diagnostics, invocation->flags, "record", NULL),
                        .compute_scale = fc_read_quantity(diagnostics, invocation->flags,
                                                          "compute-scale", fc_parse_number, 1),
                        .has_smpi_collectives = fc_read_choice(diagnostics, invocation->flags,
                                                               "collectives", "fabricast smpi", 0),
                        .starting = print_warnings,
                        .context = invocation};
    if (launch.trace)
        warn_of_recording(diagnostics, allocation.platform);
    fc_launch_result result = fc_launch_run(diagnostics, &launch);
    if (fc_is_ok(diagnostics))
        conclude(invocation, &launch, result);
}

const fc_command fc_command_mpirun = {
    .name = "mpirun",
    .operands = "PROGRAM [ARGUMENT...]",
    .summary = "Run an MPI program on a platform, under SimGrid's SMPI",
    .examples = "Build the program with smpicc, smpicxx or smpif90. Its output and exit status are "
                "passed on,\nand the simulated time goes to standard error. SimGrid's own "
                "--cfg=NAME:VALUE and --log=...\nare accepted, and so are smpirun's -map, "
                "-no-privatize, -trace and -trace-ti.\n\nExamples:\n"
                "  fabricast mpirun --platform edr-64 -np 16 ./solver 1024\n"
                "  fabricast mpirun --platform edr-64 -np 16 --cfg=network/model:IB ./solver 1024\n"
                "  fabricast mpirun --platform edr-64 -np 16 --record solver-trace ./solver 1024\n"
                "  fabricast mpirun --platform edr-64 -np 2 --nodes 2 fabricast-measure pingpong\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, flags, NULL},
    .translate = translate,
    .run = run,
};
