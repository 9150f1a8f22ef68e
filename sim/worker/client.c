/* The library's end of the connection to fabricast-worker. */
#include "sim/worker/client.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/installation.h"
#include "sim/worker/channel.h"

struct fc_client {
    GPid pid;
    fc_channel channel;
    GString *unsent;
    const fc_value *platform; /* the last one that was sent, which the worker keeps */
};

/* A terminal's Ctrl-C must not reach the worker before it has set itself to ignore it. */
static void leave_process_group(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

fc_client *fc_client_start(GError **error)
{
    g_autofree char *program = fc_installed_helper("fabricast-worker");
    g_autoptr(GError) cause = NULL;
    char *arguments[] = {program, NULL};
    /* A socket, unlike a pipe, can be written to without risking SIGPIPE in the host program. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        g_set_error(error, FC_ERROR, FC_ERROR_SYSTEM, "cannot start the worker: %s",
                    g_strerror(errno));
        return NULL;
    }
    /* A large run is bound by address translation, which huge pages relieve. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", FALSE);
    GPid pid = 0;
    g_spawn_async_with_fds(NULL, arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                           leave_process_group, NULL, &pid, ends[1], ends[1], -1, &cause);
    close(ends[1]);
    if (cause) {
        close(ends[0]);
        g_set_error(error, FC_ERROR, FC_ERROR_SYSTEM, "cannot start the worker: %s",
                    cause->message);
        return NULL;
    }
    fc_client *client = g_new(fc_client, 1);
    *client = (fc_client){pid, fc_channel_open(ends[0]), g_string_new(NULL), NULL};
    return client;
}

void fc_client_stop(fc_client *client)
{
    fc_channel_close(&client->channel);
    while (waitpid(client->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_string_free(client->unsent, TRUE);
    g_free(client);
}

void fc_client_request(fc_client *client, size_t id, const fc_value *platform,
                       const fc_value *scenario)
{
    g_autoptr(json_t) request =
        json_pack("{sIsoso*}", "id", (json_int_t)id, "scenario", fc_value_pack(scenario),
                  "platform", platform == client->platform ? NULL : fc_value_pack(platform));
    g_autofree char *line = fc_channel_encode(request);
    g_string_append(client->unsent, line);
    client->platform = platform;
}

/* Writes and reads in one loop, so that neither side can block the other with a long line. */
json_t *fc_client_reply(fc_client *client, int wait_ms, GError **error)
{
    for (;;) {
        g_autofree char *line = fc_channel_line(&client->channel);
        if (line)
            return json_loads(line, 0, NULL);
        struct pollfd watched = {client->channel.fd,
                                 client->unsent->len ? POLLIN | POLLOUT : POLLIN, 0};
        if (poll(&watched, 1, wait_ms) <= 0)
            return NULL;
        if (watched.revents & POLLOUT) {
            ssize_t sent = send(watched.fd, client->unsent->str, client->unsent->len,
                                MSG_DONTWAIT | MSG_NOSIGNAL);
            g_string_erase(client->unsent, 0, MAX(sent, 0));
        }
        if (watched.revents & ~POLLOUT && !fc_channel_receive(&client->channel)) {
            g_set_error(error, FC_ERROR, FC_ERROR_SYSTEM,
                        "the worker stopped before it had finished");
            return NULL;
        }
    }
}
