/* Runs a program under SMPI, on a platform, in a process of its own. */
#include "sim/simgrid/mpirun/launch.h"

#include <errno.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/installation.h"
#include "sim/simgrid/mpirun/executable.h"
#include "sim/simgrid/platform/counterparts.h"
#include "sim/simgrid/platform/handover.h"

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return g_remove(path);
}

/* The path of a folder that is removed, with all that is in it, at the end of its scope. */
typedef char scratch_folder;

static void remove_folder(scratch_folder *path)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scratch_folder, remove_folder)

/* Takes `pattern`, which ends in XXXXXX. NULL after an error. */
static scratch_folder *make_folder(fc_diagnostics *diagnostics, char *pattern, int mode, int code)
{
    g_autofree char *path = pattern, *parent = g_path_get_dirname(pattern);
    if (!fc_is_ok(diagnostics))
        return NULL;
    if (g_mkdtemp_full(path, mode))
        return g_canonicalize_filename(path, NULL);
    g_set_error(&diagnostics->error, FC_ERROR, code, "cannot make a folder in '%s': %s", parent,
                g_strerror(errno));
    return NULL;
}

/* A trace is written beside its place, and moved there when it is complete. */
static scratch_folder *make_trace_folder(fc_diagnostics *diagnostics, const char *trace)
{
    if (!trace)
        return NULL;
    g_autofree char *path = g_canonicalize_filename(trace, NULL);
    GStatBuf status;
    if (g_lstat(path, &status) == 0)
        fc_fail(diagnostics, FC_NOWHERE, "'%s' exists already; name a new folder for the trace",
                trace);
    return make_folder(diagnostics, g_strconcat(path, ".XXXXXX", NULL), 0777, FC_ERROR_INPUT);
}

static GPtrArray *list_arguments(const fc_launch *launch, const char *executable,
                                 const char *folder)
{
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, fc_installed_helper("fabricast-smpi"));
    g_ptr_array_add(arguments, g_strdup(executable));
    g_ptr_array_add(arguments, g_strdup("--log=xbt_cfg.thres:warning"));
    g_ptr_array_add(arguments, g_strdup("--log=smpi_coll.thres:warning"));
    g_ptr_array_add(arguments, g_strdup("--cfg=smpi/privatization:dlopen"));
    /* SimGrid would split an option at these characters. */
    if (!strpbrk(folder, " \t\n,"))
        g_ptr_array_add(arguments, g_strconcat("--cfg=smpi/tmpdir:", folder, NULL));
    g_ptr_array_add(arguments,
                    g_strdup_printf("--cfg=smpi/np:%d", launch->allocation->placement->ranks));
    double speed = fc_simgrid_host_speed(launch->allocation->platform) * launch->compute_scale;
    g_ptr_array_add(arguments, speed > 0 ? g_strdup_printf("--cfg=smpi/host-speed:%.17gf", speed)
                                         : g_strdup("--cfg=smpi/simulate-computation:no"));
    if (launch->has_smpi_collectives)
        g_ptr_array_add(arguments,
                        g_strconcat("--cfg=smpi/coll-selector:",
                                    fc_smpi_selector(launch->allocation->platform), NULL));
    for (char **option = launch->options; *option; option++)
        g_ptr_array_add(arguments, g_strdup(*option));
    g_ptr_array_add(arguments, fc_installed_library("libfabricast-platform.so"));
    g_ptr_array_add(arguments, g_strdup("--"));
    for (char **word = launch->command + 1; *word; word++)
        g_ptr_array_add(arguments, g_strdup(strcmp(*word, "--") == 0 ? FC_MASKED_DASHES : *word));
    g_ptr_array_add(arguments, NULL);
    return arguments;
}

static bool sets_option(const fc_launch *launch, const char *name)
{
    for (char **option = launch->options; *option; option++)
        if (strstr(*option, name))
            return true;
    return false;
}

/* Each rank maps its stack and its own copy of the program, and Linux limits a process's maps. */
static void check_maps(fc_diagnostics *diagnostics, const fc_launch *launch)
{
    enum { MAPS_OF_RANK = 7, OTHER_MAPS = 1000 };
    if (sets_option(launch, "smpi/privatization"))
        return;
    g_autofree char *text = NULL;
    int ranks = launch->allocation->placement->ranks;
    gint64 needed = (gint64)ranks * MAPS_OF_RANK + OTHER_MAPS;
    if (g_file_get_contents("/proc/sys/vm/max_map_count", &text, NULL, NULL) &&
        needed > g_ascii_strtoll(text, NULL, 10))
        fc_fail(diagnostics, FC_NOWHERE,
                "%s ranks are more than this system lets one process hold; give fewer with -np, or "
                "run 'sysctl vm.max_map_count=%" G_GINT64_FORMAT "' as root",
                fc_format_count(ranks).text, 2 * needed);
}

/* The child gets back the signals that this process blocks or ignores, and does not outlive it. */
static void prepare_child(void *usual_mask)
{
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, usual_mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Returns the child's exit status. A signal to end this process ends the child instead, so that
 * the folders are still removed. */
static int run_child(fc_diagnostics *diagnostics, char **arguments, char **environment)
{
    enum { BY_SIGNAL = 128 };
    static const int caught[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaddset(&awaited, caught[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &usual);
    g_autoptr(GError) cause = NULL;
    GPid child = 0;
    int status = 0, stopped_by = 0;
    if (!g_spawn_async(NULL, arguments, environment,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN |
                           G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                       prepare_child, &usual, &child, &cause))
        g_set_error(&diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM, "cannot start SMPI: %s",
                    cause->message);
    while (child && waitpid(child, &status, WNOHANG) == 0) {
        int received = sigwaitinfo(&awaited, NULL);
        if (received > 0 && received != SIGCHLD) {
            stopped_by = received;
            kill(child, SIGKILL);
        }
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return stopped_by            ? BY_SIGNAL + stopped_by
           : WIFSIGNALED(status) ? BY_SIGNAL + WTERMSIG(status)
                                 : WEXITSTATUS(status);
}

static bool read_outcome(const char *path, fc_outcome_of_run *outcome)
{
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL) || length != sizeof *outcome)
        return false;
    memcpy(outcome, bytes, length);
    return true;
}

static GStrv make_environment(const fc_launch *launch, const char *folder, const char *trace)
{
    g_autofree char *ranks = g_strdup_printf("%d", launch->allocation->placement->ranks);
    GStrv environment = g_environ_setenv(g_get_environ(), FC_RUN_FOLDER_VARIABLE, folder, TRUE);
    g_autofree char *outcome = g_build_filename(folder, "outcome", NULL);
    environment = g_environ_setenv(environment, FC_OUTCOME_VARIABLE, outcome, TRUE);
    environment = g_environ_setenv(environment, "SMPI_GLOBAL_SIZE", ranks, TRUE); /* as smpirun */
    environment = g_environ_setenv(environment, FC_PROGRAM_VARIABLE, launch->command[0], TRUE);
    environment = g_environ_unsetenv(environment, "SMPI_PRETEND_CC");
    /* SMPI puts its copies of the libraries of smpi/privatize-libs there. */
    const char *before = g_environ_getenv(environment, "LD_LIBRARY_PATH");
    g_autofree char *libraries = g_strjoin(":", folder, before && *before ? before : NULL, NULL);
    environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", libraries, TRUE);
    return trace ? g_environ_setenv(environment, FC_TRACE_FOLDER_VARIABLE, trace, TRUE)
                 : g_environ_unsetenv(environment, FC_TRACE_FOLDER_VARIABLE);
}

fc_launch_result fc_launch_run(fc_diagnostics *diagnostics, const fc_launch *launch)
{
    fc_launch_result result = {0};
    check_maps(diagnostics, launch);
    g_autoptr(scratch_folder) folder =
        make_folder(diagnostics, g_build_filename(g_get_tmp_dir(), "fabricast-XXXXXX", NULL), 0700,
                    FC_ERROR_SYSTEM);
    if (!folder)
        return result;
    g_autofree char *programs = g_build_filename(folder, "bin", NULL);
    g_mkdir(programs, 0700);
    g_autofree char *executable =
        fc_smpi_executable(diagnostics, launch->command[0], programs,
                           (fc_smpi_provisions){launch->allocation->platform->node.disk_Bps > 0,
                                                sets_option(launch, "smpi/privatiz")});
    g_autoptr(scratch_folder) trace = make_trace_folder(diagnostics, launch->trace);
    if (!fc_is_ok(diagnostics) || !fc_handover_write(folder, launch->one, &diagnostics->error))
        return result;
    g_autoptr(GPtrArray) arguments = list_arguments(launch, executable, folder);
    g_auto(GStrv) environment = make_environment(launch, folder, trace);
    launch->starting(launch->context);
    result.status = run_child(diagnostics, (char **)arguments->pdata, environment);
    result.has_ended =
        read_outcome(g_environ_getenv(environment, FC_OUTCOME_VARIABLE), &result.outcome);
    if (result.outcome.has_trace && g_rename(trace, launch->trace) != 0)
        g_set_error(&diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM, "cannot write '%s': %s",
                    launch->trace, g_strerror(errno));
    return result;
}
