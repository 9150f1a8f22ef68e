/* fabricast: picks the command. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/exhaustion.h"
#include "base/names.h"
#include "cli/command.h"

extern const fc_command fc_command_run, fc_command_explain, fc_command_plan, fc_command_calibrate,
    fc_command_validate, fc_command_teach, fc_command_check, fc_command_platform, fc_command_list,
    fc_command_mpirun;
static const fc_command *const commands[] = {
    &fc_command_run,      &fc_command_explain, &fc_command_plan,  &fc_command_calibrate,
    &fc_command_validate, &fc_command_teach,   &fc_command_check, &fc_command_mpirun,
    &fc_command_platform, &fc_command_list};

static void print_usage(FILE *stream)
{
    (void)fputs("Fabricast predicts how long communication takes on a cluster.\n\n"
                "Usage: fabricast COMMAND [ARGUMENTS]\n\n",
                stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        (void)fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\n'fabricast COMMAND --help' gives a command's flags and examples.\n", stream);
}

/* Reports a failure to write --help, after which GLib calls exit(). Results are flushed earlier. */
static void flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    if (errno == EPIPE)
        _exit(FC_EXIT_CLOSED_PIPE);
    perror("cannot write the output");
    _exit(FC_ERROR_SYSTEM);
}

int main(int count, char **arguments)
{
    /* Ignoring these makes a quota on file sizes an ordinary write error, and lets the output files
     * be written even if the reader of a pipe has left. */
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)atexit(flush_output);
    fc_end_when_memory_runs_out();
    if (count < 2) {
        print_usage(stderr);
        return FC_ERROR_INPUT;
    }
    bool helps = fc_name_index(arguments[1], "--help -h help") >= 0;
    if (helps && count == 2) {
        print_usage(stdout);
        return 0;
    }
    if (fc_name_index(arguments[1], "--version version") >= 0) {
        printf("fabricast %s\n", PACKAGE_VERSION);
        return 0;
    }
    char *help[] = {arguments[0], "--help", NULL};
    const char *name = arguments[helps ? 2 : 1];
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (fc_name_equal(name, commands[i]->name))
            return fc_command_main(commands[i], helps ? help : arguments + 1);
        g_string_append_printf(known, "%s%s", i ? " " : "", commands[i]->name);
    }
    g_autofree char *hint = fc_name_hint(name, known->str);
    (void)fprintf(stderr, "unknown command '%s'; %s\n", name, hint);
    return FC_ERROR_INPUT;
}
