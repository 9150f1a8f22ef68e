/* What a program of the project does when memory runs out. */
#include "base/exhaustion.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"

/* GLib reports a failed allocation as a fatal error, which it would then trap on. */
static void handle_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                               void *unused)
{
    if (!strstr(message, "failed to allocate")) {
        g_log_default_handler(domain, level, message, unused);
        return;
    }
    (void)fputs("out of memory; use fewer ranks, points or --jobs, or a smaller input\n", stderr);
    _exit(FC_ERROR_SYSTEM);
}

static void *allocate(size_t bytes)
{
    return g_malloc(bytes);
}

void fc_end_when_memory_runs_out(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      handle_fatal_error, NULL);
    json_set_alloc_funcs(allocate, g_free);
}
