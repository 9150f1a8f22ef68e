/* fabricast-worker: the only program that links SimGrid. It forks for each run, because SimGrid
 * has one engine a process and may abort.
 *
 * Requests come on standard input and replies go to standard output, a line of JSON each:
 *   {"id", "scenario", "platform" when it differs from the last}
 *   {"id", "warnings", "result"} or {"id", "warnings", "status", "error"}, and before that
 *   {"progress", "id"} now and then */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/exhaustion.h"
#include "sim/run/run.h"
#include "sim/run/second_answer.h"
#include "sim/simgrid/bridge.h"
#include "sim/worker/channel.h"

typedef struct {
    json_int_t id;
    pid_t pid;
    fc_channel output; /* its reply, and whatever SimGrid prints */
    char *complaint;   /* its first line that is not JSON, which explains a crash */
    bool replied;
} run;

typedef struct {
    fc_platform *platform;
    fc_diagnostics platform_diagnostics;
    GArray *runs;
} worker;

static void send_line(const char *line)
{
    if (fputs(line, stdout) < 0 || fflush(stdout))
        _exit(FC_ERROR_SYSTEM);
}

static void reply(json_int_t id, json_t *result, const fc_diagnostics *diagnostics)
{
    json_t *warnings = json_array();
    for (guint i = 0; diagnostics->warnings && i < diagnostics->warnings->len; i++)
        json_array_append_new(warnings, fc_json_text(diagnostics->warnings->pdata[i]));
    g_autoptr(json_t) message =
        json_pack("{sIsoso*}", "id", id, "warnings", warnings, "result", result);
    if (diagnostics->error)
        json_object_update_new(message,
                               json_pack("{siso}", "status", diagnostics->error->code, "error",
                                         fc_json_text(diagnostics->error->message)));
    g_autofree char *line = fc_channel_encode(message);
    send_line(line);
}

static void reply_failure(json_int_t id, const char *what, const char *cause)
{
    g_auto(fc_diagnostics)
        diagnostics = {g_error_new(FC_ERROR, FC_ERROR_SYSTEM, "%s: %s", what, cause), NULL};
    reply(id, NULL, &diagnostics);
}

typedef struct {
    fc_progress_listener listener;
    json_int_t id;
} progress_sender;

static void send_progress(const fc_progress_listener *listener, double share)
{
    json_int_t id = ((const progress_sender *)listener)->id;
    g_autoptr(json_t) message = json_pack("{sfsI}", "progress", share, "id", id);
    g_autofree char *line = fc_channel_encode(message);
    send_line(line);
}

/* The forked process of one run. */
G_NORETURN static void simulate(const worker *self, json_int_t id, const json_t *request,
                                int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* If the machine runs out of memory, Linux should kill this run, and not the host program. */
    g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0,
                             NULL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    fc_diagnostics diagnostics = {0};
    progress_sender progress = {{send_progress}, id};
    fc_kernel kernel = fc_simgrid_kernel;
    kernel.progress = &progress.listener;
    fc_value *scenario = fc_value_unpack(json_object_get(request, "scenario"));
    json_t *result = fc_run_point(&diagnostics, &kernel, self->platform, scenario);
    fc_second_answer_add(&kernel, self->platform, scenario, result);
    reply(id, result, &diagnostics);
    _exit(0);
}

static void start_run(worker *self, const char *line)
{
    g_autoptr(json_t) request = json_loads(line, 0, NULL);
    json_int_t id = json_integer_value(json_object_get(request, "id"));
    if (json_object_get(request, "platform")) {
        g_autoptr(fc_value) tree = fc_value_unpack(json_object_get(request, "platform"));
        fc_platform_free(self->platform);
        fc_diagnostics_clear(&self->platform_diagnostics);
        self->platform = fc_platform_read(&self->platform_diagnostics, tree);
    }
    if (!self->platform) {
        reply(id, NULL, &self->platform_diagnostics);
        return;
    }
    int ends[2];
    pid_t pid = pipe(ends) ? -1 : fork();
    if (pid < 0) {
        reply_failure(id, "cannot start a simulation", g_strerror(errno));
        return;
    }
    if (pid == 0)
        simulate(self, id, request, ends[1]);
    close(ends[1]);
    run started = {id, pid, fc_channel_open(ends[0]), NULL, false};
    g_array_append_val(self->runs, started);
}

/* Passes on what a run has written, and returns false when it has ended. */
static bool follow(run *child)
{
    bool open = fc_channel_receive(&child->output);
    for (char *line; (line = fc_channel_line(&child->output)); g_free(line))
        if (g_str_has_prefix(line, "{\"id\":")) {
            send_line(line);
            child->replied = true;
        } else if (g_str_has_prefix(line, "{\"progress\":")) {
            send_line(line);
        } else if (!child->complaint && *g_strstrip(line) && !g_str_equal(line, "**")) {
            /* GLib prints those stars before the text of a failed assertion. */
            child->complaint = g_strdup(line);
        }
    if (open)
        return true;
    int status = 0;
    waitpid(child->pid, &status, 0);
    bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (!child->replied)
        reply_failure(child->id,
                      WIFEXITED(status) ? "the simulation stopped" : "the simulation crashed",
                      child->complaint ? child->complaint
                      : killed         ? "it was killed, perhaps for want of memory"
                               : g_strsignal(WIFSIGNALED(status) ? WTERMSIG(status) : SIGABRT));
    fc_channel_close(&child->output);
    g_free(child->complaint);
    return false;
}

/* Waits for a request or for the output of a run, and handles it. False once the requests end. */
static bool serve(worker *self, fc_channel *requests)
{
    guint count = self->runs->len;
    g_autofree struct pollfd *watched = g_new(struct pollfd, count + 1);
    for (guint i = 0; i <= count; i++)
        watched[i] = (struct pollfd){
            i < count ? g_array_index(self->runs, run, i).output.fd : requests->fd, POLLIN, 0};
    if (poll(watched, count + 1, -1) < 0)
        return errno == EINTR;
    for (guint i = count; i-- > 0;)
        if (watched[i].revents && !follow(&g_array_index(self->runs, run, i)))
            g_array_remove_index(self->runs, i);
    if (watched[count].revents && !fc_channel_receive(requests))
        return false;
    for (char *line; (line = fc_channel_line(requests)); g_free(line))
        start_run(self, line);
    return true;
}

int main(void)
{
    if (isatty(STDIN_FILENO)) {
        (void)fputs("fabricast-worker is started by fabricast; run that instead\n", stderr);
        return FC_ERROR_INPUT;
    }
    fc_end_when_memory_runs_out();
    fc_simgrid_init();
    /* Ctrl-C is for the program that started this one, which then closes the requests. */
    (void)signal(SIGINT, SIG_IGN);
    worker self = {.runs = g_array_new(FALSE, FALSE, sizeof(run))};
    fc_channel requests = fc_channel_open(STDIN_FILENO);
    while (serve(&self, &requests))
        continue;
    for (guint i = 0; i < self.runs->len; i++) {
        kill(g_array_index(self.runs, run, i).pid, SIGKILL);
        waitpid(g_array_index(self.runs, run, i).pid, NULL, 0);
    }
    _exit(0);
}
