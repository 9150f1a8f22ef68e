/* Lines of JSON over a file descriptor. */
#include "sim/worker/channel.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

fc_channel fc_channel_open(int fd)
{
    return (fc_channel){fd, g_string_new(NULL), 0};
}

void fc_channel_close(fc_channel *channel)
{
    close(channel->fd);
    g_string_free(channel->received, TRUE);
}

bool fc_channel_receive(fc_channel *channel)
{
    char chunk[1 << 16];
    ssize_t count = read(channel->fd, chunk, sizeof chunk);
    if (count > 0)
        g_string_append_len(channel->received, chunk, count);
    return count > 0 || (count < 0 && errno == EINTR);
}

char *fc_channel_line(fc_channel *channel)
{
    GString *received = channel->received;
    const char *end =
        memchr(received->str + channel->searched, '\n', received->len - channel->searched);
    channel->searched = end ? 0 : received->len;
    if (!end)
        return NULL;
    gssize length = end + 1 - received->str;
    char *line = g_strndup(received->str, (gsize)length);
    g_string_erase(received, 0, length);
    return line;
}

char *fc_channel_encode(const json_t *message)
{
    g_autofree char *text = json_dumps(message, JSON_COMPACT);
    return g_strconcat(text, "\n", NULL);
}
