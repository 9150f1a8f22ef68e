/* What a program of the project does when memory runs out. */
#include "base/exhaustion.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"

static void G_GNUC_NORETURN end_with_message(void)
{
    static const char message[] =
        "out of memory; use fewer ranks, points or --jobs, or a smaller input\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(FC_ERROR_SYSTEM);
}

/* Before GLib 2.76, a failure to allocate a small record aborts without going through its log.
 * Any other abort is raised again, without this handler. */
static void handle_abort(int signal_number)
{
    if (errno == ENOMEM)
        end_with_message();
    (void)raise(signal_number);
}

/* GLib reports a failed allocation as a fatal error, which it would then trap on. */
static void handle_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                               void *unused)
{
    if (!strstr(message, "failed to allocate")) {
        g_log_default_handler(domain, level, message, unused);
        return;
    }
    end_with_message();
}

static void *allocate(size_t bytes)
{
    return g_malloc(bytes);
}

void fc_end_when_memory_runs_out(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      handle_fatal_error, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = handle_abort, .sa_flags = SA_RESETHAND},
              NULL);
    json_set_alloc_funcs(allocate, g_free);
}
