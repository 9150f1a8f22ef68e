/* Shows a long sweep's progress on a terminal, and turns Ctrl-C into a request to stop. */
#include "cli/progress.h"

#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { QUIET_US = 1000000, REDRAW_US = 200000 };
#define ERASE_LINE "\r\033[K"

static sigset_t interruption(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    return signals;
}

static void show(fc_progress *progress, double done, size_t total)
{
    gint64 now_us = g_get_monotonic_time();
    if (now_us - progress->start_us < QUIET_US || now_us - progress->shown_us < REDRAW_US ||
        !isatty(STDERR_FILENO))
        return;
    progress->shown_us = now_us;
    double elapsed_s = (double)(now_us - progress->start_us) / 1e6, share = done / (double)total;
    (void)fprintf(stderr, ERASE_LINE "%.0f%% of %zu run%s in %.0f s", 100 * share, total,
                  total == 1 ? "" : "s", elapsed_s);
    if (share > 0)
        (void)fprintf(stderr, ", about %.0f s left", elapsed_s * (1 - share) / share);
}

static bool watch(void *watcher, double done, size_t total)
{
    fc_progress *progress = watcher;
    struct signalfd_siginfo signal;
    show(progress, done, total);
    if (read(progress->signals, &signal, sizeof signal) <= 0)
        return true;
    fc_reader_warn(&progress->invocation->reader, FC_NOWHERE,
                   "interrupted; only the points that had finished are given");
    progress->invocation->status = FC_EXIT_INTERRUPTED;
    return false;
}

void fc_progress_begin(fc_progress *progress, fc_invocation *invocation)
{
    sigset_t signals = interruption();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int jobs = fc_command_jobs(invocation);
    *progress = (fc_progress){{.jobs = jobs, .progress = watch, .watcher = progress},
                              invocation,
                              signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
                              g_get_monotonic_time(),
                              0};
}

void fc_progress_end(fc_progress *progress)
{
    if (progress->shown_us)
        (void)fputs(ERASE_LINE, stderr);
    close(progress->signals);
    sigset_t signals = interruption();
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}
